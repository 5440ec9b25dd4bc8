package io.stowage.simulator.oracle;

import io.stowage.protocol.v1.CommitRequest;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Observer;
import io.stowage.simulator.world.OpenPool;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.store.Pool;
import java.util.function.Consumer;

/** Keeps the model in step with the machines, and puts a {@link CheckedPool} between each agent and its pool. */
final class ModelObserver implements Observer {
    private final World world;
    private final ClusterModel model;

    ModelObserver(World world, ClusterModel model) {
        this.world = world;
        this.model = model;
    }

    @Override
    public void poolOpened(Machine machine, Pool pool, Consumer<OpenPool> next) {
        CheckedPool checked = new CheckedPool(world, pool, machine, model);
        checked.audit(() -> next.accept(checked));
    }

    @Override
    public void powerCut(Machine machine) {
        model.replicasOn(machine).forEach(ReplicaModel::powerCut);
    }

    @Override
    public void diskFailed(Machine machine) {
        model.replicasOn(machine).forEach(ReplicaModel::diskFailed);
    }

    @Override
    public void diskReplaced(Machine machine) {
        model.replicasOn(machine).forEach(replica -> replica.setDestroyed(true));
    }

    @Override
    public ProtocolEvent classify(CommitRequest request) {
        int change = request.getInSyncReplicaIdsCount()
                - model.volumeWithId(request.getVolumeId()).members().size();
        return change < 0 ? ProtocolEvent.DROP_SENT : change > 0 ? ProtocolEvent.JOIN_SENT : ProtocolEvent.COMMIT_SENT;
    }
}

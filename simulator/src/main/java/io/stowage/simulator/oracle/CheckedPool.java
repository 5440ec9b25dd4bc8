package io.stowage.simulator.oracle;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.loop.Countdown;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.OpenPool;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Wraps the real pool's replicas in {@link CheckedReplica}s, and checks that none is freed or lost wrongly. */
public final class CheckedPool extends OpenPool {
    private final World world;
    private final Machine machine;
    private final ClusterModel model;
    private final Map<UUID, CheckedReplica> checked = new HashMap<>();

    CheckedPool(World world, Pool real, Machine machine, ClusterModel model) {
        super(real);
        this.world = world;
        this.machine = machine;
        this.model = model;
    }

    /** Reads every replica into its model, which finds out what a crash or a power cut has left. */
    public void audit(Runnable next) {
        for (ReplicaModel replica : model.replicasOn(machine)) {
            boolean exists = real.replica(UUID.fromString(replica.id)) != null;
            if (exists ? replica.deleted() : replica.mustExist()) {
                throw replica.storeFault("%s", exists ? "it is back after its deletion" : "it is gone");
            }
            replica.setMustExist(exists);
            if (!exists) {
                replica.audited();
            }
        }
        model.activityOn(machine).poolOpened();
        Countdown audits = new Countdown(next);
        checkedReplicas().forEach(replica -> replica.audit(audits.step()));
        audits.start();
    }

    /** The checked replica that an agent's open pool has for a model. */
    public static CheckedReplica storeOf(ReplicaModel replica) {
        CheckedPool pool = (CheckedPool) requireNonNull(replica.machine.pool(), "the pool is not open");
        return requireNonNull(pool.replica(UUID.fromString(replica.id)));
    }

    private List<CheckedReplica> checkedReplicas() {
        return real.replicas().stream()
                .map(replica -> replica(replica.id()))
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public Collection<StoredReplica> replicas() {
        return List.copyOf(checkedReplicas());
    }

    /** The replica of a {@code PoolFiller} has no model, and so stays hidden from the agent. */
    @Override
    public @Nullable CheckedReplica replica(UUID id) {
        StoredReplica replica = real.replica(id);
        ReplicaModel known = model.replica(id.toString());
        return replica == null || known == null
                ? null
                : checked.computeIfAbsent(
                        id, _ -> new CheckedReplica(world, replica, known, model.activityOn(machine)));
    }

    @Override
    public void createReplica(UUID id, UUID volumeId, long sizeBytes, byte[] label, StoredReplica.Done done) {
        ReplicaModel replica = model.creating(
                id.toString(), volumeId.toString(), machine, ReplicaLabels.shardOf(parse(label), id.toString()));
        world.log("%s is created", replica);
        world.reached(ProtocolEvent.REPLICA_CREATING, machine.name);
        real.createReplica(id, volumeId, sizeBytes, label, made(replica, done));
    }

    @Override
    public void cloneReplica(UUID sourceId, UUID id, UUID volumeId, long bytes, byte[] label, StoredReplica.Done done) {
        ReplicaModel source = requireNonNull(model.replica(sourceId.toString()));
        ReplicaModel replica = model.creating(id.toString(), volumeId.toString(), machine, source.shard);
        replica.share(source);
        if (replica.volume.equals(source.volume)) {
            source.addSnapshotCopy(parse(label).getSnapshotCopy().getSerial(), replica);
            source.volume.snapshots.taking(replica.serial(), source);
        } else {
            replica.volume.cloning(requireNonNull(source.volume.snapshots.withSerial(source.serial())));
        }
        world.log("%s is made from %s", replica, source);
        world.reached(ProtocolEvent.SHARING, machine.name);
        real.cloneReplica(sourceId, id, volumeId, bytes, label, made(replica, done));
    }

    @Override
    public void revertReplica(UUID id, UUID sourceId, byte[] label, StoredReplica.Done done) {
        ReplicaModel source = requireNonNull(model.replica(sourceId.toString()));
        real.revertReplica(id, sourceId, label, requireNonNull(replica(id)).revertingTo(source, done));
    }

    private static ReplicaLabel parse(byte[] label) {
        try {
            return ReplicaLabel.parseFrom(label);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static StoredReplica.Done made(ReplicaModel replica, StoredReplica.Done done) {
        return status -> {
            if (status == StoreStatus.OK) {
                replica.setMustExist(true);
            }
            done.done(status);
        };
    }

    @Override
    public void deleteReplica(UUID id, StoredReplica.Done done) {
        ReplicaModel replica = model.replica(id.toString());
        if (replica == null || !replica.volume.mayFree(replica)) {
            throw Invariant.ONLY_DELETES_FREE_DATA.violated("%s is deleted", replica == null ? id : replica);
        }
        world.log("%s is deleted", replica);
        world.reached(ProtocolEvent.REPLICA_DELETING, machine.name);
        replica.setMustExist(false);
        checked.remove(id);
        real.deleteReplica(id, status -> {
            if (status == StoreStatus.OK) {
                replica.markDeleted();
            }
            done.done(status);
        });
    }
}

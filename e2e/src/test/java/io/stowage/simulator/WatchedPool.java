package io.stowage.simulator;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;

/** Passes each call to the real pool, hands out watched replicas, and checks that none is freed or lost wrongly. */
final class WatchedPool implements Pool {
    final Pool real;
    private final World world;
    private final Machine machine;
    private final Model model;
    private final Map<UUID, WatchedReplica> watched = new HashMap<>();
    private boolean closed;

    WatchedPool(World world, Pool real, Machine machine, Model model) {
        this.world = world;
        this.real = real;
        this.machine = machine;
        this.model = model;
    }

    /** Reads every replica into its model, which finds out what a crash or a power cut has left. */
    void audit(Runnable next) {
        for (ReplicaModel replica : model.replicasOn(machine)) {
            boolean exists = real.replica(UUID.fromString(replica.id)) != null;
            if (exists ? replica.deleted : replica.mustExist) {
                throw replica.storeFault("%s", exists ? "it is back after its deletion" : "it is gone");
            }
            replica.mustExist = exists;
            if (!exists) {
                replica.audited();
            }
        }
        machine.labelsBeingStored = 0;
        Countdown audits = new Countdown(next);
        watchedReplicas().forEach(replica -> replica.audit(audits.step()));
        audits.start();
    }

    boolean closed() {
        return closed;
    }

    boolean isEmpty() {
        return real.replicas().isEmpty() && real.usedBytes() == 0;
    }

    private List<WatchedReplica> watchedReplicas() {
        return real.replicas().stream()
                .map(replica -> replica(replica.id()))
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public Collection<StoredReplica> replicas() {
        return List.copyOf(watchedReplicas());
    }

    /** Ballast has no model, and stays hidden. */
    @Override
    public WatchedReplica replica(UUID id) {
        StoredReplica replica = real.replica(id);
        ReplicaModel known = model.replica(id.toString());
        return replica == null || known == null
                ? null
                : watched.computeIfAbsent(id, _ -> new WatchedReplica(world, replica, known));
    }

    @Override
    public void createReplica(UUID id, UUID volumeId, long sizeBytes, byte[] label, StoredReplica.Done done) {
        ReplicaModel replica = model.creating(id.toString(), volumeId.toString(), machine);
        world.log("%s is created", replica);
        world.reached(Moment.REPLICA_CREATING, machine.name);
        real.createReplica(id, volumeId, sizeBytes, label, made(replica, done));
    }

    @Override
    public void cloneReplica(UUID sourceId, UUID id, UUID volumeId, long bytes, byte[] label, StoredReplica.Done done) {
        ReplicaModel source = model.replica(sourceId.toString());
        ReplicaModel replica = model.creating(id.toString(), volumeId.toString(), machine);
        replica.share(source);
        if (replica.volume.equals(source.volume)) {
            replica.owner = source;
            replica.serial = serialIn(label);
            source.changes++;
            source.copies.put(replica.serial, replica);
            source.volume.snapshots.taking(replica.serial, source);
        } else {
            replica.volume.cloning(source.volume.snapshots.withSerial(source.serial));
        }
        world.log("%s is made from %s", replica, source);
        world.reached(Moment.SHARING, machine.name);
        real.cloneReplica(sourceId, id, volumeId, bytes, label, made(replica, done));
    }

    private static long serialIn(byte[] label) {
        try {
            return ReplicaLabel.parseFrom(label).getSnapshotCopy().getSerial();
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static StoredReplica.Done made(ReplicaModel replica, StoredReplica.Done done) {
        return status -> {
            replica.mustExist |= status == StoreStatus.OK;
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
        world.reached(Moment.REPLICA_DELETING, machine.name);
        replica.mustExist = false;
        watched.remove(id);
        real.deleteReplica(id, status -> {
            replica.deleted |= status == StoreStatus.OK;
            done.done(status);
        });
    }

    @Override
    public UUID id() {
        return real.id();
    }

    @Override
    public long capacityBytes() {
        return real.capacityBytes();
    }

    @Override
    public long usedBytes() {
        return real.usedBytes();
    }

    @Override
    public boolean probe() {
        return real.probe();
    }

    @Override
    public void onFailure(Consumer<String> listener) {
        real.onFailure(listener);
    }

    @Override
    public void close(Runnable done) {
        closed = true;
        real.close(done);
    }
}

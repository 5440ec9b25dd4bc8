package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotSpace;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.CheckedPool;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Compares the sizes of snapshots in a healthy volume's status with fresh counts by the store. */
final class SnapshotSpaceCheck {
    private static final long COUNT_INTERVAL_NANOS = 5 * SECOND;

    private final CheckedCluster cluster;
    private final VolumeModel volume;
    // The store's last answers, by serial.
    private final Map<Long, Long> ownBytes = new TreeMap<>();
    private final Map<Long, Long> bytesNotInNewer = new TreeMap<>();
    private long nextCountNanos;

    SnapshotSpaceCheck(CheckedCluster cluster, VolumeModel volume) {
        this.cluster = cluster;
        this.volume = volume;
    }

    /** To be polled until it is empty, since both sides take their time. */
    String problem() {
        SnapshotSpace space = cluster.resource(volume).status().snapshotSpace();
        List<Long> serials = cluster.resource(volume).status().snapshots().stream()
                .map(Snapshot::serial)
                .sorted()
                .toList();
        if (space == null) {
            return serials.isEmpty() ? "" : "the snapshots of " + volume.name + " are not counted";
        }
        if (cluster.world.now() >= nextCountNanos) {
            nextCountNanos = cluster.world.now() + COUNT_INTERVAL_NANOS;
            volume.inSync().stream()
                    .filter(replica -> replica.id.equals(space.countedOn()))
                    .forEach(replica -> count(replica, serials));
        }
        boolean right = bytesNotInNewer.keySet().containsAll(serials)
                && space.snapshots().size() == serials.size()
                && space.heldBytes()
                        == serials.stream()
                                .mapToLong(serial -> bytesNotInNewer.getOrDefault(serial, 0L))
                                .sum()
                && serials.stream()
                        .allMatch(serial -> ownBytes.containsKey(serial)
                                && space.ownBytes(serial).equals(Optional.ofNullable(ownBytes.get(serial))));
        return right
                ? ""
                : "%s shows %s, but its snapshots own %s and hold %s"
                        .formatted(volume.name, space, ownBytes, bytesNotInNewer);
    }

    private void count(ReplicaModel replica, List<Long> serials) {
        StoredReplica newer = CheckedPool.storeOf(replica);
        for (long serial : serials.reversed()) {
            ReplicaModel model = replica.snapshotCopy(serial);
            if (model != null) {
                StoredReplica copy = CheckedPool.storeOf(model);
                copy.ownBytes(into(ownBytes, serial));
                copy.bytesNotIn(newer.id(), into(bytesNotInNewer, serial));
                newer = copy;
            }
        }
    }

    private static StoredReplica.BytesDone into(Map<Long, Long> answers, long serial) {
        return (status, bytes) -> {
            if (status == StoreStatus.OK) {
                answers.put(serial, bytes);
            }
        };
    }
}

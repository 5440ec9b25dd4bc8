package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.crds.BlockVolume;
import io.stowage.operator.recovery.Recovery;
import io.stowage.resources.local.MemoryStore;
import java.util.List;

/** Puts etcd back to a backup, or empties it of volumes, and recovers as the manual says. */
final class EtcdLoss {
    private static final long RECOVERY_NANOS_MAX = 120 * SECOND;

    private final Cluster cluster;
    private final World world;
    private final MemoryStore etcd;

    EtcdLoss(Cluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.etcd = cluster.api.etcd;
    }

    void restore(MemoryStore.Backup backup) {
        world.count(Fault.ETCD_RESTORED, "");
        lose(() -> etcd.restore(backup));
    }

    void empty() {
        world.count(Fault.ETCD_EMPTIED, "");
        lose(() -> etcd.restore(new MemoryStore.Backup(List.copyOf(etcd.pools().list()))));
    }

    private void lose(Runnable loss) {
        cluster.control.kill(SECOND);
        loss.run();
        for (VolumeModel volume : cluster.model.volumes) {
            BlockVolume resource = cluster.keeper(volume);
            volume.etcdWentBack(resource == null ? null : resource.status().record());
            volume.deleted |= resource == null && volume.inSync.isEmpty();
        }
    }

    /** Runs {@code stowage recover} until every volume is back. */
    void recover() {
        cluster.await(RECOVERY_NANOS_MAX, () -> {
            List<Recovery.Outcome> outcomes = Recovery.run(etcd, false);
            outcomes.forEach(outcome -> world.log("%s", outcome));
            boolean lost = false;
            for (VolumeModel volume : cluster.model.volumes) {
                BlockVolume keeper = cluster.keeper(volume);
                if (keeper != null
                        && outcomes.stream()
                                .anyMatch(done ->
                                        done.recovered() && done.volume().equals(keeper.name()))) {
                    world.saw(Sight.RECOVERED);
                    volume.recovered(keeper.status());
                }
                boolean needed = !volume.doomed()
                        && (!volume.deleted || !volume.snapshots.live().isEmpty());
                lost |= needed
                        && volume.record != null
                        && (volume.recordLost || !volume.record.halted().isEmpty());
            }
            return lost ? "not all volumes are recovered: " + outcomes : "";
        });
    }
}

package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockVolume;
import io.stowage.operator.recovery.Recovery;
import io.stowage.resources.local.MemoryStore;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.World;
import java.util.List;

/** Restores etcd from a backup, or removes all volumes from it, and then recovers as the manual says. */
public final class EtcdLoss {
    private static final long RECOVERY_NANOS_MAX = 120 * SECOND;

    private final CheckedCluster cluster;
    private final World world;
    private final MemoryStore etcd;

    public EtcdLoss(CheckedCluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.etcd = cluster.api.etcd;
    }

    public void restore(MemoryStore.Backup backup) {
        world.count(Fault.ETCD_RESTORED, "");
        lose(() -> etcd.restore(backup));
    }

    public void empty() {
        world.count(Fault.ETCD_EMPTIED, "");
        lose(() -> etcd.restore(new MemoryStore.Backup(List.copyOf(etcd.pools().list()))));
    }

    private void lose(Runnable loss) {
        cluster.control.kill(SECOND);
        loss.run();
        for (VolumeModel volume : cluster.model.volumes) {
            BlockVolume resource = cluster.recordResource(volume);
            volume.etcdWentBack(resource == null ? null : resource.status().record());
            if (resource == null && volume.inSync().isEmpty()) {
                volume.markDeleted();
            }
        }
    }

    /** Runs {@code stowage recover} until every volume is back. */
    public void recover() {
        cluster.await(RECOVERY_NANOS_MAX, () -> {
            List<Recovery.Outcome> outcomes = Recovery.run(etcd, false);
            outcomes.forEach(outcome -> world.log("%s", outcome));
            boolean lost = false;
            for (VolumeModel volume : cluster.model.volumes) {
                BlockVolume recordResource = cluster.recordResource(volume);
                if (recordResource != null
                        && outcomes.stream()
                                .anyMatch(done ->
                                        done.recovered() && done.volume().equals(recordResource.name()))) {
                    world.cover(Coverage.RECOVERED);
                    volume.recovered(recordResource.status());
                }
                boolean needed = !volume.lostAllReplicas()
                        && (!volume.deleted() || !volume.snapshots.live().isEmpty());
                lost |= needed
                        && volume.placed()
                        && (volume.recordLost() || !volume.record().halted().isEmpty());
            }
            return lost ? "not all volumes are recovered: " + outcomes : "";
        });
    }
}

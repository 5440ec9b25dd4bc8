package io.stowage.admin;

import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import java.util.List;

/** The last resorts: rebuilding lost resources from the pools, and salvaging a Faulted volume from a stale replica. */
public final class RecoveryOperations {
    private final Cluster cluster;
    private final VolumeOperations volumes;
    private final SnapshotOperations snapshots;

    public RecoveryOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.volumes = new VolumeOperations(cluster, waiter);
        this.snapshots = new SnapshotOperations(cluster, waiter);
    }

    /** Returns once the resources are written. {@code force} goes on without a replica that may be newer. */
    public List<Recovery.Outcome> recover(boolean force) {
        cluster.requireControlPlane();
        return UserError.checked(() -> Recovery.run(cluster.store(), force));
    }

    /** Waits until all that was recovered is usable, and then fails if anything was not recovered. */
    public void awaitRecovered(List<Recovery.Outcome> outcomes) {
        outcomes.stream().filter(Recovery.Outcome::recovered).forEach(outcome -> {
            volumes.awaitUsable(outcome.volume());
            if (!outcome.snapshot().isEmpty()) {
                snapshots.awaitTaken(outcome.snapshot());
            }
        });
        if (!outcomes.stream().allMatch(Recovery.Outcome::recovered)) {
            throw new UserError("some volumes were not recovered; their data is kept");
        }
    }

    /** Refuses what {@link #salvage} would refuse, and returns what it would do, for the user to confirm. */
    public String checkSalvage(String volume, String replica) {
        volumes.get(volume);
        cluster.requireControlPlane();
        return UserError.checked(() -> Salvage.describe(cluster.store(), volume, replica));
    }

    /** Keeps one replica, named by its node, its pool or its UUID, and waits until the volume is usable. */
    public void salvage(String volume, String replica) {
        UserError.check(() -> Salvage.apply(cluster.store(), volume, replica));
        volumes.awaitUsable(volume);
    }
}

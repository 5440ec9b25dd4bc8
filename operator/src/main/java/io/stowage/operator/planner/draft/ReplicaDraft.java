package io.stowage.operator.planner.draft;

import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Obstacle;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.wire.FeatureChecks;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The working copy of one member and its status, while its volume is planned. */
public final class ReplicaDraft {
    private final @Nullable StoragePool pool;
    /** Why the replica is given up; empty if it is not. Derived anew each time, so a disk that returns counts again. */
    private final String goneBecause;
    /** The replica's node is cordoned. */
    private final boolean cordoned;
    /** Names a feature that the volume needs and the replica's agent lacks. The replica then counts as offline. */
    private final Optional<String> missingFeature;

    private Member member;
    private ReplicaStatus status;
    /** The replica has been away for longer than the volume's {@code replaceAfter}. */
    private boolean overdue;
    /** The replica waits for a rebuild slot. */
    private boolean queued;

    public ReplicaDraft(Member member, BlockVolumeStatus volume, ClusterView cluster) {
        this(member, volume.replicaOf(member), cluster, volume.neededFeatures());
    }

    public ReplicaDraft(Member member, ReplicaStatus seen, ClusterView cluster, List<String> neededFeatures) {
        pool = cluster.poolWithId(member.poolId()).orElse(null);
        String node = pool == null ? member.node() : pool.getSpec().node();
        // A replica that went back in time needs a full rebuild: dirty marks cover the writes that it missed, not those
        // that it has lost.
        boolean blank = member.blank() || (seen.wentBack() && !member.inSync());
        this.member = member.withNode(node).withBlank(blank);
        status = seen.withPlace(node, pool == null ? seen.pool() : pool.name());
        goneBecause = whyGone(pool, seen, cluster);
        cordoned = cluster.node(node).cordoned();
        missingFeature = Optional.ofNullable(pool).flatMap(found -> FeatureChecks.whyNotOn(found, neededFeatures));
    }

    private static String whyGone(@Nullable StoragePool pool, ReplicaStatus seen, ClusterView cluster) {
        if (pool == null) {
            if (cluster.poolNamed(seen.pool())
                    .filter(other -> !other.status().poolId().isEmpty())
                    .isPresent()) {
                return "its pool has another disk now";
            }
            return seen.fate() == Fate.GONE ? "its pool was removed" : "";
        }
        if (pool.getSpec().forget()) {
            return "its pool is forgotten";
        }
        if (pool.status().phase() == StoragePoolStatus.Phase.FAILED) {
            return "its pool has failed";
        }
        return seen.presence() == Presence.LOST ? "its pool no longer has it" : "";
    }

    public @Nullable StoragePool pool() {
        return pool;
    }

    public String goneBecause() {
        return goneBecause;
    }

    public boolean cordoned() {
        return cordoned;
    }

    public Optional<String> missingFeature() {
        return missingFeature;
    }

    public Member member() {
        return member;
    }

    public ReplicaStatus status() {
        return status;
    }

    public void setStatus(ReplicaStatus status) {
        this.status = status;
    }

    public boolean overdue() {
        return overdue;
    }

    public void setOverdue(boolean overdue) {
        this.overdue = overdue;
    }

    public boolean queued() {
        return queued;
    }

    public void setQueued(boolean queued) {
        this.queued = queued;
    }

    /** Only for a volume's first replicas. After that, only its target may change who is in sync. */
    public void markInSync() {
        member = member.withSync(true, false);
    }

    public String node() {
        return member.node();
    }

    public boolean inSync() {
        return member.inSync();
    }

    public boolean gone() {
        return !goneBecause.isEmpty();
    }

    public boolean poolReady() {
        return pool != null && pool.ready() && missingFeature.isEmpty();
    }

    public boolean draining() {
        return pool != null && pool.draining(cordoned);
    }

    /** Whether it is to be replaced although nothing is wrong with it. */
    public boolean leaving() {
        return draining() || status.temporary();
    }

    public boolean reachable() {
        return poolReady() && !gone() && status.presence() == Presence.PRESENT;
    }

    /** Whether the replica can be the source of a rebuild. */
    public boolean good() {
        return inSync() && reachable() && !status.wentBack();
    }

    /**
     * The record has the replica in sync, but its disk went back in time. Only a target can drop it, or find it sound.
     */
    public boolean inSyncButWentBack() {
        return inSync() && reachable() && status.wentBack();
    }

    public boolean rebuilding() {
        return !inSync() && reachable() && status.rebuildPercent() != null;
    }

    /** The replica cannot catch up for now. Its target keeps trying to open it, which needs no rebuild slot. */
    public boolean stalled() {
        return reachable()
                && (status.setback() == ReplicaStatus.Setback.UNREACHABLE
                        || status.setback() == ReplicaStatus.Setback.FAILING);
    }

    public Obstacle obstacle(Obstacle.Cause cause) {
        return new Obstacle(cause, status.pool(), node());
    }

    public String title() {
        return member.title() + " on " + node();
    }
}

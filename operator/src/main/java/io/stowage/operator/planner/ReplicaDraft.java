package io.stowage.operator.planner;

import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.wire.Abilities;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One member while the planner thinks about its volume. */
final class ReplicaDraft {
    Member member;
    ReplicaStatus status;
    final @Nullable StoragePool pool;
    /** Why its data is given up; empty if it is not. Derived anew each time, so a disk that returns counts again. */
    final String goneBecause;
    /** Its node is cordoned. */
    final boolean cordoned;
    /** Names a feature that the volume needs and its agent lacks. It then counts as offline. */
    final Optional<String> missingFeature;

    /** It has been away for longer than the volume allows. */
    boolean overdue;
    /** It waits for a rebuild slot. */
    boolean queued;

    ReplicaDraft(Member member, BlockVolumeStatus volume, Cluster cluster) {
        this(member, volume.replicaOf(member), cluster, volume.neededFeatures());
    }

    ReplicaDraft(Member member, ReplicaStatus seen, Cluster cluster, List<String> neededFeatures) {
        pool = cluster.poolWithId(member.poolId()).orElse(null);
        String node = pool == null ? member.node() : pool.getSpec().node();
        // Dirty marks tell what a replica has missed, not what it has forgotten.
        boolean blank = member.blank() || (seen.wentBack() && !member.inSync());
        this.member = new Member(member.replicaId(), member.poolId(), node, member.inSync(), blank);
        status = seen.withPlace(node, pool == null ? seen.pool() : pool.name());
        goneBecause = whyGone(pool, seen, cluster);
        cordoned = cluster.node(node).cordoned();
        missingFeature = Optional.ofNullable(pool).flatMap(found -> Abilities.whyNotOn(found, neededFeatures));
    }

    private static String whyGone(@Nullable StoragePool pool, ReplicaStatus seen, Cluster cluster) {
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

    String node() {
        return member.node();
    }

    boolean inSync() {
        return member.inSync();
    }

    boolean gone() {
        return !goneBecause.isEmpty();
    }

    boolean poolReady() {
        return pool != null && pool.ready() && missingFeature.isEmpty();
    }

    boolean draining() {
        return pool != null && pool.draining(cordoned);
    }

    boolean reachable() {
        return poolReady() && !gone() && status.presence() == Presence.PRESENT;
    }

    /** It can be a source. */
    boolean good() {
        return inSync() && reachable() && !status.wentBack();
    }

    /** The record has it in sync, but its pool holds an earlier copy. Only a target can drop it, or clear it. */
    boolean outdated() {
        return inSync() && reachable() && status.wentBack();
    }

    boolean rebuilding() {
        return !inSync() && reachable() && status.rebuildPercent() != null;
    }

    /** Its target keeps trying to open it, for which it needs no rebuild slot. */
    boolean stalled() {
        return reachable()
                && (status.setback() == ReplicaStatus.Setback.UNREACHABLE
                        || status.setback() == ReplicaStatus.Setback.FAILING);
    }

    String title() {
        return "the replica on " + node();
    }
}

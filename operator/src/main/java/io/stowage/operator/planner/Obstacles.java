package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.Obstacle;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lists what a planned volume cannot get past by itself. Work that is under way, or waits its turn, is no obstacle. */
final class Obstacles {
    private static final int LISTED_MAX = 16;

    private Obstacles() {}

    static List<Obstacle> of(VolumeDraft draft) {
        List<Obstacle> found = new ArrayList<>();
        if (!draft.halted().isEmpty()) {
            found.add(Obstacle.of(Cause.NEEDS_RECOVERY));
        } else if (draft.initialized() && !draft.readable()) {
            found.add(Obstacle.of(Cause.NO_GOOD_REPLICA));
        }
        if (draft.targetDown()
                && draft.count(replica -> !replica.inSync() || replica.status().fate() != Fate.STAY) > 0) {
            found.add(targetDown(draft));
        }
        for (ReplicaDraft replica : draft.replicas()) {
            causeOf(draft, replica).map(replica::obstacle).ifPresent(found::add);
        }
        found.addAll(draft.shortfall().obstacles());
        found.addAll(draft.obstacles());
        draft.tombstones().stream()
                .flatMap(tombstone -> draft.cluster().poolWithId(tombstone.poolId()).stream())
                .filter(pool -> !pool.ready())
                .forEach(pool -> found.add(Obstacle.at(Cause.REPLICA_NOT_FREED, pool)));
        return found.stream().distinct().limit(LISTED_MAX).toList();
    }

    static Obstacle targetDown(VolumeDraft draft) {
        Attachment attachment = draft.attachment();
        return new Obstacle(Cause.TARGET_DOWN, "", attachment == null ? "" : attachment.node());
    }

    private static Optional<Cause> causeOf(VolumeDraft draft, ReplicaDraft replica) {
        if (replica.gone()) {
            return Optional.empty();
        }
        if (!replica.poolReady()) {
            return Optional.of(replica.missingFeature().isPresent() ? Cause.MISSING_FEATURE : Cause.REPLICA_OFFLINE);
        }
        if (!replica.inSync() && draft.layout().holdsData(replica) && draft.waitsForRoom(replica)) {
            boolean host = replica.pool() != null && replica.pool().status().limitedByHost();
            return Optional.of(host ? Cause.HOST_FULL : Cause.POOL_FULL);
        }
        return replica.status().setback() != null || !replica.status().message().isEmpty()
                ? Optional.of(Cause.REPLICA_FAILING)
                : Optional.empty();
    }
}

package io.stowage.operator.planner;

import io.stowage.crds.Durations;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ScrubStatus;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.view.StatusTimers;
import io.stowage.operator.planner.view.Topic;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** Decides which replicas may be rebuilt now, and when a scrub begins, within the slots of each node. */
final class RepairRules {
    static final String SCRUB_TIMER = "scrub";

    private static final Duration SCRUB_INTERVAL_DEFAULT = Duration.ofDays(30);
    private static final int MOVES_PER_NODE = 1;
    private static final int SCHEDULED_SCRUBS_PER_NODE = 1;

    private RepairRules() {}

    static void grantRebuilds(VolumeDraft draft, boolean possible, int rebuildsPerNode) {
        for (ReplicaDraft replica : draft.replicas()) {
            // If its rebuilds keep failing, the revert has not made room enough.
            if (replica.inSync() || replica.status().setback() == ReplicaStatus.Setback.FAILING) {
                replica.setStatus(replica.status().withMissedRevert(false));
            }
            boolean fit = wantsRebuild(draft, replica);
            // Only UNREACHABLE is cleared while the replica is offline. A dying disk goes offline now and then, and
            // must not lose its history of failed rebuilds that way.
            if (replica.inSync() || (!fit && replica.status().setback() == ReplicaStatus.Setback.UNREACHABLE)) {
                replica.setStatus(replica.status().withSetback(null));
            }
            boolean needed = possible && fit && !replica.stalled();
            boolean granted = needed
                    && (draft.isMovingIn(replica)
                            ? mayMove(draft, replica, rebuildsPerNode)
                            : getsSlot(draft, replica, Topic.Type.REBUILDS, rebuildsPerNode));
            replica.setStatus(replica.status().withMayRebuild(granted));
            replica.setQueued(needed && !granted);
            if (replica.queued() && replica.rebuilding()) {
                // A target stops a running rebuild only for this fate. What was copied stays, and is compared later.
                replica.setStatus(replica.status().withFate(Fate.RETIRE));
            }
        }
    }

    private static boolean wantsRebuild(VolumeDraft draft, ReplicaDraft replica) {
        return !replica.inSync()
                && draft.layout().holdsData(replica)
                && replica.status().fate() == Fate.STAY
                && draft.couldRebuild(replica);
    }

    /** A move pauses for the repair of its own volume, and for any other rebuild on the node that it goes to. */
    private static boolean mayMove(VolumeDraft draft, ReplicaDraft replica, int rebuildsPerNode) {
        if (draft.count(other -> !other.equals(replica) && wantsRebuild(draft, other) && !other.stalled()) > 0) {
            return false;
        }
        if (draft.degraded()) {
            // The volume has lost a replica meanwhile, so the move is its repair.
            return getsSlot(draft, replica, Topic.Type.REBUILDS, rebuildsPerNode);
        }
        draft.wakeOn(Topic.Type.REBUILD_COUNT.of(replica.node()));
        Topic repairs = Topic.Type.REBUILDS.of(replica.node());
        long own = Topic.claims(draft.volume().status()).getOrDefault(repairs, 0L);
        return draft.cluster().total(repairs) == own && getsSlot(draft, replica, Topic.Type.MOVES, MOVES_PER_NODE);
    }

    private static boolean getsSlot(VolumeDraft draft, ReplicaDraft replica, Topic.Type type, int slotsPerNode) {
        Topic slots = type.of(replica.node());
        boolean granted = replica.status().mayRebuild()
                || replica.rebuilding()
                || draft.cluster().total(slots) < slotsPerNode;
        if (!granted) {
            draft.wakeOn(slots);
        }
        return granted;
    }

    static void startScrub(VolumeDraft draft, String host) {
        ScrubStatus scrub = Objects.requireNonNullElse(draft.scrub(), ScrubStatus.NONE);
        String last =
                scrub.finishedAt().isEmpty() ? draft.volume().getMetadata().getCreationTimestamp() : scrub.finishedAt();
        StatusTimers.Age age = draft.cluster().timers().age(draft.volume(), SCRUB_TIMER, last, draft.now());
        if (!scrub.running().isEmpty()) {
            return;
        }
        String request = draft.spec().scrubRequest();
        if (!request.isEmpty() && !request.equals(scrub.answered())) {
            draft.setScrub(scrub.started(draft.newId(), request));
            return;
        }
        Optional<Duration> interval = Durations.parse(draft.spec().scrubInterval(), SCRUB_INTERVAL_DEFAULT);
        if (interval.isEmpty()
                || draft.count(ReplicaDraft::good) < draft.replicas().size()) {
            return;
        }
        Duration left = interval.get().minus(age.elapsed());
        Topic slots = Topic.Type.SCRUBS.of(host);
        // If the last scrub is dated in the future, each restart of the operator would begin the wait again. So scrub
        // now, which gives a sound date.
        if (left.isPositive() && age.known()) {
            draft.lookAgainAt(draft.now().plus(left));
        } else if (draft.cluster().total(slots) < SCHEDULED_SCRUBS_PER_NODE) {
            draft.setScrub(scrub.started(draft.newId(), ""));
        } else {
            draft.wakeOn(slots);
        }
    }
}

package io.stowage.operator.planner;

import io.stowage.crds.Durations;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ScrubStatus;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** Decides which replicas may be rebuilt now, and when a scrub begins, within the slots of each node. */
final class RepairRules {
    static final String SCRUB_TIMER = "scrub";

    private static final Duration SCRUB_INTERVAL_DEFAULT = Duration.ofDays(30);
    private static final int SCHEDULED_SCRUBS_PER_NODE = 1;

    private RepairRules() {}

    static void grantRebuilds(VolumeDraft draft, boolean possible, int rebuildsPerNode) {
        for (ReplicaDraft replica : draft.replicas()) {
            // If its rebuilds keep failing, the revert has not made room enough.
            if (replica.inSync() || replica.status().setback() == ReplicaStatus.Setback.FAILING) {
                replica.setStatus(replica.status().withMissedRevert(false));
            }
            boolean fit = !replica.inSync() && replica.status().fate() == Fate.STAY && draft.couldRebuild(replica);
            // Only UNREACHABLE is cleared while the replica is offline. A dying disk goes offline now and then, and
            // must not lose its history of failed rebuilds that way.
            if (replica.inSync() || (!fit && replica.status().setback() == ReplicaStatus.Setback.UNREACHABLE)) {
                replica.setStatus(replica.status().withSetback(null));
            }
            boolean needed = possible && fit && !replica.stalled();
            Topic slots = Topic.Type.REBUILDS.of(replica.node());
            boolean granted = needed
                    && (replica.status().mayRebuild()
                            || replica.rebuilding()
                            || draft.cluster().total(slots) < rebuildsPerNode);
            replica.setStatus(replica.status().withMayRebuild(granted));
            replica.setQueued(needed && !granted);
            if (replica.queued()) {
                draft.wakeOn(slots);
            }
        }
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

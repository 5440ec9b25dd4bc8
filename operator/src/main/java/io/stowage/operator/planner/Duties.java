package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.Durations;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ScrubStatus;
import java.time.Duration;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** Decides where a volume's target runs, and which rebuilds and scrubs it may do. */
final class Duties {
    static final String SCRUB_TIMER = "scrub";

    private static final Duration SCRUB_INTERVAL_DEFAULT = Duration.ofDays(30);
    private static final int SCHEDULED_SCRUBS_PER_NODE = 1;

    private Duties() {}

    static void plan(VolumeDraft draft, int rebuildsPerNode) {
        AttachmentRequest request = draft.spec.attachment();
        if (draft.attachment != null && draft.attachment.exported() && !draft.attachment.answers(request)) {
            draft.detach();
        }
        boolean open = draft.initialized() && draft.halted().isEmpty();
        if (open
                && request != null
                && draft.revert == null
                && !BackupMarks.restoring(draft.volume)
                && (draft.attachment == null || !draft.attachment.exported())) {
            draft.attach(request.node(), true, request.request());
        }
        Optional<String> host = open ? workingHost(draft) : Optional.empty();
        grantRebuilds(draft, host.isPresent(), rebuildsPerNode);
        host.ifPresent(node -> startScrub(draft, node));
        if (draft.attachment != null && draft.attachment.exported()) {
            return;
        }
        // With no source, a target still has to notice when the newer disk is put back.
        Optional<String> wanted =
                host.isPresent() || !open ? host.filter(_ -> hasWork(draft)) : bestHost(draft, ReplicaDraft::outdated);
        if (wanted.isEmpty()) {
            if (draft.attachment != null) {
                draft.detach();
            }
        } else if (draft.attachment == null || !draft.attachment.node().equals(wanted.get())) {
            draft.attach(wanted.get(), false, "");
        }
    }

    /** The node on which a target runs, or could run, with a source to read from. */
    private static Optional<String> workingHost(VolumeDraft draft) {
        Attachment attachment = draft.attachment;
        Optional<String> source = bestHost(draft, ReplicaDraft::good);
        if (attachment == null || !attachment.exported()) {
            return source;
        }
        return source.isEmpty() || attachment.failed() || draft.cluster.agentAway(attachment.node())
                ? Optional.empty()
                : Optional.of(attachment.node());
    }

    /** The node of one of these replicas, by preference the one that has the target. */
    private static Optional<String> bestHost(VolumeDraft draft, Predicate<ReplicaDraft> fit) {
        String current = draft.attachment == null ? "" : draft.attachment.node();
        return draft.replicas.stream()
                .filter(fit)
                .min(Comparator.comparing(
                                (ReplicaDraft replica) -> !replica.node().equals(current))
                        .thenComparing(replica -> replica.status.fate()))
                .map(ReplicaDraft::node);
    }

    private static void grantRebuilds(VolumeDraft draft, boolean possible, int rebuildsPerNode) {
        for (ReplicaDraft replica : draft.replicas) {
            boolean fit = !replica.inSync() && replica.status.fate() == Fate.STAY && draft.couldRebuild(replica);
            // Failing rebuilds are remembered, since a dying disk also goes offline now and then.
            if (replica.inSync() || (!fit && replica.status.setback() == ReplicaStatus.Setback.UNREACHABLE)) {
                replica.status = replica.status.withSetback(null);
            }
            boolean needed = possible && fit && !replica.stalled();
            Topic slots = Topic.Kind.REBUILDS.of(replica.node());
            boolean granted = needed
                    && (replica.status.mayRebuild()
                            || replica.rebuilding()
                            || draft.cluster.total(slots) < rebuildsPerNode);
            replica.status = replica.status.withMayRebuild(granted);
            replica.queued = needed && !granted;
            if (replica.queued) {
                draft.interests.add(slots);
            }
        }
    }

    private static void startScrub(VolumeDraft draft, String host) {
        ScrubStatus scrub = Objects.requireNonNullElse(draft.scrub, ScrubStatus.NONE);
        String last =
                scrub.finishedAt().isEmpty() ? draft.volume.getMetadata().getCreationTimestamp() : scrub.finishedAt();
        Timers.Age age = draft.cluster.timers.age(draft.volume, SCRUB_TIMER, last, draft.now);
        if (!scrub.running().isEmpty()) {
            return;
        }
        String request = draft.spec.scrubRequest();
        if (!request.isEmpty() && !request.equals(scrub.answered())) {
            draft.scrub = scrub.started(draft.newId(), request);
            return;
        }
        Optional<Duration> interval = Durations.parse(draft.spec.scrubInterval(), SCRUB_INTERVAL_DEFAULT);
        if (interval.isEmpty() || draft.count(ReplicaDraft::good) < draft.replicas.size()) {
            return;
        }
        Duration left = interval.get().minus(age.elapsed());
        Topic slots = Topic.Kind.SCRUBS.of(host);
        // With a date in the future, each restart of the operator would begin the wait again. A scrub gives a new date.
        if (left.isPositive() && age.known()) {
            draft.lookAgainAt(draft.now.plus(left));
        } else if (draft.cluster.total(slots) < SCHEDULED_SCRUBS_PER_NODE) {
            draft.scrub = scrub.started(draft.newId(), "");
        } else {
            draft.interests.add(slots);
        }
    }

    private static boolean hasWork(VolumeDraft draft) {
        return draft.revert != null
                || !BackupMarks.tasks(draft.volume).isEmpty()
                || draft.snapshots.stream().anyMatch(snapshot -> !snapshot.taken() || snapshot.deleting())
                || (draft.scrub != null && !draft.scrub.running().isEmpty())
                || draft.count(replica -> replica.status.mayRebuild()
                                || replica.stalled()
                                || replica.outdated()
                                || (replica.inSync() && replica.status.fate() != Fate.STAY))
                        > 0;
    }
}

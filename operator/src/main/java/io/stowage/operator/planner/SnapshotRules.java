package io.stowage.operator.planner;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Revert;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotTerms;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.resources.Event;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Brings the record's snapshots in line with their resources, and answers requests for a revert. */
final class SnapshotRules {
    private final VolumeDraft draft;
    private final Map<String, BlockSnapshot> resources;

    private SnapshotRules(VolumeDraft draft) {
        this.draft = draft;
        resources = draft.cluster().snapshots().boundTo(draft.volume().volumeId());
    }

    static void plan(VolumeDraft draft) {
        SnapshotRules rules = new SnapshotRules(draft);
        if (draft.initialized()) {
            draft.snapshots().replaceAll(rules::markIfDeleted);
            draft.snapshots().replaceAll(rules::followGroup);
            rules.admit();
            rules.reportOrphans();
            if (SnapshotSpaceLimit.reached(draft.volume())) {
                draft.addRemark("new snapshots are refused: its snapshotSpaceLimit of "
                        + draft.spec().snapshotSpaceLimit() + " is reached");
            }
        }
        rules.answerRevert();
    }

    /** A snapshot is freed only when its resource is being deleted. A missing resource may have been lost with etcd. */
    private Snapshot markIfDeleted(Snapshot snapshot) {
        BlockSnapshot resource = resources.get(snapshot.id());
        if (resource == null
                || !resource.isMarkedForDeletion()
                || (draft.revert() != null && draft.revert().snapshotId().equals(snapshot.id()))) {
            return snapshot;
        }
        Topic clones = Topic.Type.CLONES.of(snapshot.id());
        if (draft.cluster().total(clones) > 0) {
            draft.wakeOn(clones);
            return snapshot;
        }
        return snapshot.withDeleting();
    }

    /** A snapshot that has failed must not be taken any more: its target would hold writes for nothing. */
    private Snapshot followGroup(Snapshot entry) {
        BlockSnapshot resource = resources.get(entry.id());
        if (resource == null || entry.terms() == null || entry.taken() || entry.deleting()) {
            return entry;
        }
        if (resource.failed()) {
            return entry.withDeleting();
        }
        return GroupView.of(resource, draft.cluster())
                .map(group -> GroupRules.release(draft, entry, group))
                .orElse(entry);
    }

    private void admit() {
        Set<String> recorded = draft.snapshots().stream().map(Snapshot::id).collect(Collectors.toSet());
        resources.forEach((id, resource) -> {
            if (!recorded.contains(id)
                    && resource.status().phase() == BlockSnapshotStatus.Phase.PENDING
                    && !resource.isMarkedForDeletion()
                    && draft.snapshots().size() < VolumeRecord.SNAPSHOTS_MAX
                    && draft.afterlife() != BlockVolumeStatus.Afterlife.EMPTIED) {
                entryFor(id, resource).ifPresent(draft.snapshots()::add);
            }
        });
    }

    private Optional<Snapshot> entryFor(String id, BlockSnapshot resource) {
        Snapshot entry = Snapshot.requested(id, resource.name());
        GroupView group = GroupView.of(resource, draft.cluster()).orElse(null);
        if (group != null) {
            return GroupRules.admit(draft, resource, group).map(entry::withTerms);
        }
        return Optional.of(resource.getSpec().freeze() ? entry.withTerms(new SnapshotTerms(0, true, 0, "")) : entry);
    }

    private void reportOrphans() {
        if (draft.snapshots().stream()
                .anyMatch(snapshot -> !snapshot.deleting() && !resources.containsKey(snapshot.id()))) {
            draft.addRemark("it keeps snapshots that have no resource: run `stowage recover`");
        }
    }

    private void answerRevert() {
        RevertStatus answer = draft.revertStatus();
        if (answer != null && !answer.finished()) {
            draft.replicas().stream()
                    .filter(replica -> !replica.inSync() && !replica.member().blank())
                    .forEach(replica -> replica.setStatus(replica.status().withMissedRevert(true)));
        }
        if (answer != null && !answer.finished() && draft.revert() == null) {
            draft.setRevertStatus(new RevertStatus(answer.request(), true, ""));
            draft.addEvent(Event.normal("Reverted", "the volume has the content of its snapshot"));
        }
        RevertRequest request = draft.spec().revert();
        if (request == null || (answer != null && answer.request().equals(request.request()))) {
            return;
        }
        Optional<Snapshot> goal = draft.snapshots().stream()
                .filter(snapshot -> snapshot.taken() && !snapshot.deleting() && isNamed(snapshot, request.snapshot()))
                .findFirst();
        // A request that cannot be met now is refused for good. If it waited, it would destroy data at some later
        // detach.
        String refusal = revertRefusal(request, goal.isPresent());
        if (!refusal.isEmpty()) {
            draft.setRevertStatus(new RevertStatus(request.request(), true, refusal));
            draft.addEvent(Event.warning("RevertRefused", refusal));
        } else if (draft.revert() != null || !draft.awaitsSnapshot()) {
            draft.setRevert(new Revert(goal.orElseThrow().id()));
            draft.setRevertStatus(new RevertStatus(request.request(), false, ""));
        }
    }

    private boolean isNamed(Snapshot snapshot, String name) {
        BlockSnapshot resource = resources.get(snapshot.id());
        return resource != null && resource.name().equals(name) && !resource.failed();
    }

    private String revertRefusal(RevertRequest request, boolean found) {
        if (BackupMarks.restoring(draft.volume()) && !request.request().startsWith(BackupMarks.PROMOTION_REQUEST)) {
            return "the volume is being restored, or is a standby";
        }
        // A standby has no LUN, even if a pod is waiting for it.
        if (!draft.spec().usingNodes().isEmpty() && !BackupMarks.restoring(draft.volume())) {
            return "the volume is attached to " + String.join(", ", draft.spec().usingNodes());
        }
        if (!found) {
            return request.snapshot() + " is not a ready snapshot of this volume";
        }
        return !draft.readable() || !draft.halted().isEmpty() ? "the volume is Faulted" : "";
    }
}

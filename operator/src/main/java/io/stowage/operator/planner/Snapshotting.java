package io.stowage.operator.planner;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Revert;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.Snapshot;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.Event;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Brings the record's snapshots in line with their resources, and answers requests for a revert. */
final class Snapshotting {
    private final VolumeDraft draft;
    private final Map<String, BlockSnapshot> resources;

    private Snapshotting(VolumeDraft draft) {
        this.draft = draft;
        resources = draft.cluster.lineage.snapshotsOf(draft.volume.volumeId());
    }

    static void plan(VolumeDraft draft) {
        Snapshotting snapshotting = new Snapshotting(draft);
        if (draft.initialized()) {
            draft.snapshots.replaceAll(snapshotting::markIfDeleted);
            snapshotting.admit();
            snapshotting.reportOrphans();
        }
        snapshotting.answerRevert();
    }

    /** Only the deletion of its resource frees a snapshot, never the lack of one. */
    private Snapshot markIfDeleted(Snapshot snapshot) {
        BlockSnapshot resource = resources.get(snapshot.id());
        if (resource == null
                || !resource.isMarkedForDeletion()
                || (draft.revert != null && draft.revert.snapshotId().equals(snapshot.id()))) {
            return snapshot;
        }
        Topic clones = Topic.Kind.CLONES.of(snapshot.id());
        if (draft.cluster.total(clones) > 0) {
            draft.interests.add(clones);
            return snapshot;
        }
        return snapshot.withDeleting();
    }

    private void admit() {
        Set<String> recorded = draft.snapshots.stream().map(Snapshot::id).collect(Collectors.toSet());
        resources.forEach((id, resource) -> {
            if (!recorded.contains(id)
                    && resource.status().phase() == BlockSnapshotStatus.Phase.PENDING
                    && !resource.isMarkedForDeletion()
                    && draft.snapshots.size() < VolumeRecord.SNAPSHOTS_MAX
                    && draft.afterlife != BlockVolumeStatus.Afterlife.EMPTIED) {
                draft.snapshots.add(Snapshot.requested(id, resource.name()));
            }
        });
    }

    private void reportOrphans() {
        if (draft.snapshots.stream()
                .anyMatch(snapshot -> !snapshot.deleting() && !resources.containsKey(snapshot.id()))) {
            draft.remarks.add("it keeps snapshots that have no resource: run `stowage recover`");
        }
    }

    private void answerRevert() {
        RevertStatus answer = draft.revertStatus;
        if (answer != null && !answer.finished() && draft.revert == null) {
            draft.revertStatus = new RevertStatus(answer.request(), true, "");
            draft.events.add(Event.normal("Reverted", "the volume has the content of its snapshot"));
        }
        RevertRequest wish = draft.spec.revert();
        if (wish == null || (answer != null && answer.request().equals(wish.request()))) {
            return;
        }
        Optional<Snapshot> goal = draft.snapshots.stream()
                .filter(snapshot -> snapshot.taken() && !snapshot.deleting() && isNamed(snapshot, wish.snapshot()))
                .findFirst();
        // A wish that cannot be met is refused for good. If it waited, it would destroy data at some later detach.
        String refusal = revertRefusal(wish, goal.isPresent());
        if (!refusal.isEmpty()) {
            draft.revertStatus = new RevertStatus(wish.request(), true, refusal);
            draft.events.add(Event.warning("RevertRefused", refusal));
        } else if (draft.revert != null || !draft.awaitsSnapshot()) {
            draft.revert = new Revert(goal.orElseThrow().id());
            draft.revertStatus = new RevertStatus(wish.request(), false, "");
        }
    }

    private boolean isNamed(Snapshot snapshot, String name) {
        BlockSnapshot resource = resources.get(snapshot.id());
        return resource != null && resource.name().equals(name) && !resource.failed();
    }

    private String revertRefusal(RevertRequest wish, boolean found) {
        if (BackupMarks.restoring(draft.volume) && !wish.request().startsWith(BackupMarks.PROMOTION_REQUEST)) {
            return "the volume is being restored, or is a standby";
        }
        // A standby has no LUN, even if a pod is waiting for it.
        if (draft.spec.attachment() != null && !BackupMarks.restoring(draft.volume)) {
            return "the volume is attached to " + draft.spec.attachment().node();
        }
        if (!found) {
            return wish.snapshot() + " is not a ready snapshot of this volume";
        }
        return draft.count(ReplicaDraft::good) == 0 || !draft.halted().isEmpty() ? "the volume is Faulted" : "";
    }
}

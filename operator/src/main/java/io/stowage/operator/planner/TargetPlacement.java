package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Decides where a volume's target runs: on the node that asked for the volume, or else beside a good replica for as
 * long as there is background work. It also calls {@link RepairRules}: a repair can start only if some node can run the
 * target, and a detached volume gets a target only if it has work.
 */
final class TargetPlacement {
    private TargetPlacement() {}

    static void plan(VolumeDraft draft, int rebuildsPerNode) {
        boolean open = draft.initialized() && draft.halted().isEmpty();
        boolean exportable = open && draft.revert() == null && !BackupMarks.restoring(draft.volume());
        SharerRules.plan(draft, exportable);
        AttachmentRequest request = draft.spec().attachment();
        if (draft.sharers().isEmpty()
                && draft.attachment() != null
                && draft.attachment().exported()
                && !draft.attachment().answers(request)) {
            draft.detach();
        }
        if (exportable
                && request != null
                && (draft.attachment() == null || !draft.attachment().exported())) {
            draft.attach(request.node(), true, request.request());
        }
        Optional<String> host = open ? workingHost(draft) : Optional.empty();
        RepairRules.grantRebuilds(draft, host.isPresent(), rebuildsPerNode);
        host.ifPresent(node -> RepairRules.startScrub(draft, node));
        if (!draft.sharers().isEmpty()
                || (draft.attachment() != null && draft.attachment().exported())) {
            return;
        }
        // Even without a good replica, a target must run beside one that went back in time, to notice when the newer
        // disk is put back.
        Optional<String> wanted = host.isPresent() || !open
                ? host.filter(_ -> hasWork(draft))
                : bestHost(draft, ReplicaDraft::inSyncButWentBack);
        if (wanted.isEmpty()) {
            if (draft.attachment() != null) {
                draft.detach();
            }
        } else if (draft.attachment() == null || !draft.attachment().node().equals(wanted.get())) {
            draft.attach(wanted.get(), false, "");
        }
    }

    /** The node on which a target runs, or could run, with a source to read from. */
    private static Optional<String> workingHost(VolumeDraft draft) {
        Attachment attachment = draft.attachment();
        Optional<String> source = bestHost(
                        draft, replica -> replica.good() && replica.member().mirrors())
                .filter(_ -> draft.readable());
        if (attachment == null || !attachment.exported()) {
            return source;
        }
        return source.isEmpty() || draft.targetDown() ? Optional.empty() : Optional.of(attachment.node());
    }

    /** The node of a replica that passes the test, preferably the node that has the target already. */
    private static Optional<String> bestHost(VolumeDraft draft, Predicate<ReplicaDraft> fit) {
        String current = draft.attachment() == null ? "" : draft.attachment().node();
        return draft.replicas().stream()
                .filter(fit)
                .min(Comparator.comparing(
                                (ReplicaDraft replica) -> !replica.node().equals(current))
                        .thenComparing(replica -> replica.status().fate()))
                .map(ReplicaDraft::node);
    }

    private static boolean hasWork(VolumeDraft draft) {
        return draft.revert() != null
                || ParityRules.hasWork(draft)
                || !BackupMarks.tasks(draft.volume()).isEmpty()
                || draft.snapshots().stream().anyMatch(snapshot -> !snapshot.taken() || snapshot.deleting())
                || (draft.scrub() != null && !draft.scrub().running().isEmpty())
                || draft.count(replica -> replica.status().mayRebuild()
                                || replica.stalled()
                                || replica.inSyncButWentBack()
                                || (replica.inSync() && replica.status().fate() != Fate.STAY))
                        > 0;
    }
}

package io.stowage.admin.diagnostics;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.TargetStatus;
import java.util.ArrayList;
import java.util.List;

/** What keeps some nodes from a volume that several use, although the volume itself may be sound. */
final class SharingProblems {
    private SharingProblems() {}

    static List<Problem> of(BlockVolume volume, VolumeAdvice advice) {
        String subject = "volume/" + volume.name();
        List<Problem> problems = new ArrayList<>();
        TargetStatus target = volume.status().target();
        for (SharerRequest request : volume.getSpec().attachments()) {
            String node = request.node();
            if (volume.failedAttachments().containsKey(node)) {
                problems.add(new Problem(
                        Problem.Severity.CRITICAL,
                        subject,
                        "I/O fails on " + node + ": writes were lost under its consumer",
                        advice.forFailedSharer(node)));
            } else if (target != null && target.state() == TargetStatus.State.SERVING && !volume.servingOn(node)) {
                problems.add(new Problem(
                        Problem.Severity.CRITICAL,
                        subject,
                        "Paused on " + node + ": the target has no connection from there",
                        advice.forUnconnectedSharer(node)));
            }
        }
        NfsStatus nfs = volume.status().nfs();
        if (!volume.getSpec().nfsClients().isEmpty() && (nfs == null || !nfs.ready())) {
            problems.add(new Problem(
                    Problem.Severity.CRITICAL,
                    subject,
                    "Paused: "
                            + (nfs == null ? "it has no NFS server" : "its NFS server is not ready: " + nfs.message()),
                    advice.forNfsServer()));
        }
        return problems;
    }
}

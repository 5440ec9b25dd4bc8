package io.stowage.ui.view;

import io.stowage.admin.diagnostics.Problem;
import io.stowage.admin.text.Notes;
import io.stowage.crds.Attachment;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.ParityStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.SnapshotSpace;
import io.stowage.crds.VolumeSource;
import io.stowage.ui.live.Picture;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One volume.
 *
 * @param failuresTolerated null until the volume is usable
 * @param snapshotBytes what its snapshots hold on each replica; null if that is not counted
 * @param lastScrubAt empty if it never had one
 */
public record VolumeDetail(
        VolumeRow volume,
        String id,
        List<Problem> problems,
        List<ReplicaRow> replicas,
        List<User> users,
        @Nullable NfsServer nfs,
        @Nullable Integer failuresTolerated,
        @Nullable Long snapshotBytes,
        @Nullable Long unfoldedBytes,
        String lastScrubAt,
        String lastScrub,
        String limits,
        String source,
        List<Protection> policies) {

    /** A node that uses the volume, as its target, through a forwarder, or as an NFS client. */
    public record User(String node, String role, boolean readOnly, String state) {}

    /** The server of a volume whose files are shared. */
    public record NfsServer(String pod, String address, boolean ready, String message) {}

    /** A policy that chooses the volume. */
    public record Protection(PolicyRow policy, @Nullable CopyRow copy) {}

    public static VolumeDetail of(Picture picture, String name) {
        BlockVolume volume = picture.volume(name);
        BlockVolumeStatus status = volume.status();
        ScrubStatus scrub = Objects.requireNonNullElse(status.scrub(), ScrubStatus.NONE);
        ParityStatus parity = status.parity();
        NfsStatus nfs = status.nfs();
        VolumeSource source = volume.getSpec().source();
        return new VolumeDetail(
                VolumeRow.of(volume, picture),
                volume.volumeId(),
                picture.problemsOf("volume/" + name),
                ReplicaRow.Placed.of(volume).map(placed -> placed.row(picture)).toList(),
                usersOf(volume),
                nfs == null || volume.getSpec().nfsClients().isEmpty()
                        ? null
                        : new NfsServer(nfs.pod(), nfs.address(), nfs.ready(), nfs.message()),
                volume.usable() ? status.failuresTolerated() : null,
                status.snapshotSizes().map(SnapshotSpace::heldBytes).orElse(null),
                parity == null ? null : parity.unfoldedBytes(),
                scrub.finishedAt(),
                scrub.finishedAt().isEmpty() ? "" : Notes.of(scrub),
                Notes.limits(volume.getSpec()),
                source == null
                        ? ""
                        : source.snapshot().isEmpty() ? "volume " + source.volume() : "snapshot " + source.snapshot(),
                picture.policiesOf(volume).stream()
                        .map(policy -> protection(picture, policy, name))
                        .toList());
    }

    private static Protection protection(Picture picture, BackupPolicy policy, String volume) {
        return new Protection(
                PolicyRow.of(policy),
                policy.status().volumes().stream()
                        .filter(copies -> copies.name().equals(volume))
                        .findFirst()
                        .map(copies -> CopyRow.of(copies, picture))
                        .orElse(null));
    }

    private static List<User> usersOf(BlockVolume volume) {
        BlockVolumeSpec spec = volume.getSpec();
        String target = volume.status().attachment().map(Attachment::node).orElse("");
        List<User> users = new ArrayList<>();
        for (String node : spec.attachedNodes()) {
            users.add(new User(
                    node,
                    !spec.shared() || node.equals(target) ? "target" : "forwarder",
                    spec.attachments().stream()
                            .anyMatch(request -> request.node().equals(node) && request.readOnly()),
                    volume.attachmentFailure(node).isPresent()
                            ? "Failed"
                            : volume.servingOn(node) ? "Serving" : "Waiting"));
        }
        NfsStatus nfs = volume.status().nfs();
        spec.nfsClients()
                .forEach(node -> users.add(
                        new User(node, "NFS client", false, nfs != null && nfs.ready() ? "Serving" : "Waiting")));
        return users;
    }
}

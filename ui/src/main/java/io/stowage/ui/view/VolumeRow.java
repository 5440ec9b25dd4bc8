package io.stowage.ui.view;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.RebuildProgress;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.ParityStatus;
import io.stowage.ui.live.Picture;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A volume in a list.
 *
 * @param nodes those that it is attached to or that mount its files
 * @param severity that of its worst problem; empty if it has none
 */
public record VolumeRow(
        String name,
        String claim,
        String phase,
        long sizeBytes,
        int replicas,
        int inSyncReplicas,
        String parity,
        int shards,
        int inSyncShards,
        List<String> nodes,
        boolean shared,
        boolean encrypted,
        String createdAt,
        String severity,
        String message) {

    static VolumeRow of(BlockVolume volume, Picture picture) {
        BlockVolumeSpec spec = volume.getSpec();
        ParityStatus parity = volume.status().parity();
        Optional<Problem> worst = picture.worstProblemOf(volume);
        String summary = RebuildProgress.summary(volume);
        return new VolumeRow(
                volume.name(),
                picture.claimOf(volume.name()),
                phaseOf(volume),
                sizeOf(volume),
                spec.replicas(),
                volume.status().inSyncReplicas(),
                spec.parity(),
                spec.parityScheme().map(ParityScheme::shards).orElse(0),
                parity == null ? 0 : parity.inSyncShards(),
                spec.usingNodes(),
                spec.shared() || !spec.nfsClients().isEmpty(),
                Encryption.of(volume),
                createdAt(volume),
                worst.map(problem -> problem.severity().toString()).orElse(""),
                summary.isEmpty() && volume.usable()
                        ? worst.map(Problem::reason).orElse("")
                        : summary);
    }

    static String phaseOf(BlockVolume volume) {
        return volume.isMarkedForDeletion()
                ? "Deleting"
                : volume.status().phase().toString();
    }

    static long sizeOf(BlockVolume volume) {
        return volume.status().record() == null
                ? volume.getSpec().sizeBytes()
                : volume.status().sizeBytes();
    }

    static String createdAt(HasMetadata resource) {
        return Objects.requireNonNullElse(resource.getMetadata().getCreationTimestamp(), "");
    }
}

package io.stowage.csi.controller;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.VolumeSource;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.VolumeContentSource;
import java.util.Optional;

/** What a clone starts from, in CSI's terms and in ours. */
final class CloneSources {
    private CloneSources() {}

    /** @param formatted the source was used as a raw device, so mkfs is forbidden on the clone too
     * @param parity present if the clone will share shards
     */
    record Found(
            VolumeSource source, long sizeBytes, boolean formatted, boolean encrypted, Optional<ParityScheme> parity) {}

    static Found find(Cluster cluster, VolumeContentSource source) {
        return switch (source.getTypeCase()) {
            case SNAPSHOT -> snapshot(cluster, source.getSnapshot().getSnapshotId());
            case VOLUME -> volume(cluster, source.getVolume().getVolumeId());
            case TYPE_NOT_SET -> throw Refusal.invalid("volume_content_source must name a snapshot or a volume");
        };
    }

    static Optional<VolumeContentSource> describe(BlockVolumeSpec spec) {
        return Optional.ofNullable(spec.source()).map(source -> {
            var description = VolumeContentSource.newBuilder();
            if (source.snapshot().isEmpty()) {
                description.getVolumeBuilder().setVolumeId(source.volume());
            } else {
                description.getSnapshotBuilder().setSnapshotId(source.snapshot());
            }
            return description.build();
        });
    }

    private static Found snapshot(Cluster cluster, String id) {
        BlockSnapshot snapshot = Snapshotting.find(cluster, id)
                .filter(found -> !found.isMarkedForDeletion())
                .orElseThrow(() -> Refusal.notFound("there is no BlockSnapshot named '" + id + "'"));
        if (!snapshot.ready()) {
            throw Refusal.precondition("snapshot " + id + " is "
                    + snapshot.status().phase() + ": " + snapshot.status().message());
        }
        return new Found(
                VolumeSource.ofSnapshot(id),
                snapshot.status().sizeBytes(),
                snapshot.status().formatted(),
                snapshot.status().encrypted(),
                parityOf(cluster, snapshot.status()));
    }

    private static Optional<ParityScheme> parityOf(Cluster cluster, BlockSnapshotStatus snapshot) {
        return cluster.cachedVolumes().stream()
                .filter(volume -> volume.volumeId().equals(snapshot.volumeId()))
                .findFirst()
                .map(volume -> volume.status().record())
                .flatMap(record -> record.snapshot(snapshot.snapshotId()).flatMap(record::parityOf));
    }

    private static Found volume(Cluster cluster, String id) {
        BlockVolume volume = Volumes.require(cluster, id);
        if (!volume.usable()) {
            throw Refusal.precondition("the source volume " + id + " is "
                    + volume.status().phase() + ": " + volume.status().message());
        }
        return new Found(
                VolumeSource.ofVolume(id),
                volume.status().sizeBytes(),
                volume.getSpec().formatted(),
                Encryption.of(volume),
                volume.status().parityScheme());
    }
}

package io.stowage.admin;

import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Sizes;
import io.stowage.crds.VolumeSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The spec that a new volume starts from, before the user's other choices are applied. */
public final class NewVolumeSpecs {
    private static final int DEFAULT_REPLICAS = 3;

    private final Cluster cluster;
    private final Waiter waiter;

    public NewVolumeSpecs(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.waiter = waiter;
    }

    public BlockVolumeSpec blank(long sizeBytes) {
        return BlockVolumeSpec.of(sizeBytes, DEFAULT_REPLICAS);
    }

    /**
     * The clone gets the replicas and the parity of the snapshot's volume and, if {@code sizeBytes} is null, the snapshot's size.
     */
    public BlockVolumeSpec cloneOfSnapshot(String snapshot, @Nullable Long sizeBytes) {
        BlockSnapshotStatus source =
                new SnapshotOperations(cluster, waiter).requireReady(snapshot).status();
        BlockVolumeSpec like = cluster.store().volumes().list().stream()
                .filter(holder -> holder.volumeId().equals(source.volumeId()))
                .map(BlockVolume::getSpec)
                .findFirst()
                .orElseGet(() -> blank(source.sizeBytes()));
        return cloneSpec(source.sizeBytes(), sizeBytes, like)
                .withSource(VolumeSource.ofSnapshot(snapshot))
                .withFormatted(source.formatted());
    }

    /** The clone gets the replicas and the parity of the volume and, if {@code sizeBytes} is null, its size. */
    public BlockVolumeSpec cloneOfVolume(String volume, @Nullable Long sizeBytes) {
        BlockVolume source = new VolumeOperations(cluster, waiter).requireUnfaulted(volume);
        return cloneSpec(source.status().sizeBytes(), sizeBytes, source.getSpec())
                .withSource(VolumeSource.ofVolume(volume))
                .withFormatted(source.getSpec().formatted());
    }

    private static BlockVolumeSpec cloneSpec(long sourceBytes, @Nullable Long sizeBytes, BlockVolumeSpec like) {
        int replicas = like.replicas();
        long wantedBytes = Objects.requireNonNullElse(sizeBytes, sourceBytes);
        if (sizeBytes != null
                && UserError.checked(
                                () -> BlockVolumeSpec.of(wantedBytes, replicas).sizeBytes())
                        < sourceBytes) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "a clone cannot be smaller than its source, which has " + Sizes.approximate(sourceBytes)
                            + "; leave out --size");
        }
        return BlockVolumeSpec.of(wantedBytes, replicas)
                .withParity(like.parity())
                .withHotBudget(like.hotBudget())
                .withFoldAfter(like.foldAfter());
    }
}

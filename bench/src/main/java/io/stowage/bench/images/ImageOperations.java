package io.stowage.bench.images;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.NewVolumeSpecs;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.images.ImageSink;
import io.stowage.admin.images.ImageSource;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.runner.Interruption;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import io.stowage.resources.SnapshotRanges;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Moves raw images into new volumes, and out of snapshots. Whatever fails, no volume that was there before changes.
 *
 * @param node where the volume is attached meanwhile; empty for one that has a replica
 * @param err is told what could not be cleaned up
 */
public record ImageOperations(Cluster cluster, Waiter waiter, String node, PrintWriter err) {
    /** On a volume until all of its image is in it. */
    private static final String IMPORTING = "stowage.io/importing";

    /** Data is what is neither a hole nor a block of zeros. */
    public record Imported(long imageBytes, long dataBytes) {}

    /** The size of the volume for an image. */
    public static long sizeFor(ImageSource source, @Nullable Long chosenBytes) {
        if (chosenBytes == null) {
            return Math.max(
                    Sizes.VOLUME_BYTES_MIN,
                    source.sizeBytes()
                            .orElseThrow(() ->
                                    new UserError(ErrorKind.INVALID, "a pipe does not tell its size; pass --size")));
        }
        if (chosenBytes < source.sizeBytes().orElse(0)) {
            throw new UserError(
                    ErrorKind.INVALID,
                    source.name() + " has " + Sizes.format(source.sizeBytes().orElseThrow()) + ", more than --size");
        }
        return chosenBytes;
    }

    /** Makes the volume. If that fails or is interrupted, the volume is deleted again. */
    public Imported importImage(ImageSource source, String name, BlockVolumeSpec spec)
            throws IOException, InterruptedException {
        UserError.check(() -> Names.checkVolume(name));
        requireNode();
        if (cluster.store()
                .volumes()
                .get(name)
                .filter(volume -> !Names.annotation(volume, IMPORTING).isEmpty())
                .isPresent()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name + " is an import that has not finished. If its command has ended, detach the"
                            + " volume and delete it");
        }
        BlockVolume volume = createFor(name, spec);
        boolean whole = false;
        try {
            mark(name, "true");
            var load = new ImportLoad(source, volume.status().sizeBytes(), waiter.progress());
            new LunAccess(cluster, waiter).use(volume, node, initiator -> {
                initiator.run(load, LunAccess.DEPTH, LunAccess.REQUEST_BYTES);
                initiator.flush();
            });
            whole = true;
            mark(name, "");
            volumes().detach(name);
            return new Imported(source.position(), load.writtenBytes());
        } finally {
            if (!whole) {
                // Someone may have given this import up, and made another volume of that name.
                remove(
                        name,
                        found -> found.getMetadata()
                                .getUid()
                                .equals(volume.getMetadata().getUid()));
            }
        }
    }

    private BlockVolume createFor(String name, BlockVolumeSpec spec) {
        try {
            // It counts as formatted, so that no mount ever runs mkfs over an image that it does not recognise.
            return volumes().create(name, spec.withFormatted(true));
        } catch (UserError e) {
            // These end the wait for a volume that we have made. After any other failure, it may be someone else's.
            if (e.kind() == ErrorKind.TIMED_OUT || e.getCause() instanceof InterruptedException) {
                remove(name);
            }
            throw e;
        }
    }

    /** Exports the volume as it is now, in use or not. Returns the image's size. */
    public long exportVolume(String volume, ImageSink sink) throws IOException, InterruptedException {
        requireNode();
        String snapshot = temporaryName();
        try {
            snapshots().create(volume, snapshot);
            return exportSnapshot(snapshot, sink);
        } finally {
            Interruption.cleanUp(err, "snapshot " + snapshot, () -> {
                if (cluster.store().snapshots().get(snapshot).isPresent()) {
                    snapshots().delete(snapshot);
                }
            });
        }
    }

    /** Reads a clone, since only a volume can be attached. Returns the image's size. */
    public long exportSnapshot(String snapshot, ImageSink sink) throws IOException, InterruptedException {
        requireNode();
        BlockVolumeSpec like = new NewVolumeSpecs(cluster, waiter).cloneOfSnapshot(snapshot, null);
        sink.begin(like.sizeBytes());
        String name = temporaryName();
        try {
            BlockVolume clone = volumes().create(name, like.parity().isEmpty() ? like.withReplicas(1) : like);
            new LunAccess(cluster, waiter)
                    .use(
                            clone,
                            node,
                            initiator -> snapshots().ranges(snapshot, "", ranges -> read(initiator, ranges, sink)));
        } finally {
            remove(name);
        }
        sink.finish();
        return like.sizeBytes();
    }

    private void read(Initiator initiator, List<SnapshotRanges.Range> ranges, ImageSink sink) {
        if (ranges.isEmpty()) {
            return;
        }
        String total = " of " + Sizes.approximate(initiator.capacityBytes());
        var load = new ExportLoad(
                ranges, sink, offset -> waiter.progress().update("Exporting: " + Sizes.approximate(offset) + total));
        try {
            initiator.run(load, LunAccess.DEPTH, LunAccess.REQUEST_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UserError("interrupted", e);
        }
    }

    private void mark(String name, String importing) {
        cluster.store().volumes().edit(name, live -> {
            BlockVolume copy = live.withSpec(live.getSpec());
            BackupMarks.set(copy, IMPORTING, importing);
            return copy;
        });
    }

    private void remove(String name) {
        remove(name, _ -> true);
    }

    private void remove(String name, Predicate<BlockVolume> ours) {
        Interruption.cleanUp(err, "volume " + name, () -> {
            if (cluster.store().volumes().get(name).filter(ours).isPresent()) {
                volumes().detach(name);
                volumes().delete(name);
            }
        });
    }

    private void requireNode() {
        if (!node.isEmpty()) {
            cluster.requireNode(node);
        }
    }

    private static String temporaryName() {
        return "export-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    private VolumeOperations volumes() {
        return new VolumeOperations(cluster, waiter);
    }

    private SnapshotOperations snapshots() {
        return new SnapshotOperations(cluster, waiter);
    }
}

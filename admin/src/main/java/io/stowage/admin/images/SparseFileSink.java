package io.stowage.admin.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;

/** Writes a file with holes. It gets its name only when it is whole, so nobody takes a part of it for the image. */
final class SparseFileSink implements ImageSink {
    private final Path file;
    private final boolean overwrite;
    private final Path directory;
    private final Path partial;
    private final FileChannel channel;

    /** @param file an absolute path */
    SparseFileSink(Path file, boolean overwrite) throws IOException {
        this.file = file;
        this.overwrite = overwrite;
        directory = Objects.requireNonNull(file.getParent());
        if (!Files.isDirectory(directory)) {
            throw new UserError(ErrorKind.NOT_FOUND, "there is no directory " + directory);
        }
        partial = Files.createTempFile(directory, "stowage-export-", ".partial");
        channel = FileChannel.open(partial, StandardOpenOption.WRITE);
    }

    @Override
    public void begin(long sizeBytes) throws IOException {
        try {
            channel.write(ByteBuffer.allocate(1), sizeBytes - 1);
        } catch (IOException e) {
            throw new UserError(
                    directory + " cannot hold a file of " + Sizes.approximate(sizeBytes) + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void write(long offset, ByteBuffer data) throws IOException {
        while (data.hasRemaining()) {
            ByteBuffer run = DataRuns.next(data, Integer.MAX_VALUE);
            while (run.hasRemaining()) {
                channel.write(run, offset + data.position() - run.remaining());
            }
        }
    }

    @Override
    public void finish() throws IOException {
        channel.force(true);
        if (overwrite) {
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } else {
            Files.move(partial, file);
        }
        try (FileChannel names = FileChannel.open(directory)) {
            names.force(true);
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            Files.deleteIfExists(partial);
        }
    }
}

package io.stowage.admin.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Takes a raw image's data in ascending order. What lies between is zeros. */
public interface ImageSink extends AutoCloseable {
    /**
     * Refuses a place that is taken or missing, before any data is read.
     *
     * @param name a path, or - for standard output
     * @param overwrite whether a file or a device that is there may be overwritten
     */
    static ImageSink open(String name, boolean overwrite) throws IOException {
        if (name.equals("-")) {
            return new StreamSink(new FileOutputStream(FileDescriptor.out).getChannel(), false);
        }
        if (name.endsWith("/")) {
            throw new UserError(ErrorKind.INVALID, name + " names a directory; name a file");
        }
        Path file = Path.of(name).toAbsolutePath();
        if (!Files.exists(file)) {
            // Its target may be on a disk that is not mounted.
            if (Files.isSymbolicLink(file)) {
                throw new UserError(ErrorKind.NOT_FOUND, name + " is a symbolic link that leads nowhere");
            }
            return new SparseFileSink(file, overwrite);
        }
        FileKind kind = FileKind.of(file);
        if (kind != FileKind.STREAM && !overwrite) {
            throw new UserError(ErrorKind.CONFLICT, name + " already exists; pass --force to overwrite it");
        }
        return kind == FileKind.REGULAR
                ? new SparseFileSink(file.toRealPath(), true)
                : new StreamSink(FileChannel.open(file, StandardOpenOption.WRITE), kind == FileKind.BLOCK_DEVICE);
    }

    /** Comes first, and fails if the image cannot fit. */
    void begin(long sizeBytes) throws IOException;

    /** Takes whole blocks. */
    void write(long offset, ByteBuffer data) throws IOException;

    /** Makes the image whole and durable. */
    void finish() throws IOException;

    /** Without {@link #finish}, it leaves no file behind. */
    @Override
    void close() throws IOException;
}

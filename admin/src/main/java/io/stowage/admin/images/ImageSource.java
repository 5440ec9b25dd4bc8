package io.stowage.admin.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Reads a raw image once, from a file, a device or a pipe, and leaves out its holes and its blocks of zeros. */
public final class ImageSource implements AutoCloseable {
    private static final int CHUNK_BYTES = 1 << 20;

    /** Whole blocks, which are valid until the next piece is asked for. */
    public record Piece(long offset, ByteBuffer data) {}

    private final String name;
    private final FileChannel channel;
    private final OptionalLong sizeBytes;
    private final ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK_BYTES);
    private final byte[] firstBlock = new byte[DataRuns.BLOCK_BYTES];
    private @Nullable FileHoles holes;
    private BooleanSupplier modified = () -> false;
    private long chunkOffset;
    private long position;
    private boolean ended;

    private ImageSource(String name, FileChannel channel, OptionalLong sizeBytes) {
        this.name = name;
        this.channel = channel;
        this.sizeBytes = sizeBytes;
    }

    /** Opens a path, or standard input for a dash. */
    public static ImageSource open(String name) throws IOException {
        ImageSource source = name.equals("-")
                ? new ImageSource(
                        "standard input", new FileInputStream(FileDescriptor.in).getChannel(), OptionalLong.empty())
                : ofPath(Path.of(name));
        try {
            source.fill();
            if (source.position == 0) {
                throw new UserError(ErrorKind.INVALID, source.name + " is empty");
            }
        } catch (IOException | UserError e) {
            source.close();
            throw e;
        }
        source.chunk.get(0, source.firstBlock);
        return source;
    }

    private static ImageSource ofPath(Path file) throws IOException {
        FileKind kind = FileKind.of(file);
        FileChannel channel = FileChannel.open(file);
        var source = new ImageSource(
                file.toString(),
                channel,
                kind == FileKind.STREAM ? OptionalLong.empty() : OptionalLong.of(channel.size()));
        if (kind == FileKind.REGULAR) {
            // The disk of a running machine would give parts from different times.
            long modifiedMillis = file.toFile().lastModified();
            source.modified = () -> file.toFile().lastModified() != modifiedMillis;
            source.holes = new FileHoles(file);
        }
        return source;
    }

    public String name() {
        return name;
    }

    /** Empty for a pipe. */
    public OptionalLong sizeBytes() {
        return sizeBytes;
    }

    /** How much has been read or skipped. At the end, this is the image's size. */
    public long position() {
        return position;
    }

    public byte[] firstBlock() {
        return firstBlock.clone();
    }

    /** Refuses a compressed image, and a virtual machine's own formats. */
    public void requireRaw() {
        ImageFormat.of(firstBlock).ifPresent(format -> {
            throw new UserError(
                    ErrorKind.INVALID, name + " " + format.advice() + "\nTo import its bytes as they are, pass --raw.");
        });
    }

    /** The data that follows in the present chunk of the image, which may be none. */
    public Piece next(int bytesMax) throws IOException {
        if (!chunk.hasRemaining() && !ended) {
            skipHole();
            fill();
        }
        ByteBuffer data = DataRuns.next(chunk, bytesMax);
        return new Piece(chunkOffset + chunk.position() - data.remaining(), data);
    }

    public boolean hasMore() {
        return !ended || chunk.hasRemaining();
    }

    private void skipHole() throws IOException {
        if (holes != null) {
            position = Math.max(position, holes.nextData(position, sizeBytes.orElseThrow()) & -DataRuns.BLOCK_BYTES);
            channel.position(position);
        }
    }

    private void fill() throws IOException {
        chunkOffset = position;
        chunk.clear();
        while (chunk.hasRemaining() && !ended) {
            ended = channel.read(chunk) < 0;
        }
        position += chunk.position();
        if (ended
                && sizeBytes.isPresent()
                && (position != sizeBytes.getAsLong() || position != channel.size() || modified.getAsBoolean())) {
            throw new UserError(ErrorKind.CONFLICT, name + " changed while it was read; stop what writes to it");
        }
        chunk.put(new byte[-chunk.position() & (DataRuns.BLOCK_BYTES - 1)]).flip();
    }

    @Override
    public void close() throws IOException {
        try (channel;
                var _ = holes) {
            holes = null;
        }
    }
}

package io.stowage.admin.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Writes every byte in order, the zeros too, to a pipe or a device. */
final class StreamSink implements ImageSink {
    private static final int ZEROS_BYTES = 1 << 20;

    private final FileChannel channel;
    private final boolean device;
    private final ByteBuffer zeros = ByteBuffer.allocateDirect(ZEROS_BYTES);
    private long position;
    private long sizeBytes;

    StreamSink(FileChannel channel, boolean device) {
        this.channel = channel;
        this.device = device;
    }

    @Override
    public void begin(long sizeBytes) throws IOException {
        if (device && channel.size() < sizeBytes) {
            throw new UserError(
                    ErrorKind.INVALID, "the device is smaller than the volume, which has " + Sizes.format(sizeBytes));
        }
        this.sizeBytes = sizeBytes;
    }

    @Override
    public void write(long offset, ByteBuffer data) throws IOException {
        writeZerosUpTo(offset);
        writeAll(data);
    }

    @Override
    public void finish() throws IOException {
        writeZerosUpTo(sizeBytes);
        if (device) {
            channel.force(false);
        }
    }

    private void writeZerosUpTo(long offset) throws IOException {
        while (position < offset) {
            writeAll(zeros.slice(0, (int) Math.min(ZEROS_BYTES, offset - position)));
        }
    }

    private void writeAll(ByteBuffer data) throws IOException {
        while (data.hasRemaining()) {
            position += channel.write(data);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}

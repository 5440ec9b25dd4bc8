package io.stowage.backup;

import com.google.common.primitives.Bytes;
import io.stowage.replica.ByteRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** A volume that loses what was not flushed. */
final class MemoryContent implements VolumeContent {
    private final byte[] cached;
    byte[] flushed;
    long writtenBytes;

    MemoryContent(byte[] content) {
        cached = content.clone();
        flushed = content.clone();
    }

    @Override
    public long sizeBytes() {
        return cached.length;
    }

    @Override
    public synchronized Optional<byte[]> read(List<ByteRange> ranges) {
        return Optional.of(gather(cached, ranges));
    }

    static byte[] gather(byte[] bytes, List<ByteRange> ranges) {
        return Bytes.concat(ranges.stream()
                .map(range -> Arrays.copyOfRange(bytes, (int) range.start(), (int) range.end()))
                .toArray(byte[][]::new));
    }

    @Override
    public synchronized void write(List<ByteRange> ranges, byte[] content) {
        ByteBuffer source = ByteBuffer.wrap(content);
        ranges.forEach(range -> source.get(cached, (int) range.start(), (int) range.length()));
        writtenBytes += source.position();
    }

    @Override
    public synchronized void clear(List<ByteRange> ranges) {
        ranges.forEach(range -> Arrays.fill(cached, (int) range.start(), (int) range.end(), (byte) 0));
    }

    @Override
    public synchronized void flush() {
        flushed = cached.clone();
    }
}

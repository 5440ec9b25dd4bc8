package io.stowage.backup;

import java.util.Arrays;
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
    public synchronized Optional<byte[]> read(long offset, int length) {
        return Optional.of(Arrays.copyOfRange(cached, (int) offset, (int) offset + length));
    }

    @Override
    public synchronized void write(long offset, byte[] content) {
        System.arraycopy(content, 0, cached, (int) offset, content.length);
        writtenBytes += content.length;
    }

    @Override
    public synchronized void clear(long offset, long length) {
        Arrays.fill(cached, (int) offset, (int) (offset + length), (byte) 0);
    }

    @Override
    public synchronized void flush() {
        flushed = cached.clone();
    }
}

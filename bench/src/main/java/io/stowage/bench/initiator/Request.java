package io.stowage.bench.initiator;

import java.nio.ByteBuffer;

/** One slot of the queue, with its own buffer. It is reused for many commands. Offsets and lengths are in bytes. */
public final class Request {
    enum Kind {
        READ,
        WRITE,
        WRITE_FUA,
        FLUSH,
        READ_CAPACITY,
        BLOCK_LIMITS
    }

    private final int slot;
    private final ByteBuffer data;
    private Kind kind = Kind.READ;
    private long offset;
    private int length;
    private long startedNanos;

    Request(int slot, int capacity) {
        this.slot = slot;
        data = ByteBuffer.allocateDirect(capacity);
    }

    public void read(long offset, int length) {
        set(Kind.READ, offset, length);
    }

    /** Writes the start of {@link #data}. With FUA, the answer comes once the data is on stable storage. */
    public void write(long offset, int length, boolean fua) {
        set(fua ? Kind.WRITE_FUA : Kind.WRITE, offset, length);
    }

    public void flush() {
        set(Kind.FLUSH, 0, 0);
    }

    void set(Kind kind, long offset, int length) {
        this.kind = kind;
        this.offset = offset;
        this.length = length;
        startedNanos = System.nanoTime();
    }

    Kind kind() {
        return kind;
    }

    /** From 0 to the queue's depth, exclusive. */
    public int slot() {
        return slot;
    }

    /** Use its absolute accessors only. It keeps its content from one use to the next. */
    public ByteBuffer data() {
        return data;
    }

    public long offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    public boolean isWrite() {
        return kind == Kind.WRITE || kind == Kind.WRITE_FUA;
    }

    public long startedNanos() {
        return startedNanos;
    }

    @Override
    public String toString() {
        return switch (kind) {
            case READ -> "reading " + length + " bytes at " + offset;
            case WRITE, WRITE_FUA -> "writing " + length + " bytes at " + offset;
            case FLUSH -> "flushing";
            case READ_CAPACITY -> "reading the capacity";
            case BLOCK_LIMITS -> "reading the block limits";
        };
    }
}

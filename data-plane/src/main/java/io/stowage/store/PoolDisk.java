package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.disk.Disk;
import io.stowage.disk.Errno;
import io.stowage.loop.Countdown;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's disk. The first write or flush that fails ends the pool, so a step checks {@link #failed} after its I/O. */
final class PoolDisk {
    private static final int WRITES_AT_ONCE = 32;

    final String name;
    final Disk raw;
    private final Waiters onFailure = new Waiters();
    private final Waiters onCacheLost = new Waiters();
    private @Nullable String failure;
    private boolean unflushed;
    private boolean cacheLost;
    private boolean writingDurably;

    PoolDisk(String name, Disk raw) {
        this.name = name;
        this.raw = raw;
    }

    boolean failed() {
        return failure != null;
    }

    String failure() {
        return String.valueOf(failure);
    }

    /** The disk may have dropped writes that it had answered. A write that only found no room does not mean that. */
    boolean cacheLost() {
        return cacheLost;
    }

    void onCacheLost(Runnable listener) {
        onCacheLost.add(listener);
    }

    void onFailure(Runnable listener) {
        if (failed()) {
            listener.run();
        } else {
            onFailure.add(listener);
        }
    }

    ByteBuf allocateZeros(int bytes) {
        return raw.allocate(bytes).setZero(0, bytes);
    }

    /** Borrows the buffer. */
    void write(long position, ByteBuf buffer, int index, int length, Runnable then) {
        raw.write(position, buffer, index, length, errno -> {
            writeEnded(errno);
            then.run();
        });
    }

    /** One at a time: on a disk without FUA each costs a flush, which further ones had better share. */
    boolean takesDurableWrite() {
        return !writingDurably && raw.canWriteDurably();
    }

    /** Borrows the buffer. */
    void writeDurably(long position, ByteBuf buffer, int index, int length, Disk.Done done) {
        writingDurably = true;
        raw.writeDurably(position, buffer, index, length, errno -> {
            writingDurably = false;
            if (errno != 0) {
                // It may be the flush within it that failed.
                fail("A durable write to " + name + " failed: " + Errno.describe(errno), true);
            }
            done.done(errno);
        });
    }

    /** Writes the same bytes to each position. Takes the buffer. */
    void writeCopies(ByteBuf buffer, Runnable then, long... positions) {
        Countdown steps = new Countdown(() -> {
            buffer.release();
            then.run();
        });
        for (long position : positions) {
            write(position, buffer, 0, buffer.capacity(), steps.step());
        }
        steps.start();
    }

    /** Runs the writes a few at a time, which bounds their buffers. Each ends by running what it is given. */
    void writeAll(List<Consumer<Runnable>> writes, Runnable then) {
        Countdown steps = new Countdown(then);
        Iterator<Consumer<Runnable>> remaining = writes.iterator();
        for (int lane = 0; lane < Math.min(WRITES_AT_ONCE, writes.size()); lane++) {
            writeNext(remaining, steps.step());
        }
        steps.start();
    }

    private void writeNext(Iterator<Consumer<Runnable>> remaining, Runnable then) {
        if (remaining.hasNext() && !failed()) {
            remaining.next().accept(() -> writeNext(remaining, then));
        } else {
            then.run();
        }
    }

    /** To be told of every write that goes to {@link #raw}. */
    void writeEnded(int errno) {
        unflushed = true;
        if (errno != 0) {
            fail("A write to " + name + " failed: " + Errno.describe(errno), !Errno.isOutOfSpace(errno));
        }
    }

    /** Goes on at once if no write has ended since the last flush began, or the pool has failed. */
    void flushIfWritten(Runnable then) {
        if (unflushed && !failed()) {
            flush(then);
        } else {
            then.run();
        }
    }

    void flush(Runnable then) {
        unflushed = false;
        raw.flush(errno -> {
            if (errno != 0) {
                fail("A flush of " + name + " failed: " + Errno.describe(errno), true);
            }
            then.run();
        });
    }

    /** Reads what can be read. The blocks that cannot are zeroed, and reported by their number within the range. */
    void read(long position, ByteBuf buffer, int index, int length, Consumer<BitSet> then) {
        raw.read(position, buffer, index, length, errno -> {
            if (errno == 0) {
                then.accept(new BitSet(0));
            } else {
                readEachBlock(position, buffer, index, length, then);
            }
        });
    }

    /** Fails the pool if the block at none of the positions can be read. */
    void probe(long[] positions, Runnable then) {
        ByteBuf blocks = raw.allocate(positions.length * BLOCK_BYTES);
        List<Integer> errors = new ArrayList<>();
        Countdown steps = new Countdown(() -> {
            blocks.release();
            if (errors.size() == positions.length) {
                fail("Reads of " + name + " fail: " + Errno.describe(errors.getFirst()), true);
            }
            then.run();
        });
        for (int i = 0; i < positions.length; i++) {
            Runnable ended = steps.step();
            raw.read(positions[i], blocks, i * BLOCK_BYTES, BLOCK_BYTES, errno -> {
                if (errno != 0) {
                    errors.add(errno);
                }
                ended.run();
            });
        }
        steps.start();
    }

    /** The second attempt of {@link #read}, after the range as a whole has failed. */
    void readEachBlock(long position, ByteBuf buffer, int index, int length, Consumer<BitSet> then) {
        BitSet unreadable = new BitSet();
        Countdown steps = new Countdown(() -> then.accept(unreadable));
        for (int offset = 0; offset < length; offset += BLOCK_BYTES) {
            int at = offset;
            Runnable ended = steps.step();
            raw.read(position + at, buffer, index + at, BLOCK_BYTES, errno -> {
                if (errno != 0) {
                    unreadable.set(at / BLOCK_BYTES);
                    buffer.setZero(index + at, BLOCK_BYTES);
                }
                ended.run();
            });
        }
        steps.start();
    }

    void wentBack() {
        fail(name + " went back in time while it was open: it lacks what was last written to its log", true);
    }

    private void fail(String cause, boolean losesCache) {
        if (losesCache) {
            cacheLost = true;
            onCacheLost.wake();
        }
        if (failure == null) {
            failure = cause;
            onFailure.wake();
        }
    }
}

package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;

/** The two copies of neighbouring blocks of metadata, as they were read. A block that could not be is zeros. */
public final class BothCopies {
    private final ByteBuf buffer;
    private final int count;

    /** A bit for each block of the buffer, which has one copy after the other. */
    private final BitSet unreadable = new BitSet();

    private BothCopies(ByteBuf buffer, int count) {
        this.buffer = buffer;
        this.count = count;
    }

    /** Reads so many blocks from the position of each copy. The callback must see to {@link #release}. */
    public static void read(PoolDisk disk, IntToLongFunction positionOfCopy, int count, Consumer<BothCopies> then) {
        int length = count * BLOCK_BYTES;
        BothCopies copies = new BothCopies(disk.allocate(Geometry.COPIES * length), count);
        Countdown reads = new Countdown(() -> then.accept(copies));
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            int first = copy * count;
            Runnable ended = reads.step();
            disk.read(positionOfCopy.applyAsLong(copy), copies.buffer, copy * length, length, bad -> {
                bad.stream().forEach(block -> copies.unreadable.set(first + block));
                ended.run();
            });
        }
        reads.start();
    }

    public ByteBuf block(int copy, int block) {
        return buffer.slice((copy * count + block) * BLOCK_BYTES, BLOCK_BYTES);
    }

    public boolean isUnreadableInBoth(int block) {
        return unreadable.get(block) && unreadable.get(count + block);
    }

    public boolean hasUnreadable() {
        return !unreadable.isEmpty();
    }

    public void release() {
        buffer.release();
    }
}

package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.disk.Disk;
import io.stowage.store.StoredReplica.InspectDone;
import io.stowage.store.StoredReplica.ReadDone;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A read or an inspection. The disk reads straight into the buffer that the caller gets. */
final class ReadRequest extends StoreRequest {
    private final ReadDone done;
    /** There for an inspection. */
    private final BlockState @Nullable [] states;

    private ByteBuf data = Unpooled.EMPTY_BUFFER;

    ReadRequest(ThinReplica replica, long offset, int length, ReadDone done) {
        super(replica, offset, length);
        this.done = done;
        states = null;
    }

    ReadRequest(ThinReplica replica, long offset, int length, InspectDone done) {
        super(replica, offset, length);
        BlockState[] found = new BlockState[length / BLOCK_BYTES];
        states = found;
        this.done = (status, bytes) -> done.done(status, bytes, bytes == null ? List.of() : Arrays.asList(found));
    }

    @Override
    int bufferBytes() {
        return length;
    }

    @Override
    boolean fills() {
        return false;
    }

    @Override
    boolean changes() {
        return false;
    }

    @Override
    void prepare() {
        data = engine.disk.raw.allocate(length);
    }

    @Override
    void startPart(int index, int first, int count, int before) {
        new Part(index, first, count, before).run();
    }

    @Override
    void answer(StoreStatus result) {
        if (result == StoreStatus.OK) {
            done.done(result, data);
        } else {
            data.release();
            done.done(result, null);
        }
    }

    private final class Part implements Runnable, Disk.Done {
        private final int index;
        private final int first;
        private final int before;
        private final int[] entries;
        private int extent;
        private int copiesAtStart;
        /** The run of the part's blocks that is read: from the first written one to the last. */
        private int from;

        private int to;

        Part(int index, int first, int count, int before) {
            this.index = index;
            this.first = first;
            this.before = before;
            entries = new int[count];
        }

        @Override
        public void run() {
            if (engine.disk.failed()) {
                partEnded(StoreStatus.FAILED);
                return;
            }
            extent = replica.entry.extentAt(index);
            copiesAtStart = replica.extentCopies;
            from = entries.length;
            to = 0;
            if (extent == IntMap.NONE) {
                Arrays.fill(entries, BlockSums.HOLE);
                verify(null);
                return;
            }
            TablePage page = engine.cache.get(extent, this);
            if (page == null) {
                return;
            }
            for (int i = 0; i < entries.length; i++) {
                entries[i] = page.entry(first + i);
                if (BlockSums.isWritten(entries[i])) {
                    from = Math.min(from, i);
                    to = i + 1;
                }
            }
            if (from < to) {
                engine.disk.raw.read(position(), data, (before + from) * BLOCK_BYTES, (to - from) * BLOCK_BYTES, this);
            } else {
                verify(null);
            }
        }

        private long position() {
            return engine.geometry.dataPosition(extent, first + from);
        }

        @Override
        public void done(int errno) {
            if (errno == 0) {
                verify(null);
            } else {
                engine.disk.readEachBlock(
                        position(), data, (before + from) * BLOCK_BYTES, (to - from) * BLOCK_BYTES, this::verify);
            }
        }

        private void verify(@Nullable BitSet unreadable) {
            ByteBuffer blocks = data.nioBuffer();
            boolean sound = true;
            for (int i = 0; i < entries.length; i++) {
                BlockState state = stateOf(i, blocks, unreadable);
                sound &= state == BlockState.GOOD || state == BlockState.HOLE;
                if (state == BlockState.HOLE || state == BlockState.BAD) {
                    data.setZero((before + i) * BLOCK_BYTES, BLOCK_BYTES);
                }
                if (states != null) {
                    states[before + i] = state;
                }
            }
            // A write beside these blocks may have moved the replica to a copy, and left the extent to others.
            if (replica.extentCopies != copiesAtStart && (!sound || replica.entry.extentAt(index) != extent)) {
                run();
            } else {
                partEnded(sound || states != null ? StoreStatus.OK : StoreStatus.CORRUPT);
            }
        }

        private BlockState stateOf(int i, ByteBuffer blocks, @Nullable BitSet unreadable) {
            if (entries[i] == BlockSums.HOLE) {
                return BlockState.HOLE;
            }
            if (entries[i] == BlockSums.POISONED || (unreadable != null && unreadable.get(i - from))) {
                return BlockState.BAD;
            }
            if (engine.sums.entryOf(blocks, before + i) == entries[i]) {
                return BlockState.GOOD;
            }
            boolean unsure = replica.sumsUnsure() && replica.marks.isMarked(offset + (long) (before + i) * BLOCK_BYTES);
            return unsure ? BlockState.UNSURE : BlockState.BAD;
        }
    }
}

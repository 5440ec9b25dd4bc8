package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** What a replica may hold: for each block, every value that it was given, and how far back it may fall. */
final class ReplicaModel {
    static final int BLOCKS_MAX = 320;
    static final long HOLE = 0;
    static final long POISONED = -1;

    /** The values of one thing, oldest first. Any from {@code answered} on may be the present one. */
    static final class History<T> {
        private final List<T> values = new ArrayList<>();
        int answered;
        int flushed;

        History(T first) {
            values.add(first);
        }

        int add(T value) {
            values.add(value);
            return values.size() - 1;
        }

        List<T> possible() {
            return values.subList(answered, values.size());
        }

        void settle(T seen) {
            if (possible().size() > 1) {
                answered = add(seen);
            }
        }

        void check(T seen, String what) {
            if (!possible().contains(seen)) {
                throw new AssertionError(what + " is " + seen + ", but may only be " + possible());
            }
        }
    }

    /** Tells which blocks have surely had one value from its making until now. */
    final class Watch {
        private final int[] start =
                blocks.stream().mapToInt(history -> history.answered).toArray();

        boolean isSteady(int block) {
            return start[block] == blocks.get(block).values.size() - 1 && !deleted;
        }

        long value(int block) {
            return blocks.get(block).values.get(start[block]);
        }
    }

    final UUID id;
    final List<History<Long>> blocks = new ArrayList<>();
    final History<Boolean> exists = new History<>(false);
    final History<Integer> sizeBlocks;
    final History<String> label = new History<>("");
    final BitSet reading = new BitSet();
    final BitSet changing = new BitSet();
    RoaringBitmap marks = new RoaringBitmap();
    /** The marks of answered changes, which no crash may lose. */
    final RoaringBitmap answeredMarks = new RoaringBitmap();

    RoaringBitmap window;
    boolean mustHaveLostCache;
    boolean mayHaveLostCache;
    /** Its deletion was asked for in this life. */
    boolean deleted;

    int revertsInFlight;
    int revertsAsked;
    /** The replica that it was cloned from, and the first of that line. */
    ReplicaModel source;

    ReplicaModel founder = this;
    boolean wasCloned;
    /** It has given blocks to another replica, or taken some. */
    boolean hasRelatives;

    ReplicaModel(UUID id, int size) {
        this.id = id;
        sizeBlocks = new History<>(size);
        for (int block = 0; block < BLOCKS_MAX; block++) {
            blocks.add(new History<>(HOLE));
        }
    }

    static RoaringBitmap granules(int first, int count) {
        return RoaringBitmap.bitmapOfRange(
                (long) first * BLOCK_BYTES / GRANULE_BYTES,
                Math.ceilDiv((long) (first + count) * BLOCK_BYTES, GRANULE_BYTES));
    }

    void copyBlocksOf(ReplicaModel source) {
        for (int block = 0; block < BLOCKS_MAX; block++) {
            History<Long> history = blocks.get(block);
            source.blocks.get(block).possible().forEach(history::add);
            history.answered = 1;
            history.flushed = 1;
        }
    }

    /** Returns what to do when the revert is answered. */
    Runnable beginRevert(ReplicaModel to) {
        int[] places = new int[BLOCKS_MAX];
        for (int block = 0; block < BLOCKS_MAX; block++) {
            History<Long> history = blocks.get(block);
            places[block] = history.values.size();
            to.blocks.get(block).possible().forEach(history::add);
        }
        return () -> {
            for (int block = 0; block < BLOCKS_MAX; block++) {
                blocks.get(block).answered = places[block];
                blocks.get(block).flushed = places[block];
            }
        };
    }

    void mark(RoaringBitmap granules) {
        marks.or(granules);
        if (window != null) {
            window.or(granules);
        }
    }

    /** Returns what to do when a flush that is asked for now is answered. */
    Runnable beginFlush() {
        int[] covered = blocks.stream().mapToInt(history -> history.answered).toArray();
        return () -> {
            for (int block = 0; block < BLOCKS_MAX; block++) {
                blocks.get(block).flushed = Math.max(blocks.get(block).flushed, covered[block]);
            }
        };
    }

    void losePower() {
        blocks.forEach(history -> history.answered = history.flushed);
        mustHaveLostCache |= !answeredMarks.isEmpty();
        mayHaveLostCache = true;
    }

    boolean mayBeBad(int block, Set<Long> rotten) {
        return blocks.get(block).possible().stream().anyMatch(value -> value == POISONED || rotten.contains(value));
    }

    /** Checks a block that was read, and holds the replica to it from now on. */
    void see(int block, BlockState state, ByteBuf data, int index, Set<Long> rotten) {
        History<Long> history = blocks.get(block);
        try {
            see(block, history, state, data, index, rotten);
        } catch (AssertionError e) {
            throw new AssertionError("Block " + block + " of " + id + " (" + state + ")" + e.getMessage(), e);
        }
    }

    private void see(int block, History<Long> history, BlockState state, ByteBuf data, int index, Set<Long> rotten) {
        long stamp = Stamps.ofBlock(data, index);
        switch (state) {
            case GOOD, HOLE -> {
                history.check(stamp, "");
                require((stamp == HOLE) == (state == BlockState.HOLE), " does not hold what its state says");
                if (revertsInFlight == 0) {
                    history.settle(stamp);
                }
            }
            case BAD -> require(mayBeBad(block, rotten) && stamp == HOLE, " should be one of " + history.possible());
            case UNSURE -> {
                require(mayHaveLostCache, " has seen no power cut");
                boolean hasRot = history.possible().stream().anyMatch(rotten::contains);
                for (int sector = 0; sector < Stamps.SECTORS && !hasRot; sector++) {
                    long found = Stamps.ofSector(data, index, sector);
                    require(found != HOLE, " shows what the disk held before");
                    history.check(found, " in one sector");
                }
            }
        }
    }

    static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }
}

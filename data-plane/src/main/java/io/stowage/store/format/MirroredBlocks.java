package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.store.checksums.Checksums;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Blocks of metadata that a {@link NodeRef} points to. They are never changed: a new version gets new places. */
public final class MirroredBlocks {
    private static final Logger LOG = LoggerFactory.getLogger(MirroredBlocks.class);
    private static final int POOL_AT = 0;
    private static final int KEY_AT = 8;
    private static final int STAMP_AT = 16;
    private static final int PAYLOAD_AT = 20;
    private static final int BLOCKS_PER_WRITE_MAX = 32;
    private static final int WRITES_AT_ONCE = 8;

    public static final int PAYLOAD_BYTES = BLOCK_BYTES - PAYLOAD_AT - Checksums.BYTES;

    /** What a read found. */
    public sealed interface Result {}

    /** The payload is lent for the callback. */
    public record Found(ByteBuf payload) implements Result {}

    public enum Missing implements Result {
        /** Both copies were read, and neither is sound. */
        DAMAGED,
        /** The disk gave errors, which may pass. */
        UNREADABLE
    }

    /** A block to write. The content is asked for when its turn comes, once for each copy, and fills zeros. */
    public record Block(NodeRef ref, Consumer<ByteBuf> content) {}

    private final PoolDisk disk;
    private final long poolStamp;
    private LongConsumer onDamagedCopy;

    public MirroredBlocks(PoolDisk disk, UUID poolId) {
        this.disk = disk;
        poolStamp = poolId.getLeastSignificantBits();
        onDamagedCopy = place -> LOG.warn("{}: the copy of metadata in block {} is damaged", disk.name(), place);
    }

    /** The listener, and no longer the log, hears the place of each damaged copy whose other copy is sound. */
    public void onDamagedCopy(LongConsumer listener) {
        onDamagedCopy = listener;
    }

    /** Writes both copies of each block. Neighbouring places share a write. */
    public void write(List<Block> blocks, Runnable then) {
        List<Consumer<Runnable>> writes = new ArrayList<>();
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            planWrites(blocks, copy, writes);
        }
        disk.inLanes(WRITES_AT_ONCE, writes.iterator(), then);
    }

    private void planWrites(List<Block> blocks, int copy, List<Consumer<Runnable>> writes) {
        List<Block> sorted = new ArrayList<>(blocks);
        sorted.sort(Comparator.comparingLong(block -> block.ref.place(copy)));
        for (int first = 0; first < sorted.size(); ) {
            long place = sorted.get(first).ref.place(copy);
            int count = 1;
            while (count < BLOCKS_PER_WRITE_MAX
                    && first + count < sorted.size()
                    && sorted.get(first + count).ref.place(copy) == place + count) {
                count++;
            }
            List<Block> group = sorted.subList(first, first + count);
            writes.add(then -> disk.writeCopies(encode(group), then, place * BLOCK_BYTES));
            first += count;
        }
    }

    private ByteBuf encode(List<Block> group) {
        ByteBuf buffer = disk.allocateZeros(group.size() * BLOCK_BYTES);
        int at = 0;
        for (Block block : group) {
            buffer.setLong(at + POOL_AT, poolStamp)
                    .setLong(at + KEY_AT, block.ref.key())
                    .setInt(at + STAMP_AT, block.ref.stamp());
            block.content.accept(buffer.slice(at + PAYLOAD_AT, PAYLOAD_BYTES).clear());
            Checksums.put(buffer, at, BLOCK_BYTES);
            at += BLOCK_BYTES;
        }
        return buffer;
    }

    /** Reads the first copy, and the second only if it must. */
    public void readEither(NodeRef ref, Consumer<Result> then) {
        ByteBuf block = disk.allocate(BLOCK_BYTES);
        disk.read(ref.key() * BLOCK_BYTES, block, 0, BLOCK_BYTES, _ -> {
            if (isSound(block, ref)) {
                then.accept(found(block));
            } else {
                readBoth(ref, then);
            }
            block.release();
        });
    }

    /** Reads both copies, and repairs one from the other before it answers. */
    public void readBoth(NodeRef ref, Consumer<Result> then) {
        BothCopies.read(disk, copy -> ref.place(copy) * BLOCK_BYTES, 1, copies -> {
            judge(ref, copies, result -> {
                then.accept(result);
                copies.release();
            });
        });
    }

    private void judge(NodeRef ref, BothCopies copies, Consumer<Result> then) {
        ByteBuf first = copies.block(0, 0);
        ByteBuf second = copies.block(1, 0);
        boolean firstSound = isSound(first, ref);
        if (firstSound == isSound(second, ref)) {
            then.accept(firstSound ? found(first) : copies.hasUnreadable() ? Missing.UNREADABLE : Missing.DAMAGED);
            return;
        }
        disk.noteDamage();
        ByteBuf sound = firstSound ? first : second;
        long place = ref.place(firstSound ? 1 : 0);
        onDamagedCopy.accept(place);
        ByteBuf repair = disk.allocate(BLOCK_BYTES).setBytes(0, sound, 0, BLOCK_BYTES);
        disk.repair(place * BLOCK_BYTES, repair, () -> then.accept(found(sound)));
    }

    private static Found found(ByteBuf block) {
        return new Found(block.slice(PAYLOAD_AT, PAYLOAD_BYTES));
    }

    private boolean isSound(ByteBuf block, NodeRef ref) {
        return block.getLong(POOL_AT) == poolStamp
                && block.getLong(KEY_AT) == ref.key()
                && block.getInt(STAMP_AT) == ref.stamp()
                && Checksums.match(block, 0, BLOCK_BYTES);
    }
}

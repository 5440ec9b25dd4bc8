package io.stowage.store.journal;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.store.checksums.Digests;
import io.stowage.store.format.BothCopies;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.format.Superblock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replays the journal from the checkpoint on, taking each frame from whichever copy has it and repairing the other. */
public final class JournalReader {
    private static final Logger LOG = LoggerFactory.getLogger(JournalReader.class);
    private static final int CHUNK_FRAMES = 128;

    /** Reading on past the end is what tells a gap from the end. */
    private static final int FRAMES_PAST_END = 16;

    /** Where the journal ends: the number of the next frame, and the offset in the stream. */
    public record End(long frame, long offset) {}

    private final PoolDisk disk;
    private final Superblock root;
    private final Frames frames;
    private final Replay replay;
    private final Consumer<Refusal> refused;
    private final List<Consumer<Runnable>> repairs = new ArrayList<>();

    /** The records of whole batches that have not been applied. They end where the last whole batch does. */
    private final ByteBuf whole = Unpooled.buffer();

    private final ByteBuf partial = Unpooled.buffer();
    private Frames.@Nullable Batch current;
    private End end;

    /** The end without the last batch, if that may have to be dropped. */
    private @Nullable End endOfSettled;

    private long firstMissing = Long.MAX_VALUE;

    public JournalReader(PoolDisk disk, Superblock root, Replay replay, Consumer<Refusal> refused) {
        this.disk = disk;
        this.root = root;
        this.replay = replay;
        this.refused = refused;
        frames = new Frames(disk, root);
        end = new End(root.checkpoint().frame(), root.checkpoint().offset());
    }

    /** Replays all but a last batch that may have to be dropped, and tells the end with that batch. */
    public void readSettled(Consumer<End> then) {
        readChunk(end.frame, () -> then.accept(end));
    }

    private void readChunk(long first, Runnable then) {
        long limit = root.checkpoint().frame() + root.geometry().journalFrames();
        if (first >= limit || first - FRAMES_PAST_END >= firstMissing) {
            if (end.frame < root.opening().frame()) {
                refused.accept(Refusal.damaged("both copies of its journal are damaged"));
            } else {
                then.run();
            }
            return;
        }
        int count = frames.contiguous(first, Math.min(CHUNK_FRAMES, limit - first));
        BothCopies.read(disk, copy -> frames.position(copy, first), count, copies -> {
            try {
                for (int i = 0; i < count; i++) {
                    take(first + i, copies.block(0, i), copies.block(1, i), copies.isUnreadableInBoth(i));
                }
            } catch (Refusal e) {
                refused.accept(e);
                return;
            } finally {
                copies.release();
            }
            repair(() -> applyUpTo(endOfSettled == null ? end : endOfSettled, () -> readChunk(first + count, then)));
        });
    }

    private void take(long number, ByteBuf first, ByteBuf second, boolean unreadable) throws Refusal {
        boolean inFirst = frames.isValid(first, number);
        boolean inSecond = frames.isValid(second, number);
        if (!inFirst && !inSecond) {
            if (unreadable && number < firstMissing) {
                throw new Refusal("cannot be read: both copies of the pool's log give errors");
            }
            firstMissing = Math.min(firstMissing, number);
            return;
        }
        ByteBuf frame = inFirst ? first : second;
        Frames.Batch batch = Frames.batchOf(frame);
        // A batch is written only after those before it are flushed, so only the last can be incomplete.
        damagedUnless(batch.frame() == end.frame, "both copies of its journal are damaged");
        // And even a part of one proves that the batch before it was flushed, with its data.
        endOfSettled = null;
        if (number > firstMissing) {
            return;
        }
        if (inFirst != inSecond) {
            byte[] sound = ByteBufUtil.getBytes(frame);
            long position = frames.position(inFirst ? 1 : 0, number);
            repairs.add(then -> disk.repair(position, disk.allocate(BLOCK_BYTES).setBytes(0, sound), then));
        }
        if (number == batch.frame()) {
            current = batch;
        }
        damagedUnless(batch.bytes() >= 0 && batch.equals(current), "a batch has no single length");
        partial.writeBytes(Frames.payload(frame, batch.bytes() - partial.writerIndex()));
        if (partial.writerIndex() == batch.bytes()) {
            complete(batch);
        }
    }

    private void complete(Frames.Batch batch) throws Refusal {
        // The checkpoint may have been taken in the middle of the first batch.
        long known = end.offset - batch.offset();
        damagedUnless(
                known == 0
                        || (known > 0
                                && known <= batch.bytes()
                                && batch.frame() == root.checkpoint().frame()),
                "its journal does not follow its checkpoint");
        whole.writeBytes(partial, (int) known, batch.bytes() - (int) known);
        partial.clear();
        endOfSettled = batch.unflushedData() && batch.frame() >= root.opening().frame() ? end : null;
        end = new End(batch.endFrame(), batch.offset() + batch.bytes());
    }

    private void repair(Runnable then) {
        if (!repairs.isEmpty()) {
            disk.noteDamage();
            LOG.warn("{}: {} frames of the journal were in one copy only", disk.name(), repairs.size());
        }
        List<Consumer<Runnable>> writes = List.copyOf(repairs);
        repairs.clear();
        disk.inLanes(FRAMES_PAST_END, writes.iterator(), then);
    }

    private void applyUpTo(End limit, Runnable then) {
        long offset = end.offset - whole.readableBytes();
        replay.apply(whole.readSlice((int) (limit.offset - offset)), offset, () -> {
            whole.discardReadBytes();
            then.run();
        });
    }

    /**
     * Replays the last batch or drops it, and tells the true end.
     *
     * @param dataKept the disk has lost no write since the batch was written
     */
    public void readLast(boolean dataKept, Consumer<End> then) {
        End without = endOfSettled;
        if (without == null || dataKept) {
            applyUpTo(end, () -> then.accept(end));
            return;
        }
        List<SpaceChange.Digest> digests = new ArrayList<>();
        try {
            for (ByteBuf records = whole.slice(); records.isReadable(); ) {
                if (Changes.read(records) instanceof SpaceChange.Digest digest) {
                    damagedUnless(
                            root.geometry()
                                    .holds(digest.run().place(), digest.run().count()),
                            "its log has an impossible place");
                    digests.add(digest);
                }
            }
        } catch (Refusal e) {
            refused.accept(e);
            return;
        }
        verify(digests.iterator(), () -> applyUpTo(end, () -> then.accept(end)), () -> then.accept(without));
    }

    private void verify(Iterator<SpaceChange.Digest> digests, Runnable kept, Runnable dropped) {
        if (!digests.hasNext()) {
            kept.run();
            return;
        }
        SpaceChange.Digest digest = digests.next();
        Run run = digest.run();
        ByteBuf data = disk.allocate(run.bytes());
        disk.read(run.position(), data, 0, run.bytes(), unreadable -> {
            // A block that cannot be read may have been acknowledged. It is better bad than silently old.
            boolean fits = !unreadable.isEmpty() || Arrays.equals(Digests.of(data, 0, run.count()), digest.digest());
            data.release();
            if (fits) {
                verify(digests, kept, dropped);
            } else {
                dropped.run();
            }
        });
    }
}

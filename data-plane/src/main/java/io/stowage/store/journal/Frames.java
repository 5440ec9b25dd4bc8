package io.stowage.store.journal;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** The blocks of the journal, which is a ring. A batch fills one or more frames, and counts only if all are there. */
public final class Frames {
    private static final int POOL_AT = 0;
    private static final int OPENING_AT = 8;
    private static final int NUMBER_AT = 16;
    private static final int BATCH_FRAME_AT = 24;
    private static final int BATCH_OFFSET_AT = 32;
    private static final int BATCH_BYTES_AT = 40;
    private static final int UNFLUSHED_AT = 44;
    private static final int PAYLOAD_AT = 45;
    private static final int FRAMES_PER_WRITE = 32;
    private static final int WRITES_AT_ONCE = 8;

    public static final int PAYLOAD_BYTES = BLOCK_BYTES - PAYLOAD_AT - Checksums.BYTES;

    /**
     * What each frame says of its batch.
     *
     * @param frame the number of its first frame
     * @param offset where its records start in the stream
     * @param unflushedData no flush came before it, so it counts only if its digests match
     */
    record Batch(long frame, long offset, int bytes, boolean unflushedData) {
        long endFrame() {
            return frame + countFor(bytes);
        }
    }

    private final PoolDisk disk;
    private final Geometry geometry;
    private final long poolStamp;
    private final Superblock.Opening opening;

    Frames(PoolDisk disk, Superblock root) {
        this.disk = disk;
        geometry = root.geometry();
        poolStamp = root.poolId().getLeastSignificantBits();
        opening = root.opening();
    }

    /** Has the host give the journal its room now, so that a pool on a full host can still delete. No room fails it. */
    public static void reserve(PoolDisk disk, Geometry geometry, Runnable then) {
        List<Consumer<Runnable>> writes = new ArrayList<>();
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            Run area = geometry.journal(copy);
            for (long place = area.place(); place < area.end(); place += 4L * FRAMES_PER_WRITE) {
                Run run = new Run(place, (int) Math.min(4L * FRAMES_PER_WRITE, area.end() - place));
                // Not zeros, for which some filesystems keep no room.
                writes.add(ended -> {
                    byte[] ones = new byte[run.bytes()];
                    Arrays.fill(ones, (byte) -1);
                    disk.writeCopies(disk.allocate(ones.length).setBytes(0, ones), ended, run.position());
                });
            }
        }
        disk.inLanes(2, writes.iterator(), then);
    }

    /** A batch without records takes a frame too. */
    static int countFor(long batchBytes) {
        return (int) Math.max(1, Math.ceilDiv(batchBytes, PAYLOAD_BYTES));
    }

    long position(int copy, long number) {
        return (geometry.journal(copy).place() + number % geometry.journalFrames()) * BLOCK_BYTES;
    }

    /** How many of so many frames come before the ring wraps. */
    int contiguous(long number, long count) {
        return (int) Math.min(count, geometry.journalFrames() - number % geometry.journalFrames());
    }

    /** Writes both copies of a batch, whose records must stay in the scratch until then. */
    void write(Batch batch, ScratchMemory scratch, Runnable then) {
        List<Consumer<Runnable>> writes = new ArrayList<>(1);
        for (long number = batch.frame; number < batch.endFrame(); ) {
            long first = number;
            int count = contiguous(first, Math.min(FRAMES_PER_WRITE, batch.endFrame() - first));
            writes.add(ended -> {
                ByteBuf buffer = disk.allocateZeros(count * BLOCK_BYTES);
                for (int i = 0; i < count; i++) {
                    encode(buffer.slice(i * BLOCK_BYTES, BLOCK_BYTES), first + i, batch, scratch);
                }
                disk.writeCopies(buffer, ended, position(0, first), position(1, first));
            });
            number += count;
        }
        disk.inLanes(Math.min(WRITES_AT_ONCE, writes.size()), writes.iterator(), then);
    }

    private void encode(ByteBuf frame, long number, Batch batch, ScratchMemory scratch) {
        int before = (int) (number - batch.frame) * PAYLOAD_BYTES;
        frame.setLong(POOL_AT, poolStamp)
                .setLong(OPENING_AT, opening.id())
                .setLong(NUMBER_AT, number)
                .setLong(BATCH_FRAME_AT, batch.frame)
                .setLong(BATCH_OFFSET_AT, batch.offset)
                .setInt(BATCH_BYTES_AT, batch.bytes)
                .setBoolean(UNFLUSHED_AT, batch.unflushedData)
                .writerIndex(PAYLOAD_AT);
        scratch.readTail(batch.offset + before, Math.min(PAYLOAD_BYTES, batch.bytes - before), frame);
        Checksums.put(frame, 0, BLOCK_BYTES);
    }

    boolean isValid(ByteBuf frame, long number) {
        return frame.getLong(POOL_AT) == poolStamp
                && frame.getLong(NUMBER_AT) == number
                && (number < opening.frame() || frame.getLong(OPENING_AT) == opening.id())
                && Checksums.match(frame, 0, BLOCK_BYTES);
    }

    static Batch batchOf(ByteBuf frame) {
        return new Batch(
                frame.getLong(BATCH_FRAME_AT),
                frame.getLong(BATCH_OFFSET_AT),
                frame.getInt(BATCH_BYTES_AT),
                frame.getBoolean(UNFLUSHED_AT));
    }

    static ByteBuf payload(ByteBuf frame, int bytesMax) {
        return frame.slice(PAYLOAD_AT, Math.min(PAYLOAD_BYTES, bytesMax));
    }

    /** Says no only if both copies of the frame can be read, and neither is the one that was written. */
    void mayHave(long number, Consumer<Boolean> answer) {
        mayHave(0, number, found -> {
            if (found) {
                answer.accept(true);
            } else {
                mayHave(1, number, answer);
            }
        });
    }

    private void mayHave(int copy, long number, Consumer<Boolean> answer) {
        ByteBuf frame = disk.allocate(BLOCK_BYTES);
        disk.read(position(copy, number), frame, 0, BLOCK_BYTES, unreadable -> {
            boolean found = !unreadable.isEmpty() || isValid(frame, number);
            frame.release();
            answer.accept(found);
        });
    }
}

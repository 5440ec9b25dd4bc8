package io.stowage.store.format;

import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;

/** The superblock of format 2. */
public record Superblock(
        UUID poolId,
        Geometry geometry,
        long sequence,
        Checkpoint checkpoint,
        Opening opening,
        List<String> neededFeatures)
        implements Root {
    static final int VERSION = 2;

    private static final long NUMBER_MAX = 1L << 60;

    /**
     * The state that the journal builds on.
     *
     * @param records the first block of the checkpoint's records
     * @param offset how much of the stream of all records it holds
     * @param frame the first frame of the journal that is still needed
     */
    public record Checkpoint(NodeRef records, long offset, long frame) {
        /** The stream starts at 1, so that a checkpoint's own records can count as being at 0. */
        public static Checkpoint first(NodeRef records) {
            return new Checkpoint(records, 1, 0);
        }
    }

    /**
     * The last time that the pool was opened.
     *
     * @param id in each frame from {@code frame} on, which tells them from what an earlier opening left unfinished
     * @param marksOffset where in the stream a clean close began to save the fine marks
     */
    public record Opening(long id, long frame, long session, long marksOffset) {
        public Opening closed(long savedAt) {
            return new Opening(id, frame, CLOSED, savedAt);
        }
    }

    /** A pool whose journal is empty, and which counts as closed. */
    public static Superblock first(UUID poolId, Geometry geometry, long sequence, NodeRef records, long openingId) {
        return new Superblock(
                poolId, geometry, sequence, Checkpoint.first(records), new Opening(openingId, 0, CLOSED, 0), List.of());
    }

    static Superblock read(UUID poolId, ByteBuf in, List<String> neededFeatures) throws Refusal {
        Geometry geometry = Geometry.read(in);
        long sequence = in.readLong();
        Checkpoint checkpoint = new Checkpoint(NodeRef.read(in), in.readLong(), in.readLong());
        Opening opening = new Opening(in.readLong(), in.readLong(), in.readLong(), in.readLong());
        damagedUnless(
                LongStream.of(sequence, checkpoint.offset - 1, checkpoint.frame, opening.frame)
                        .allMatch(number -> number >= 0 && number < NUMBER_MAX),
                "its superblock names an impossible checkpoint");
        return new Superblock(poolId, geometry, sequence, checkpoint, opening, neededFeatures);
    }

    @Override
    public void writeFields(ByteBuf out) {
        geometry.write(out);
        out.writeLong(sequence);
        checkpoint.records.write(out);
        out.writeLong(checkpoint.offset).writeLong(checkpoint.frame);
        out.writeLong(opening.id).writeLong(opening.frame);
        out.writeLong(opening.session).writeLong(opening.marksOffset);
    }

    @Override
    public long poolBytes() {
        return geometry.poolBytes();
    }

    @Override
    public long session() {
        return opening.session;
    }

    @Override
    public int version() {
        return VERSION;
    }

    public Superblock with(Geometry next) {
        return new Superblock(poolId, next, sequence + 1, checkpoint, opening, neededFeatures);
    }

    public Superblock with(Checkpoint next) {
        return new Superblock(poolId, geometry, sequence + 1, next, opening, neededFeatures);
    }

    public Superblock with(Opening next) {
        return new Superblock(poolId, geometry, sequence + 1, checkpoint, next, neededFeatures);
    }
}

package io.stowage.store.format;

import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;

/**
 * The superblock of format 1.
 *
 * @param sequence counts checkpoints; its lowest bit picks the log
 * @param logId in each frame of that log
 * @param checkpointFrames the frames that the log must have
 */
public record ExtentSuperblock(
        UUID poolId, ExtentLayout layout, long sequence, long logId, int checkpointFrames, long session)
        implements Root {
    static final int VERSION = 1;

    private static final long SEQUENCE_MAX = 1L << 46;

    static ExtentSuperblock read(UUID poolId, ByteBuf in) throws Refusal {
        ExtentSuperblock found = new ExtentSuperblock(
                poolId, ExtentLayout.read(in), in.readLong(), in.readLong(), in.readInt(), in.readLong());
        damagedUnless(
                found.sequence >= 0
                        && found.sequence < SEQUENCE_MAX
                        && found.checkpointFrames >= 0
                        && found.checkpointFrames <= found.layout.logFrames(),
                "its superblock names an impossible checkpoint");
        return found;
    }

    @Override
    public void writeFields(ByteBuf out) {
        layout.write(out);
        out.writeLong(sequence).writeLong(logId).writeInt(checkpointFrames).writeLong(session);
    }

    @Override
    public long poolBytes() {
        return layout.poolBytes();
    }

    @Override
    public int version() {
        return VERSION;
    }

    @Override
    public List<String> neededFeatures() {
        return List.of();
    }

    public int log() {
        return (int) (sequence & 1);
    }
}

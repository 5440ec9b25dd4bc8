package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.stowage.protocol.Features;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The root of a pool. It is one sector, so a power cut leaves it old or new, and it is written only once the
 * checkpoint that it names is flushed.
 *
 * @param checkpoint counts checkpoints; its lowest bit picks the log
 * @param logId in each frame of that log, which tells them from what the disk held before
 * @param checkpointFrames the frames that the log must have
 * @param session ties the open pool to its scratch; {@link #CLOSED} after a clean close
 * @param neededFeatures what an agent must have to open the pool
 */
record Superblock(
        UUID poolId,
        Geometry geometry,
        long checkpoint,
        long logId,
        int checkpointFrames,
        long session,
        List<String> neededFeatures) {
    static final int BYTES = 512;
    /** A pool that needs features has this version. Release 0.1.0 knows of no features, and refuses it by the number. */
    static final int VERSION = 2;

    static final long CLOSED = 0;
    /** "STOWPOOL". */
    private static final long MAGIC = 0x53544F57_504F4F4CL;

    private static final long CHECKPOINT_MAX = 1L << 46;
    private static final int VERSION_WITHOUT_FEATURES = 1;
    private static final int FEATURES_AT = 256;
    private static final int FEATURES_BYTES = BYTES - FEATURES_AT - Integer.BYTES;
    private static final Pattern FEATURES = Pattern.compile("[a-z0-9-]+( [a-z0-9-]+)*\\x00*");

    /** The first and the last block of the disk. */
    static long[] positions(long diskBytes) {
        return new long[] {0, (diskBytes & -BLOCK_BYTES) - BLOCK_BYTES};
    }

    static boolean hasMagic(ByteBuf sector) {
        return sector.getLong(0) == MAGIC;
    }

    static void checkVersion(ByteBuf sector) throws Refusal {
        long version = sector.getUnsignedInt(Long.BYTES);
        if (version > VERSION) {
            throw new Refusal("holds a pool of format version " + version + ", which is newer than this release reads ("
                    + VERSION + "): upgrade Stowage");
        }
    }

    /** Null unless the sector is an undamaged superblock. */
    static @Nullable Superblock decode(ByteBuf sector) throws Refusal {
        if (!hasMagic(sector) || !Checksums.isSealed(sector, 0, BYTES)) {
            return null;
        }
        checkVersion(sector);
        ByteBuf in = sector.slice(0, BYTES).skipBytes(Long.BYTES);
        int version = in.readInt();
        Refusal.damagedUnless(version != 0, "its format version is zero");
        List<String> needed = version == VERSION_WITHOUT_FEATURES ? List.of() : checkedFeatures(sector);
        UUID poolId = Records.readUuid(in);
        Geometry geometry = new Geometry(in.readLong(), in.readInt(), in.readInt(), in.readInt(), in.readInt());
        geometry.validate();
        Superblock found =
                new Superblock(poolId, geometry, in.readLong(), in.readLong(), in.readInt(), in.readLong(), needed);
        Refusal.damagedUnless(
                found.checkpoint >= 0
                        && found.checkpoint < CHECKPOINT_MAX
                        && found.checkpointFrames >= 0
                        && found.checkpointFrames <= geometry.logFrames(),
                "its superblock names an impossible checkpoint");
        return found;
    }

    /** Comes before all other fields, whose meaning a feature may change. */
    private static List<String> checkedFeatures(ByteBuf sector) throws Refusal {
        String text = sector.toString(FEATURES_AT, FEATURES_BYTES, US_ASCII);
        Refusal.damagedUnless(FEATURES.matcher(text).matches(), "its superblock has no sound list of features");
        List<String> needed = List.of(text.replace("\0", "").split(" "));
        Optional<String> refusal = Features.refusal("holds a pool that", needed, "this agent");
        if (refusal.isPresent()) {
            throw new Refusal(refusal.get());
        }
        return needed;
    }

    /** The superblock of the next checkpoint. */
    Superblock next(long logId, int checkpointFrames, long session) {
        return new Superblock(poolId, geometry, checkpoint + 1, logId, checkpointFrames, session, neededFeatures);
    }

    void encode(ByteBuf sector) {
        ByteBuf out = sector.slice(0, BYTES).setZero(0, BYTES).clear();
        Records.writeUuid(
                        out.writeLong(MAGIC).writeInt(neededFeatures.isEmpty() ? VERSION_WITHOUT_FEATURES : VERSION),
                        poolId)
                .writeLong(geometry.poolBytes())
                .writeInt(geometry.extentBlocks())
                .writeInt(geometry.regionGranules())
                .writeInt(geometry.logFrames())
                .writeInt(geometry.extentCount())
                .writeLong(checkpoint)
                .writeLong(logId)
                .writeInt(checkpointFrames)
                .writeLong(session);
        sector.slice(FEATURES_AT, FEATURES_BYTES)
                .setBytes(0, String.join(" ", neededFeatures).getBytes(US_ASCII));
        Checksums.seal(sector, 0, BYTES);
    }

    /** Writes one copy, and zeros after it up to that length. */
    void write(PoolDisk disk, int copy, int length, Runnable then) {
        ByteBuf buffer = disk.allocateZeros(length);
        encode(buffer);
        disk.writeCopies(buffer, then, positions(disk.raw.sizeBytes())[copy]);
    }

    int log() {
        return (int) (checkpoint & 1);
    }

    /** A number that grows with every commit to the log. */
    long progress(int frames) {
        return checkpoint << 16 | frames;
    }
}

package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.stowage.protocol.Features;
import io.stowage.store.checksums.Checksums;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The sector of a superblock. Magic, version, id, features and checksum keep their places in every format. */
public final class RootSector {
    /** "STOWPOOL". */
    private static final long MAGIC = 0x53544F57_504F4F4CL;

    private static final int FEATURES_AT = 256;
    private static final int FEATURES_BYTES = Root.BYTES - FEATURES_AT - Checksums.BYTES;
    private static final Pattern FEATURES = Pattern.compile("([a-z0-9-]+( [a-z0-9-]+)*)?\\x00*");

    private RootSector() {}

    /** The first and the last block. */
    public static long position(int copy, long poolBytes) {
        return copy == 0 ? 0 : (poolBytes & -BLOCK_BYTES) - BLOCK_BYTES;
    }

    public static boolean hasMagic(ByteBuf sector) {
        return sector.getLong(0) == MAGIC;
    }

    public static void checkVersion(ByteBuf sector) throws Refusal {
        long version = sector.getUnsignedInt(Long.BYTES);
        if (version > Superblock.VERSION) {
            throw new Refusal("holds a pool of format version " + version + ", which is newer than this release reads ("
                    + Superblock.VERSION + "): upgrade Stowage");
        }
    }

    /** Null unless the sector is an undamaged superblock. */
    public static @Nullable Root decode(ByteBuf sector) throws Refusal {
        if (!hasMagic(sector) || !Checksums.match(sector, 0, Root.BYTES)) {
            return null;
        }
        checkVersion(sector);
        ByteBuf in = sector.slice(0, Root.BYTES).skipBytes(Long.BYTES);
        int version = in.readInt();
        damagedUnless(version != 0, "its format version is zero");
        UUID poolId = Fields.readUuid(in);
        return version == ExtentSuperblock.VERSION
                ? ExtentSuperblock.read(poolId, in)
                : Superblock.read(poolId, in, checkedFeatures(sector));
    }

    /** Comes before all other fields, whose meaning a feature may change. */
    private static List<String> checkedFeatures(ByteBuf sector) throws Refusal {
        String text = sector.toString(FEATURES_AT, FEATURES_BYTES, US_ASCII);
        damagedUnless(FEATURES.matcher(text).matches(), "its superblock has no sound list of features");
        String names = text.replace("\0", "");
        List<String> needed = names.isEmpty() ? List.of() : List.of(names.split(" "));
        Optional<String> refusal = Features.refusal("holds a pool that", needed, "this agent");
        if (refusal.isPresent()) {
            throw new Refusal(refusal.get());
        }
        return needed;
    }

    public static void encode(Root root, ByteBuf sector) {
        ByteBuf out = sector.slice(0, Root.BYTES).setZero(0, Root.BYTES).clear();
        root.writeFields(Fields.writeUuid(out.writeLong(MAGIC).writeInt(root.version()), root.poolId()));
        sector.slice(FEATURES_AT, FEATURES_BYTES)
                .setBytes(0, String.join(" ", root.neededFeatures()).getBytes(US_ASCII));
        Checksums.put(sector, 0, Root.BYTES);
    }

    /** Writes a superblock and zeros after it up to that length, and flushes. */
    public static void write(PoolDisk disk, Root root, long position, int length, Runnable then) {
        ByteBuf buffer = disk.allocateZeros(length);
        encode(root, buffer);
        disk.writeCopies(buffer, () -> disk.flushIfWritten(then), position);
    }

    /** One after the other, so that a disk that garbles what it is writing at a power cut cannot take both. */
    public static void writeBoth(PoolDisk disk, Root root, Runnable then) {
        write(disk, root, 0, BLOCK_BYTES, () -> write(disk, root, position(1, root.poolBytes()), BLOCK_BYTES, then));
    }
}

package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.sim.SimDisk;
import io.stowage.store.check.CheckReport;
import io.stowage.store.check.Problem;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Run;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** Damages a simulated disk as far as a pool must bear it: one copy of its metadata, and some of its data. */
final class DiskDamage {
    private static final int NO_COPY = -1;

    private final RandomGenerator random;
    private final SimDisk disk;
    private final Geometry geometry;
    /** Always the same, since a damaged copy is repaired only when it is read. */
    private final int damagedCopy;

    private final boolean rotsData;
    private boolean hasFinalSize;

    DiskDamage(RandomGenerator random, SimDisk disk, Geometry geometry) {
        this.random = random;
        this.disk = disk;
        this.geometry = geometry;
        damagedCopy = Math.max(NO_COPY, random.nextInt(6) - 4);
        rotsData = random.nextInt(5) == 0;
    }

    boolean hitsMetadata() {
        return damagedCopy != NO_COPY;
    }

    /** Whether the report has nothing but single damaged copies. */
    boolean explains(CheckReport report) {
        return report.counts().keySet().equals(Set.of(Problem.Kind.DAMAGED_COPY))
                && (hitsMetadata() || superblock(0) == null || superblock(1) == null);
    }

    /** The pool is formatted and will not grow. So a superblock may be garbled also while the other is. */
    void noteFinalSize() {
        hasFinalSize = true;
    }

    /** Null if that copy is not sound. */
    Root superblock(int copy) {
        return superblock(disk, copy);
    }

    static Root superblock(SimDisk disk, int copy) {
        try {
            return RootSector.decode(
                    Unpooled.wrappedBuffer(disk.readBlock(RootSector.position(copy, disk.sizeBytes()))));
        } catch (Refusal e) {
            throw new AssertionError(e);
        }
    }

    /** Until a pool has taken in that its disk has grown, only its first superblock can be found. */
    private boolean hasFarSuperblock() {
        return superblock(1) != null;
    }

    /** Has the next power cut leave noise in a superblock that is being written. */
    void makeSuperblocksFragile() {
        disk.garbleAtPowerCuts(
                !hitsMetadata() && (hasFinalSize || hasFarSuperblock())
                        ? List.of(0L, RootSector.position(1, disk.sizeBytes()))
                        : List.of());
    }

    /** @param rotten takes the stamps of the data that is hit */
    void strike(Set<Long> rotten) {
        if (!hitsMetadata() && !rotsData) {
            return;
        }
        double share = random.nextBoolean() ? 0.05 : 0.7;
        List<Long> digested = new JournalOnDisk(disk, geometry).digestedPositions();
        for (long position : disk.writtenPositions()) {
            long place = position / BLOCK_BYTES;
            ByteBuf block = Unpooled.wrappedBuffer(disk.readBlock(position));
            int copy = copyOfMetadata(place, block);
            if (copy == NO_COPY) {
                long stamp = Stamps.ofBlock(block, 0);
                if (rotsData && stamp > 0 && random.nextInt(100) == 0 && !digested.contains(position)) {
                    rotten.add(stamp);
                    disk.rot(position);
                }
            } else if (copy == damagedCopy
                    && random.nextDouble() < share
                    && (place > 0 || hasFarSuperblock())
                    // Where a power cut has taken new data, an old node still shows.
                    && !digested.contains(position)) {
                switch (random.nextInt(3)) {
                    case 0 -> disk.rot(position);
                    case 1 -> disk.writeBlock(position, new byte[BLOCK_BYTES]);
                    default -> disk.makeUnreadable(position);
                }
            }
        }
        // A last batch that was in one copy only may be gone now, which makes the one before it the last.
        new JournalOnDisk(disk, geometry).digestedPositions().forEach(disk::undoRot);
    }

    private int copyOfMetadata(long place, ByteBuf block) {
        if (place < geometry.journal(0).end()) {
            return 0;
        }
        if (contains(geometry.journal(1), place) || place == disk.sizeBytes() / BLOCK_BYTES - 1) {
            return 1;
        }
        if (!MetadataCopies.isMirrored(block)) {
            return NO_COPY;
        }
        return MetadataCopies.keyOf(block) == place ? 0 : 1;
    }

    private static boolean contains(Run run, long place) {
        return place >= run.place() && place < run.end();
    }
}

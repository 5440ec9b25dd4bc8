package io.stowage.simulator.workload;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.block.BlockDevice;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.store.StoredReplica;
import java.util.List;

/** The mix of requests to one volume in one run. They go to a few small hot ranges, so that they overlap. */
final class Workload {
    enum Kind {
        WRITE,
        DURABLE_WRITE,
        ZERO_WRITE,
        UNMAP,
        FLUSH,
        READ,
        MAPPING,
        SNAPSHOT_READ
    }

    private enum Style {
        MIXED,
        /** Mostly a flush after each write, so that the target learns to expect it. */
        LOG,
        /** Enough reads for the target to judge its replicas, and to spread them. */
        READER
    }

    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final int GRANULE_SECTORS = StoredReplica.GRANULE_BYTES / Stamps.SECTOR;
    private static final int TRANSFER_SECTORS_MAX = BlockDevice.TRANSFER_BYTES_MAX / Stamps.SECTOR;

    private static final int FIRST_HOT_GRANULE_MAX = 15;

    final int depth;
    private final SeededRandom random;
    private final int sectors;
    private final int[] weights;
    private final List<SectorRange> hotRanges;
    private final double unaligned;
    private final double large;
    private final int burstMax;
    private final Style style;
    private Kind last = Kind.FLUSH;
    private final long pauseNanosMax;

    /** Adds its own hot ranges to the list, in which a clone already has those of its origin. */
    Workload(SeededRandom random, int sectors, List<SectorRange> hotRanges) {
        this.hotRanges = hotRanges;
        this.random = random;
        this.sectors = sectors;
        style = List.of(Style.values()).get(random.weighted(new int[] {6, 1, 1}));
        depth = style == Style.LOG ? random.oneOf(1, 1, 2) : random.oneOf(1, 2, 4, 8, 16);
        weights = new int[] {
            20,
            random.oneOf(0, 0, 2, 10),
            random.oneOf(0, 1),
            random.oneOf(0, 2, 8),
            random.oneOf(0, 0, 1, 5),
            style == Style.READER ? 100 : random.oneOf(3, 10, 25),
            random.oneOf(0, 1),
            random.oneOf(0, 3)
        };
        unaligned = random.oneOf(0, 10, 50) / 100.0;
        large = random.oneOf(0, 0, 1, 3) / 100.0;
        burstMax = style == Style.MIXED ? random.oneOf(2, 6, 20) : 40;
        pauseNanosMax = random.oneOf(1, 3, 8) * SECOND;
        for (int i = random.between(1, hotRanges.isEmpty() ? 8 : 2); i > 0; i--) {
            int count = random.oneOf(1, 2, 4, 12) * Stamps.SECTORS_PER_BLOCK;
            // The first range fits the smallest volume. The others may lie beyond the end until the volume grows.
            int granules = hotRanges.isEmpty() ? FIRST_HOT_GRANULE_MAX : Math.ceilDiv(sectors, GRANULE_SECTORS);
            int edge = random.between(0, granules) * GRANULE_SECTORS;
            hotRanges.add(clip(edge - random.oneOf(0, 0, Stamps.SECTORS_PER_BLOCK), count));
        }
    }

    Kind kind() {
        if (style == Style.LOG && random.chance(0.9)) {
            last = last == Kind.FLUSH ? Kind.WRITE : Kind.FLUSH;
        } else {
            last = KINDS.get(random.weighted(weights));
        }
        return last;
    }

    SectorRange range(Kind kind) {
        SectorRange hot = random.pick(hotRanges);
        int first = hot.first() + random.between(0, hot.count() - 1);
        if (kind == Kind.UNMAP && random.chance(0.3)) {
            return clip(first - first % GRANULE_SECTORS, GRANULE_SECTORS * random.oneOf(1, 1, 3, 1000));
        }
        int count = random.chance(large)
                ? (int) random.logUniform(32, random.chance(0.05) ? 2 * TRANSFER_SECTORS_MAX : 2 * GRANULE_SECTORS)
                : random.between(1, random.oneOf(8, 8, 20));
        count = Math.min(count, TRANSFER_SECTORS_MAX);
        int block = Stamps.SECTORS_PER_BLOCK;
        return random.chance(unaligned)
                ? clip(first, count)
                : clip(first - first % block, Math.ceilDiv(count, block) * block);
    }

    int burst() {
        return random.between(1, burstMax);
    }

    /** The time between bursts. Some pauses are long enough for the fine marks to clear. */
    long pauseNanos() {
        return random.logUniform(pauseNanosMax / 30, pauseNanosMax);
    }

    private SectorRange clip(int first, int count) {
        int length = Math.min(count, sectors);
        return new SectorRange(Math.clamp(first, 0, sectors - length), length);
    }
}

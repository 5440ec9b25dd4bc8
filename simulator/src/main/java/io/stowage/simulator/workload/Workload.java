package io.stowage.simulator.workload;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.block.BlockDevice;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.store.StoredReplica;
import java.util.List;

/** How the consumers of one volume behave in one run. Few, small hot zones make requests overlap. */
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

    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final int GRANULE_SECTORS = StoredReplica.GRANULE_BYTES / Stamps.SECTOR;
    private static final int TRANSFER_SECTORS_MAX = BlockDevice.TRANSFER_BYTES_MAX / Stamps.SECTOR;

    private static final int FIRST_ZONE_GRANULE_MAX = 15;

    final int depth;
    private final SeededRandom random;
    private final int sectors;
    private final int[] weights;
    private final List<SectorRange> zones;
    private final double unaligned;
    private final double large;
    private final int burstMax;
    private final long restNanosMax;

    /** Adds its zones to those that the volume has from its origin. */
    Workload(SeededRandom random, int sectors, List<SectorRange> zones) {
        this.zones = zones;
        this.random = random;
        this.sectors = sectors;
        depth = random.oneOf(1, 2, 4, 8, 16);
        weights = new int[] {
            20,
            random.oneOf(0, 0, 2, 10),
            random.oneOf(0, 1),
            random.oneOf(0, 2, 8),
            random.oneOf(0, 0, 1, 5),
            random.oneOf(3, 10, 25),
            random.oneOf(0, 1),
            random.oneOf(0, 3)
        };
        unaligned = random.oneOf(0, 10, 50) / 100.0;
        large = random.oneOf(0, 0, 1, 3) / 100.0;
        burstMax = random.oneOf(2, 6, 20);
        restNanosMax = random.oneOf(1, 3, 8) * SECOND;
        for (int i = random.between(1, zones.isEmpty() ? 8 : 2); i > 0; i--) {
            int count = random.oneOf(1, 2, 4, 12) * Stamps.SECTORS_PER_BLOCK;
            // The first zone lies within the smallest volume, and others may wait for it to grow.
            int granules = zones.isEmpty() ? FIRST_ZONE_GRANULE_MAX : Math.ceilDiv(sectors, GRANULE_SECTORS);
            int edge = random.between(0, granules) * GRANULE_SECTORS;
            zones.add(clip(edge - random.oneOf(0, 0, Stamps.SECTORS_PER_BLOCK), count));
        }
    }

    Kind kind() {
        return KINDS.get(random.weighted(weights));
    }

    SectorRange range(Kind kind) {
        SectorRange zone = random.pick(zones);
        int first = zone.first() + random.between(0, zone.count() - 1);
        if (kind == Kind.UNMAP && random.chance(0.3)) {
            return clip(first - first % GRANULE_SECTORS, GRANULE_SECTORS * random.oneOf(1, 1, 3, 1000));
        }
        int count = random.chance(large)
                ? (int) random.scale(32, random.chance(0.05) ? 2 * TRANSFER_SECTORS_MAX : 2 * GRANULE_SECTORS)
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

    /** Some rests are long enough for the fine marks to clear. */
    long restNanos() {
        return random.scale(restNanosMax / 30, restNanosMax);
    }

    private SectorRange clip(int first, int count) {
        int length = Math.min(count, sectors);
        return new SectorRange(Math.clamp(first, 0, sectors - length), length);
    }
}

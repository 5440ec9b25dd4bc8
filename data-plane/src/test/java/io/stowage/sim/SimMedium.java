package io.stowage.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** The sparse content of a {@link SimDisk}: what is durable, and the versions that only its cache has. */
final class SimMedium {
    static final int BLOCK_BYTES = 4096;
    static final byte[] ZEROS = new byte[BLOCK_BYTES];
    private static final int SECTOR_BYTES = 512;

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
    private record Version(long number, byte[] bytes) {}

    /** By block number, since positions would crowd into few buckets. */
    private final Map<Long, byte[]> durable = new HashMap<>();

    private final Map<Long, List<Version>> cached = new LinkedHashMap<>();
    private long versions;

    /** The array must not be changed. */
    byte[] get(long position) {
        Long block = position / BLOCK_BYTES;
        List<Version> unflushed = cached.get(block);
        return unflushed != null ? unflushed.getLast().bytes : durable.getOrDefault(block, ZEROS);
    }

    void put(long position, byte[] bytes) {
        Long block = position / BLOCK_BYTES;
        if (!Arrays.equals(bytes, ZEROS) || durable.containsKey(block) || cached.containsKey(block)) {
            cached.computeIfAbsent(block, _ -> new ArrayList<>(2)).add(new Version(++versions, bytes));
        }
    }

    void putDurably(long position, byte[] bytes) {
        cached.remove(position / BLOCK_BYTES);
        durable.put(position / BLOCK_BYTES, bytes);
    }

    long lastVersion() {
        return versions;
    }

    void flushUpTo(long version) {
        cached.entrySet().removeIf(block -> {
            List<Version> unflushed = block.getValue();
            while (!unflushed.isEmpty() && unflushed.getFirst().number <= version) {
                durable.put(block.getKey(), unflushed.removeFirst().bytes);
            }
            return unflushed.isEmpty();
        });
    }

    /** Leaves each sector at any of its versions since the last flush. How harsh that is varies from cut to cut. */
    void loseCache(RandomGenerator random) {
        double keptShare = new double[] {0, 0.2, 0.5, 0.5, 0.8, 1}[random.nextInt(6)];
        int unitBytes = random.nextBoolean() ? SECTOR_BYTES : BLOCK_BYTES;
        cached.forEach((block, unflushed) -> {
            byte[] left = durable.getOrDefault(block, ZEROS).clone();
            for (Version version : unflushed) {
                for (int at = 0; at < BLOCK_BYTES; at += unitBytes) {
                    if (random.nextDouble() < keptShare) {
                        System.arraycopy(version.bytes, at, left, at, unitBytes);
                    }
                }
            }
            durable.put(block, left);
        });
        cached.clear();
    }

    /** Takes on the other's content, with its cache. */
    void copyFrom(SimMedium other) {
        durable.clear();
        durable.putAll(other.durable);
        cached.clear();
        other.cached.forEach((block, unflushed) -> cached.put(block, new ArrayList<>(unflushed)));
        versions = Math.max(versions, other.versions);
    }

    boolean isCached(long position) {
        return cached.containsKey(position / BLOCK_BYTES);
    }

    List<Long> nonZeroPositions() {
        return Stream.concat(durable.keySet().stream(), cached.keySet().stream())
                .sorted()
                .distinct()
                .map(block -> block * BLOCK_BYTES)
                .filter(position -> !Arrays.equals(get(position), ZEROS))
                .toList();
    }
}

package io.stowage.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.random.RandomGenerator;

/** The sparse content of a {@link SimDisk}: what is durable, and the versions that only its cache has. */
final class SimMedium {
    static final int BLOCK_BYTES = 4096;
    static final byte[] ZEROS = new byte[BLOCK_BYTES];
    private static final int SECTOR_BYTES = 512;

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
    private record Version(long number, byte[] bytes) {}

    private final Map<Long, byte[]> durable = new HashMap<>();
    private final Map<Long, List<Version>> cached = new LinkedHashMap<>();
    private long versions;

    /** The array must not be changed. */
    byte[] get(long position) {
        List<Version> unflushed = cached.get(position);
        return unflushed != null ? unflushed.getLast().bytes : durable.getOrDefault(position, ZEROS);
    }

    void put(long position, byte[] bytes) {
        if (!Arrays.equals(bytes, ZEROS) || durable.containsKey(position) || cached.containsKey(position)) {
            cached.computeIfAbsent(position, _ -> new ArrayList<>(2)).add(new Version(++versions, bytes));
        }
    }

    void putDurably(long position, byte[] bytes) {
        cached.remove(position);
        durable.put(position, bytes);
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
        cached.forEach((position, unflushed) -> {
            byte[] left = durable.getOrDefault(position, ZEROS).clone();
            for (Version version : unflushed) {
                for (int at = 0; at < BLOCK_BYTES; at += unitBytes) {
                    if (random.nextDouble() < keptShare) {
                        System.arraycopy(version.bytes, at, left, at, unitBytes);
                    }
                }
            }
            durable.put(position, left);
        });
        cached.clear();
    }

    /** Takes on the other's content, with its cache. */
    void copyFrom(SimMedium other) {
        durable.clear();
        durable.putAll(other.durable);
        cached.clear();
        other.cached.forEach((position, unflushed) -> cached.put(position, new ArrayList<>(unflushed)));
        versions = Math.max(versions, other.versions);
    }

    boolean isCached(long position) {
        return cached.containsKey(position);
    }

    List<Long> nonZeroPositions() {
        TreeSet<Long> positions = new TreeSet<>(durable.keySet());
        positions.addAll(cached.keySet());
        positions.removeIf(position -> Arrays.equals(get(position), ZEROS));
        return List.copyOf(positions);
    }
}

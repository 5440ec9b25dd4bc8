package io.stowage.simulator.oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What one replica may hold in one block. A power cut may leave each sector from any version; otherwise only the current
 * version and those after it are possible.
 */
final class BlockVersions {
    /** Values beyond those of {@link Stamps}: the block may be bad, and for a reason. */
    static final int ROTTEN = -2;

    static final int POISONED = -3;

    private final List<int[]> versions = new ArrayList<>(2);
    private int current;

    BlockVersions() {
        versions.add(all(Stamps.ZEROS));
    }

    /** What a copy has, once it is durable. */
    BlockVersions(BlockVersions source) {
        versions.addAll(source.versions.subList(source.current, source.versions.size()));
    }

    static int[] all(int value) {
        int[] version = new int[Stamps.SECTORS_PER_BLOCK];
        Arrays.fill(version, value);
        return version;
    }

    void add(int[] version) {
        versions.add(version);
    }

    /** Arrays are compared by identity. */
    void answered(int[] version) {
        current = Math.max(current, versions.indexOf(version));
    }

    void flushed(int[] version) {
        int index = Math.max(0, versions.indexOf(version));
        versions.subList(0, index).clear();
        current = Math.max(0, current - index);
    }

    /** Returns what brings back the present state. */
    Runnable save() {
        List<int[]> saved = List.copyOf(versions);
        int savedCurrent = current;
        return () -> {
            versions.clear();
            versions.addAll(saved);
            current = savedCurrent;
        };
    }

    void powerCut() {
        current = 0;
    }

    int[] current() {
        return versions.get(current);
    }

    int currentIndex() {
        return current;
    }

    List<int[]> versions() {
        return versions;
    }

    boolean mayBe(int sector, int value) {
        for (int i = current; i < versions.size(); i++) {
            if (versions.get(i)[sector] == value) {
                return true;
            }
        }
        return false;
    }

    boolean mayBeBad() {
        return mayBe(0, ROTTEN) || mayBe(0, POISONED);
    }

    /** Whether some version has all these sectors. */
    boolean whole(int[] found) {
        return versions.stream().anyMatch(version -> Arrays.equals(version, found));
    }

    /**
     * The block was read, which ends the doubt about it. Rot stays possible, since it may lie under the disk's cache.
     *
     * @param othersMayReturn after a crash, a power cut could still bring up the other versions
     * @return whether there was a doubt
     */
    boolean found(int[] found, boolean othersMayReturn) {
        int last = versions.size() - 1;
        boolean rotten = mayBe(0, ROTTEN);
        if (current == (rotten ? last - 1 : last) && Arrays.equals(current(), found)) {
            return false;
        }
        if (!othersMayReturn) {
            versions.subList(current + 1, versions.size()).clear();
        }
        versions.add(found);
        current = versions.size() - 1;
        if (rotten) {
            versions.add(all(ROTTEN));
        }
        return true;
    }

    @Override
    public String toString() {
        return versions.stream().map(Arrays::toString).toList() + " from " + current;
    }
}

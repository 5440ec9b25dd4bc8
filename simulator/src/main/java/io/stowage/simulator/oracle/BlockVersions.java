package io.stowage.simulator.oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The versions that one replica may hold in one block. After a power cut, each sector may come from any of them.
 * Otherwise only the current version and the later ones are possible.
 */
final class BlockVersions {
    /** With {@link #POISONED}, a value that no stamp has: the store may report the block as bad. */
    static final int ROTTEN = -2;

    static final int POISONED = -3;

    private final List<int[]> versions = new ArrayList<>(2);
    private int current;

    BlockVersions() {
        versions.add(all(Stamps.ZEROS));
    }

    /** The versions of a durable copy of the source's block. */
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

    /** The store has answered the write of this version, which is recognized by its identity. */
    void answered(int[] version) {
        current = Math.max(current, versions.indexOf(version));
    }

    void flushed(int[] version) {
        int index = Math.max(0, versions.indexOf(version));
        versions.subList(0, index).clear();
        current = Math.max(0, current - index);
    }

    /** Returns a task that restores the present state. */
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

    /** Whether the sectors all come from one version, so that the block is not torn. */
    boolean whole(int[] found) {
        return versions.stream().anyMatch(version -> Arrays.equals(version, found));
    }

    /**
     * A read has shown which version the block has. It may still be rotten, since the disk's cache can hide rot.
     *
     * @param othersMayReturn true after a crash, when a power cut could still bring back the other versions
     * @return whether the read told anything new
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

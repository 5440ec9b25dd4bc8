package io.stowage.simulator.oracle;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one snapshot may hold: for each sector, the values that a read could have given when it was taken. */
public final class SnapshotModel {
    private static final int[] ONLY_ZEROS = {Stamps.ZEROS};

    private final long serial;

    private final long takenStep;
    private final boolean takenUnfrozen;
    private long firstMissedStep = Long.MAX_VALUE;
    /** Empty until the record has it. */
    private String id = "";

    private String name = "";

    /** Null for a sector that was never written. */
    private final int[] @Nullable [] values;

    /**
     * The source is the first in-sync replica to take the snapshot. It decides which unanswered writes are included.
     */
    SnapshotModel(long serial, VolumeModel volume, ReplicaModel source, long step, boolean unfrozen) {
        this.takenStep = step;
        this.takenUnfrozen = unfrozen;
        this.serial = serial;
        this.values = new int[volume.sectorsMax()][];
        for (int sector = 0; sector < values.length; sector++) {
            SectorHistory history = volume.sector(sector);
            if (history != null) {
                int[] readable = history.readable(volume.viewer());
                int at = sector;
                int[] held = Arrays.stream(readable)
                        .filter(value -> source.mayHave(at, value))
                        .toArray();
                boolean mayBeCold = volume.dataShards() > 0 && source.mayHave(sector, Stamps.ZEROS);
                values[sector] = held.length == 0 || mayBeCold ? readable : held;
            }
        }
    }

    private boolean written(int sector) {
        return values[sector] != null;
    }

    public int[] values(int sector) {
        return Objects.requireNonNullElse(values[sector], ONLY_ZEROS);
    }

    boolean mayHave(int sector, int value) {
        for (int possible : values(sector)) {
            if (possible == value) {
                return true;
            }
        }
        return false;
    }

    /** A read has returned the value, so the sector can have no other. */
    public void read(int sector, int value) {
        if (written(sector)) {
            values[sector] = new int[] {value};
        }
    }

    /** A change that began at the one step is acknowledged at the other. */
    void acknowledged(long askedStep, long step) {
        if (askedStep > takenStep) {
            firstMissedStep = Math.min(firstMissedStep, step);
        }
    }

    /** Whether its volume acknowledged a change that it lacks before the other snapshot was taken. */
    boolean endedBefore(SnapshotModel other) {
        return firstMissedStep < other.takenStep;
    }

    /** Whether its volume had a LUN, and no frozen filesystem. */
    boolean takenUnfrozen() {
        return takenUnfrozen;
    }

    /** The record now has the snapshot. */
    void committed(String id, String name) {
        this.id = id;
        this.name = name;
    }

    public String id() {
        return id;
    }

    public String name() {
        return name;
    }

    public long serial() {
        return serial;
    }
}

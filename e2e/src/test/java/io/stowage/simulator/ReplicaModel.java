package io.stowage.simulator;

import static io.stowage.simulator.Stamps.SECTORS_PER_BLOCK;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** What one replica holds, as far as the store's own promises tell. It follows each call, and checks each read. */
final class ReplicaModel {
    final String id;
    final Machine machine;
    final VolumeModel volume;

    /** Null where nothing was ever written. */
    final BlockVersions[] blocks;

    /** Its copies of snapshots, by serial. */
    final Map<Long, ReplicaModel> copies = new TreeMap<>();

    /** Found bad, and not written since. They give no data, so what lies under the damage does not matter. */
    final BitSet badBlocks = new BitSet();

    /** For a copy of a snapshot: the replica that it belongs to, and the snapshot's serial. */
    ReplicaModel owner;

    long serial;

    /** Its creation was answered, and its deletion has not begun. */
    boolean mustExist;

    boolean deleted;
    boolean destroyed;
    boolean saysLostCache;
    long labelEpoch;
    long labelSizeBytes;
    /** The highest in any label that it has stored, also in a history that was undone. */
    long generation;
    /** Its disk was put back, and it has not had a later generation since. */
    boolean earlier;
    /** Counts the starts and the ends of all that changes it. */
    long changes;

    private final World world;
    private final BitSet unflushed = new BitSet();
    private long cacheLostStep = -1;
    private boolean powerCutUnseen;

    ReplicaModel(World world, String id, Machine machine, VolumeModel volume) {
        this.world = world;
        this.id = id;
        this.machine = machine;
        this.volume = volume;
        this.blocks = new BlockVersions[volume.blocksMax()];
    }

    /** Adds a version, and returns what to run when the store has answered it. */
    Runnable begin(int block, int[] version) {
        BlockVersions versions = at(block);
        versions.add(version);
        unflushed.set(block);
        volume.touch(block);
        changes++;
        return () -> {
            changes++;
            versions.answered(version);
            badBlocks.clear(block);
        };
    }

    /** Returns what to run when the flush is answered. */
    Runnable beginFlush() {
        int[] numbers = unflushed.stream().toArray();
        int[][] covered =
                Arrays.stream(numbers).mapToObj(n -> blocks[n].current()).toArray(int[][]::new);
        return () -> {
            for (int i = 0; i < numbers.length; i++) {
                blocks[numbers[i]].flushed(covered[i]);
                unflushed.set(numbers[i], blocks[numbers[i]].versions().size() > 1);
            }
        };
    }

    void madeDurable(int block) {
        blocks[block].flushed(blocks[block].current());
    }

    void share(ReplicaModel source) {
        powerCutUnseen = source.powerCutUnseen;
        for (int block = 0; block < Math.min(blocks.length, source.blocks.length); block++) {
            blocks[block] = source.blocks[block] == null ? null : new BlockVersions(source.blocks[block]);
        }
    }

    /** A block that begins with this stamp has gone bad somewhere on the machine's disk. */
    void rot(Stamps.Place place) {
        int block = place.sector() / Stamps.SECTORS_PER_BLOCK;
        if (place.volume() == volume.tag
                && blocks[block] != null
                && blocks[block].versions().stream().anyMatch(version -> version[0] == place.value())) {
            blocks[block].add(BlockVersions.all(BlockVersions.ROTTEN));
        }
    }

    boolean mayHave(int sector, int value) {
        BlockVersions versions = blocks[sector / Stamps.SECTORS_PER_BLOCK];
        return versions == null ? value == Stamps.ZEROS : versions.mayBe(sector % Stamps.SECTORS_PER_BLOCK, value);
    }

    /** Flushed or not. */
    int[] valuesOf(int sector) {
        BlockVersions held = Objects.requireNonNullElseGet(blocks[sector / SECTORS_PER_BLOCK], BlockVersions::new);
        return held.versions().stream()
                .mapToInt(version -> version[sector % SECTORS_PER_BLOCK])
                .toArray();
    }

    int[] content(int block) {
        return blocks[block] == null ? BlockVersions.all(Stamps.ZEROS) : blocks[block].current();
    }

    /** Nothing may rely on what it holds. */
    boolean lost() {
        return destroyed || earlier;
    }

    /** Returns what brings back all that describes its part of the disk now. */
    Runnable save() {
        BlockVersions[] savedBlocks = blocks.clone();
        List<Runnable> versions = Arrays.stream(blocks)
                .filter(Objects::nonNull)
                .map(BlockVersions::save)
                .toList();
        Map<Long, ReplicaModel> savedCopies = Map.copyOf(copies);
        BitSet savedBad = (BitSet) badBlocks.clone();
        BitSet savedUnflushed = (BitSet) unflushed.clone();
        boolean[] flags = {mustExist, deleted, saysLostCache, powerCutUnseen};
        long[] label = {labelEpoch, labelSizeBytes};
        return () -> {
            System.arraycopy(savedBlocks, 0, blocks, 0, blocks.length);
            versions.forEach(Runnable::run);
            copies.clear();
            copies.putAll(savedCopies);
            badBlocks.clear();
            badBlocks.or(savedBad);
            unflushed.clear();
            unflushed.or(savedUnflushed);
            mustExist = flags[0];
            deleted = flags[1];
            saysLostCache = flags[2];
            powerCutUnseen = flags[3];
            labelEpoch = label[0];
            labelSizeBytes = label[1];
            giveUpCache();
        };
    }

    /** What a failed disk still has is unknown until the pool opens again. */
    void diskFailed() {
        giveUpCache();
        powerCutUnseen = true;
    }

    void powerCut() {
        giveUpCache();
        powerCutUnseen = true;
        unflushed.stream().forEach(block -> blocks[block].powerCut());
    }

    /** From now on nobody can expect it to bring back an unflushed write. */
    void giveUpCache() {
        cacheLostStep = world.scheduler.steps();
    }

    boolean lostCacheSince(long step) {
        return cacheLostStep >= step;
    }

    /** Whether it has an excuse for lacking an acknowledged write. */
    boolean tainted() {
        return powerCutUnseen || saysLostCache;
    }

    /** Every block has been read since the pool opened. */
    void audited() {
        powerCutUnseen = false;
        volume.touchAll();
    }

    boolean mayBeBad(int block, long sinceStep) {
        return machine.diskFailedSince(sinceStep) || (blocks[block] != null && blocks[block].mayBeBad());
    }

    void foundBad(int block, long askedStep) {
        world.saw(Sight.BAD_BLOCK_FOUND);
        badBlocks.set(block);
        if (!mayBeBad(block, askedStep)) {
            throw storeFault("block %d is bad without a cause; it may be %s", block, at(block));
        }
    }

    /** The values are null for a hole. */
    void found(int block, int[] values, boolean unsure, boolean auditing) {
        if (values == null && blocks[block] == null) {
            return;
        }
        int[] found = values == null ? BlockVersions.all(Stamps.ZEROS) : values;
        BlockVersions versions = at(block);
        for (int sector = 0; sector < found.length; sector++) {
            if (unsure && found[sector] == Stamps.GARBAGE && versions.mayBe(sector, BlockVersions.ROTTEN)) {
                volume.acceptGarbage(block * Stamps.SECTORS_PER_BLOCK + sector);
            } else if (!versions.mayBe(sector, found[sector])) {
                throw storeFault("block %d is %s; it may be %s", block, Arrays.toString(found), versions);
            }
        }
        if (powerCutUnseen && !Arrays.equals(found, versions.versions().getLast())) {
            world.saw(versions.whole(found) ? Sight.UNFLUSHED_BLOCK_LOST : Sight.TORN_BLOCK);
        }
        if (versions.found(found, auditing)) {
            unflushed.set(block);
            volume.touch(block);
        }
    }

    @FormatMethod
    Invariant.Violation storeFault(String format, Object... arguments) {
        return (powerCutUnseen ? Invariant.STORE_KEEPS_FLUSHED_WRITES : Invariant.STORE_KEEPS_ANSWERED_WRITES)
                .violated("%s: %s", this, format.formatted(arguments));
    }

    private BlockVersions at(int block) {
        if (blocks[block] == null) {
            blocks[block] = new BlockVersions();
        }
        return blocks[block];
    }

    @Override
    public String toString() {
        return volume.name + "/" + (owner == null ? id.substring(0, 4) : "snapshot-" + serial) + "@" + machine.name;
    }
}

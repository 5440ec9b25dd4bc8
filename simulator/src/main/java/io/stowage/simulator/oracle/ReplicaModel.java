package io.stowage.simulator.oracle;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;

import com.google.errorprone.annotations.FormatMethod;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.World;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What one replica may hold under the store's contract. It follows each call to the store, and checks each read. */
public final class ReplicaModel {
    public final String id;
    public final Machine machine;
    public final VolumeModel volume;

    /** Zero for a replica. A shard's blocks are its rows, and its values are {@link Stamps#digests}. */
    public final int shard;

    /** Null where nothing was ever written. */
    final @Nullable BlockVersions[] blocks;

    /** Its copies of snapshots, by serial. */
    final Map<Long, ReplicaModel> copies = new TreeMap<>();

    /** Blocks that were found bad and not written since. They return no data, so their content is not checked. */
    public final BitSet badBlocks = new BitSet();

    private final World world;
    private final BitSet unflushed = new BitSet();
    private final int[] changesByBlock;
    private @Nullable ReplicaModel owner;
    private long serial;
    private boolean mustExist;
    private boolean deleted;
    private boolean destroyed;
    private boolean saysLostCache;
    private long labelEpoch;
    private long labelSizeBytes;
    private long generation;
    private boolean earlier;
    private long changes;
    private long cacheLostStep = -1;
    private boolean powerCutUnseen;

    ReplicaModel(World world, String id, Machine machine, VolumeModel volume, int shard) {
        this.shard = shard;
        this.world = world;
        this.id = id;
        this.machine = machine;
        this.volume = volume;
        this.blocks = new BlockVersions[volume.blocksMax()];
        this.changesByBlock = new int[blocks.length];
    }

    /** For a copy of a snapshot, the replica that it belongs to. Otherwise null. */
    @Nullable
    public ReplicaModel owner() {
        return owner;
    }

    /** For a copy of a snapshot, the snapshot's serial. */
    public long serial() {
        return serial;
    }

    public @Nullable ReplicaModel snapshotCopy(long serial) {
        return copies.get(serial);
    }

    void addSnapshotCopy(long snapshotSerial, ReplicaModel copy) {
        copy.owner = this;
        copy.serial = snapshotSerial;
        changes++;
        copies.put(snapshotSerial, copy);
    }

    /** Whether its creation was answered, and its deletion has not begun. */
    public boolean mustExist() {
        return mustExist;
    }

    void setMustExist(boolean mustExist) {
        this.mustExist = mustExist;
    }

    /** Whether the store has answered its deletion. */
    public boolean deleted() {
        return deleted;
    }

    public void markDeleted() {
        deleted = true;
    }

    /** Whether it went with its disk, which was replaced or put back to before the replica existed. */
    boolean destroyed() {
        return destroyed;
    }

    public void setDestroyed(boolean destroyed) {
        this.destroyed = destroyed;
    }

    void setSaysLostCache(boolean saysLostCache) {
        this.saysLostCache = saysLostCache;
    }

    long labelEpoch() {
        return labelEpoch;
    }

    long labelSizeBytes() {
        return labelSizeBytes;
    }

    void labelStored(long epoch, long sizeBytes) {
        labelEpoch = epoch;
        labelSizeBytes = sizeBytes;
    }

    /** The highest generation in any label that it has stored, even before its disk was put back. */
    public long generation() {
        return generation;
    }

    void generationSeen(long seen) {
        if (seen > generation) {
            generation = seen;
            if (earlier) {
                earlier = false;
                volume.touchAll();
            }
        }
    }

    /** Whether its disk was put back to an earlier generation, and it has not had a new generation since. */
    public boolean earlier() {
        return earlier;
    }

    /** Its disk was put back to a copy in which it had this generation. */
    public void putBackTo(long copiedGeneration) {
        destroyed = false;
        earlier = generation > copiedGeneration;
    }

    /** Counts the starts and the ends of all that changes it. */
    public long changes() {
        return changes;
    }

    /** How many changes to the block have begun. */
    int changesTo(int block) {
        return changesByBlock[block];
    }

    /** An unmap begins of a block that was never written, and so needs no version. */
    void beginUnmapOfHole(int block) {
        changesByBlock[block]++;
    }

    /** Adds a version, and returns what to run when the store has answered it. */
    public Runnable begin(int block, int[] version) {
        BlockVersions versions = at(block);
        versions.add(version);
        changesByBlock[block]++;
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
        int[][] covered = Arrays.stream(numbers).mapToObj(n -> at(n).current()).toArray(int[][]::new);
        return () -> {
            for (int i = 0; i < numbers.length; i++) {
                at(numbers[i]).flushed(covered[i]);
                unflushed.set(numbers[i], at(numbers[i]).versions().size() > 1);
            }
        };
    }

    void madeDurable(int block) {
        at(block).flushed(at(block).current());
    }

    void share(ReplicaModel source) {
        powerCutUnseen = source.powerCutUnseen;
        for (int block = 0; block < Math.min(blocks.length, source.blocks.length); block++) {
            BlockVersions versions = source.blocks[block];
            blocks[block] = versions == null ? null : new BlockVersions(versions);
        }
    }

    /** Each block may have the source's content from now on. Returns what to run when it durably has nothing else. */
    Runnable beginRevert(ReplicaModel source) {
        int[] used = IntStream.range(0, blocks.length)
                .filter(block -> blocks[block] != null || source.blocks[block] != null)
                .toArray();
        for (int block : used) {
            new BlockVersions(source.at(block)).versions().forEach(version -> begin(block, version));
        }
        return () -> {
            changes++;
            for (int block : used) {
                blocks[block] = new BlockVersions(source.at(block));
                badBlocks.set(block, source.badBlocks.get(block));
                volume.touch(block);
            }
        };
    }

    /** A block with this stamp has rotted somewhere on the machine's disk, and may belong to this replica. */
    public void rot(Stamps.Place place) {
        int block = place.sector() / Stamps.SECTORS_PER_BLOCK;
        if (shard == 0
                && place.volume() == volume.tag
                && block >= 0
                && block < blocks.length
                && blocks[block] != null
                && blocks[block].versions().stream().anyMatch(version -> version[0] == place.value())) {
            blocks[block].add(BlockVersions.all(BlockVersions.ROTTEN));
        }
    }

    /** The same for a shard, by the digest of the block's first sector. Says whether it may have such a block. */
    public boolean rot(int digest) {
        List<BlockVersions> hit = Arrays.stream(blocks)
                .filter(Objects::nonNull)
                .filter(held -> shard != 0
                        && digest != Stamps.ZEROS
                        && held.versions().stream().anyMatch(version -> version[0] == digest))
                .toList();
        hit.forEach(held -> held.add(BlockVersions.all(BlockVersions.ROTTEN)));
        return !hit.isEmpty();
    }

    boolean mayHave(int sector, int value) {
        BlockVersions versions = blocks[sector / Stamps.SECTORS_PER_BLOCK];
        return versions == null ? value == Stamps.ZEROS : versions.mayBe(sector % Stamps.SECTORS_PER_BLOCK, value);
    }

    /** Every value that the sector may have, flushed or not. */
    public int[] valuesOf(int sector) {
        BlockVersions held = Objects.requireNonNullElseGet(blocks[sector / SECTORS_PER_BLOCK], BlockVersions::new);
        return held.versions().stream()
                .mapToInt(version -> version[sector % SECTORS_PER_BLOCK])
                .toArray();
    }

    public int[] content(int block) {
        return blocks[block] == null ? BlockVersions.all(Stamps.ZEROS) : blocks[block].current();
    }

    /** Whether its data is gone or outdated, so that nothing may rely on it. */
    boolean lost() {
        return destroyed || earlier;
    }

    /** Returns a task that restores the present state, for when a copy of the disk is put back. */
    public Runnable save() {
        @Nullable BlockVersions[] savedBlocks = blocks.clone();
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
    public void diskFailed() {
        giveUpCache();
        powerCutUnseen = true;
    }

    public void powerCut() {
        giveUpCache();
        powerCutUnseen = true;
        unflushed.stream().forEach(block -> at(block).powerCut());
    }

    /** From now on, its unflushed writes may count as lost. */
    void giveUpCache() {
        cacheLostStep = world.scheduler.steps();
    }

    boolean lostCacheSince(long step) {
        return cacheLostStep >= step;
    }

    /** Whether a power cut may have taken acknowledged writes from it. */
    public boolean mayHaveLostCache() {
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
        world.cover(Coverage.BAD_BLOCK_FOUND);
        badBlocks.set(block);
        if (!mayBeBad(block, askedStep)) {
            throw storeFault("block %d is bad without a cause; it may be %s", block, at(block));
        }
    }

    /** Checks what a read found in a block, and learns from it. The values are null for a hole. */
    void found(int block, int @Nullable [] values, boolean unsure, boolean auditing) {
        if (values == null && blocks[block] == null) {
            return;
        }
        int[] found = values == null ? BlockVersions.all(Stamps.ZEROS) : values;
        BlockVersions versions = at(block);
        for (int sector = 0; sector < found.length; sector++) {
            if (unsure && found[sector] == Stamps.GARBAGE && versions.mayBe(sector, BlockVersions.ROTTEN)) {
                volume.acceptGarbage(block * Stamps.SECTORS_PER_BLOCK + sector);
            } else if (unsure
                    && shard != 0
                    && !versions.mayBe(sector, found[sector])
                    && versions.mayBe(sector, BlockVersions.ROTTEN)) {
                volume.acceptGarbageInRow(block, sector);
            } else if (!versions.mayBe(sector, found[sector])) {
                throw storeFault("block %d is %s; it may be %s", block, Arrays.toString(found), versions);
            }
        }
        if (powerCutUnseen && !Arrays.equals(found, versions.versions().getLast())) {
            world.cover(versions.whole(found) ? Coverage.UNFLUSHED_BLOCK_LOST : Coverage.TORN_BLOCK);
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
        BlockVersions versions = blocks[block];
        if (versions == null) {
            versions = new BlockVersions();
            blocks[block] = versions;
        }
        return versions;
    }

    @Override
    public String toString() {
        return volume.name + "/" + (owner == null ? id.substring(0, 4) : "snapshot-" + serial)
                + (shard == 0 ? "" : "/shard-" + shard) + "@" + machine.name;
    }
}

package io.stowage.simulator.oracle;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.replica.ReplicaHost;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.store.BlockState;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Passes each call to the real store, and keeps the replica's model in step. */
public final class CheckedReplica implements StoredReplica {
    public final ReplicaModel model;
    private final World world;
    private final StoredReplica real;
    private final StoreActivity activity;

    /** For each block, the number of reads in flight, or -1 while it is being changed. */
    private final int[] users;

    private boolean auditing;
    private boolean reverting;
    private long storedGeneration;

    CheckedReplica(World world, StoredReplica real, ReplicaModel model, StoreActivity activity) {
        this.world = world;
        this.real = real;
        this.model = model;
        this.activity = activity;
        this.users = new int[model.blocks.length];
    }

    /** Reads the whole replica into its model. */
    public void audit(Runnable next) {
        auditing = true;
        noteGeneration();
        model.badBlocks.clear();
        boolean[] complete = {true};
        long askedStep = world.scheduler.steps();
        Countdown reads = new Countdown(() -> {
            auditing = false;
            model.setSaysLostCache(real.lostCache());
            if (complete[0] && !model.machine.diskFailedSince(askedStep)) {
                model.audited();
            }
            next.run();
        });
        RoaringBitmap allocated = real.allocated();
        for (long offset = 0; offset < sizeBytes(); offset += GRANULE_BYTES) {
            int length = (int) Math.min(GRANULE_BYTES, sizeBytes() - offset);
            if (allocated.contains((int) (offset / GRANULE_BYTES))) {
                Runnable read = reads.step();
                inspectQuietly(offset, length, (status, data, states) -> {
                    complete[0] &= data != null;
                    ReferenceCountUtil.release(data);
                    read.run();
                });
            } else {
                blocksOf(offset, length).forEach(block -> model.found(block, null, false, true));
            }
        }
        if (parsedLabel().getRecord().getEpoch() < model.labelEpoch()) {
            throw model.storeFault("its label is older than epoch %d", model.labelEpoch());
        }
        reads.start();
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        long askedStep = world.scheduler.steps();
        enter(offset, length, 1);
        real.read(offset, length, (status, data) -> {
            leave(offset, length, 1);
            if (data != null) {
                observe(offset, data, Collections.nCopies(length / BLOCK_BYTES, BlockState.GOOD), askedStep);
            }
            done.done(status, data);
        });
    }

    @Override
    public void inspect(long offset, int length, InspectDone done) {
        reached(ProtocolEvent.COMPARING, "inspects " + offset / BLOCK_BYTES + "+" + length / BLOCK_BYTES);
        activity.inspectionBegan(length);
        inspectQuietly(offset, length, (status, data, states) -> {
            activity.inspectionEnded(length);
            done.done(status, data, states);
        });
    }

    private void inspectQuietly(long offset, int length, InspectDone done) {
        long askedStep = world.scheduler.steps();
        enter(offset, length, 1);
        real.inspect(offset, length, (status, data, states) -> {
            leave(offset, length, 1);
            if (data != null) {
                observe(offset, data, states, askedStep);
            }
            done.done(status, data, states);
        });
    }

    private void observe(long offset, ByteBuf data, List<BlockState> states, long askedStep) {
        int first = (int) (offset / BLOCK_BYTES);
        for (int i = 0; i < states.size(); i++) {
            switch (states.get(i)) {
                case BAD -> model.foundBad(first + i, askedStep);
                case HOLE -> model.found(first + i, null, false, auditing);
                case GOOD -> model.found(first + i, values(data, first, i), false, auditing);
                case UNSURE -> model.found(first + i, values(data, first, i), true, auditing);
            }
        }
    }

    private int[] values(ByteBuf data, int firstBlock, int index) {
        int sectors = Stamps.SECTORS_PER_BLOCK;
        return model.shard != 0
                ? Stamps.digests(data, index * BLOCK_BYTES)
                : Stamps.values(data, index * BLOCK_BYTES, model.volume.tag, (firstBlock + index) * sectors, sectors);
    }

    @Override
    public void write(long offset, ByteBuf data, Done done) {
        real.write(offset, data, writing(offset, data, false, done));
    }

    @Override
    public void writeDurably(long offset, ByteBuf data, Done done) {
        real.writeDurably(offset, data, writing(offset, data, true, done));
    }

    @Override
    public void write(long offset, ByteBuf data, CarriedChecksums checksums, boolean durable, Done done) {
        real.write(offset, data, checksums, durable, writing(offset, data, durable, done));
    }

    private Done writing(long offset, ByteBuf data, boolean durable, Done done) {
        int first = (int) (offset / BLOCK_BYTES);
        int length = data.readableBytes();
        reached(ProtocolEvent.WRITING, (durable ? "durably writes " : "writes ") + first + "+" + length / BLOCK_BYTES);
        Done next = durable ? onSuccess(() -> blocksOf(offset, length).forEach(model::madeDurable), done) : done;
        return change(offset, length, block -> values(data, first, block - first), next);
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        reached(ProtocolEvent.UNMAPPING, "unmaps " + offset / BLOCK_BYTES + "+" + length / BLOCK_BYTES);
        IntFunction<int @Nullable []> zeros =
                block -> model.blocks[block] == null ? null : BlockVersions.all(Stamps.ZEROS);
        real.unmap(offset, length, change(offset, length, zeros, done));
    }

    /** Poisoning a block that has a good copy counts as writing garbage. */
    @Override
    public void poison(long offset, int length, Done done) {
        reached(ProtocolEvent.WRITING, "poisons " + offset / BLOCK_BYTES + "+" + length / BLOCK_BYTES);
        IntFunction<int @Nullable []> poison = block -> BlockVersions.all(
                model.volume.snapshots.mayBeLostInAnyLayer(model, block) ? BlockVersions.POISONED : Stamps.GARBAGE);
        real.poison(offset, length, change(offset, length, poison, done));
    }

    /** Follows the pool's revert of this replica, which changes every block and the label. */
    Done revertingTo(ReplicaModel source, Done done) {
        reached(ProtocolEvent.REVERTING, "reverts to " + source);
        model.volume.snapshots.reverting(model);
        int length = (int) sizeBytes();
        enter(0, length, -1);
        reverting = true;
        Runnable reverted = model.beginRevert(source);
        return status -> {
            reverting = false;
            leave(0, length, -1);
            if (status == StoreStatus.OK) {
                reverted.run();
                noteLabel();
            } else if (status == StoreStatus.NO_SPACE && model.machine.disk().hostFreeBytes() == Long.MAX_VALUE) {
                // Only on a full host can the journal run out.
                throw Invariant.REVERTS_NEED_NO_ROOM.violated("%s has no room to revert", model);
            }
            done.done(status);
        };
    }

    private Done change(long offset, int length, IntFunction<int @Nullable []> versionOf, Done done) {
        enter(offset, length, -1);
        List<Runnable> answers = new ArrayList<>();
        blocksOf(offset, length).forEach(block -> {
            int[] version = versionOf.apply(block);
            if (version != null) {
                answers.add(model.begin(block, version));
            } else {
                model.beginUnmapOfHole(block);
            }
        });
        return status -> {
            leave(offset, length, -1);
            if (status == StoreStatus.OK) {
                answers.forEach(Runnable::run);
            } else if (status == StoreStatus.NO_SPACE) {
                world.cover(Coverage.NO_SPACE);
                world.log("%s has no space", model);
                // Any part of the write may have landed, and only reading it back tells which.
                Countdown inspections = new Countdown(() -> done.done(status));
                for (long at = offset; at < offset + length; at += GRANULE_BYTES) {
                    Runnable inspected = inspections.step();
                    inspectQuietly(at, (int) Math.min(GRANULE_BYTES, offset + length - at), (_, data, _) -> {
                        ReferenceCountUtil.release(data);
                        inspected.run();
                    });
                }
                inspections.start();
                return;
            }
            done.done(status);
        };
    }

    private void enter(long offset, int length, int use) {
        for (int block = (int) (offset / BLOCK_BYTES); block < (offset + length) / BLOCK_BYTES; block++) {
            if (users[block] < 0 || (use < 0 && users[block] > 0)) {
                throw Invariant.STORE_IS_USED_RIGHTLY.violated("%s: a change overlaps at block %d", model, block);
            }
            users[block] += use;
        }
    }

    private void leave(long offset, int length, int use) {
        for (int block = (int) (offset / BLOCK_BYTES); block < (offset + length) / BLOCK_BYTES; block++) {
            users[block] -= use;
        }
    }

    private static IntStream blocksOf(long offset, int length) {
        return IntStream.range((int) (offset / BLOCK_BYTES), (int) ((offset + length) / BLOCK_BYTES));
    }

    private static Done onSuccess(Runnable first, Done done) {
        return status -> {
            if (status == StoreStatus.OK) {
                first.run();
            }
            done.done(status);
        };
    }

    private void reached(ProtocolEvent event, String what) {
        world.log("%s %s", model, what);
        world.reached(event, model.machine.name);
    }

    @Override
    public void flush(Done done) {
        reached(ProtocolEvent.FLUSHING, "flushes");
        real.flush(onSuccess(model.beginFlush(), done));
    }

    @Override
    public void storeLabel(byte[] label, Done done) {
        reached(ProtocolEvent.LABEL_STORING, "stores a label");
        if (reverting) {
            throw Invariant.STORE_IS_USED_RIGHTLY.violated("%s: a label is stored during a revert", model);
        }
        activity.labelWriteBegan();
        real.storeLabel(label, onSuccess(this::noteLabel, status -> {
            activity.labelWriteEnded(status == StoreStatus.OK);
            done.done(status);
        }));
    }

    private ReplicaLabel parsedLabel() {
        return requireNonNull(ReplicaHost.labelOf(real));
    }

    private void noteGeneration() {
        model.generationSeen(parsedLabel().getGeneration());
    }

    private void noteLabel() {
        noteGeneration();
        if (parsedLabel().getGeneration() < storedGeneration) {
            throw Invariant.STORE_IS_USED_RIGHTLY.violated("%s: its label has an earlier generation again", model);
        }
        storedGeneration = parsedLabel().getGeneration();
        var record = parsedLabel().getRecord();
        model.labelStored(record.getEpoch(), record.getSizeBytes());
    }

    @Override
    public RoaringBitmap marks() {
        RoaringBitmap marks = real.marks();
        reached(ProtocolEvent.MARKS_READ, "has marks " + marks);
        return marks;
    }

    public boolean marked() {
        return !real.marks().isEmpty();
    }

    @Override
    public void addMarks(RoaringBitmap granules, Done done) {
        reached(ProtocolEvent.MARKS_INHERITED, "inherits marks");
        real.addMarks(granules, done);
    }

    @Override
    public void openMarkWindow() {
        reached(ProtocolEvent.MARK_WINDOW_OPENED, "opens a mark window");
        real.openMarkWindow();
    }

    @Override
    public void clearMarksBeforeWindow() {
        reached(ProtocolEvent.MARKS_CLEARED, "clears marks");
        world.cover(Coverage.MARKS_CLEARED);
        real.clearMarksBeforeWindow();
    }

    @Override
    public void clearLostCache(Done done) {
        reached(ProtocolEvent.POWER_CUT_FORGOTTEN, "clears its lost cache");
        Runnable cleared = () -> {
            model.setSaysLostCache(false);
            model.volume.touchAll();
        };
        real.clearLostCache(onSuccess(cleared, done));
    }

    @Override
    public void clearSumsUnsure(Done done) {
        reached(ProtocolEvent.POWER_CUT_FORGOTTEN, "clears its unsure sums");
        real.clearSumsUnsure(onSuccess(model.beginFlush(), done));
    }

    @Override
    public void grow(long sizeBytes, Done done) {
        reached(ProtocolEvent.LABEL_STORING, "grows to " + sizeBytes);
        real.grow(sizeBytes, done);
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        real.mapping(offset, done);
    }

    @Override
    public UUID id() {
        return real.id();
    }

    @Override
    public UUID volumeId() {
        return real.volumeId();
    }

    @Override
    public long mappedBytes() {
        return real.mappedBytes();
    }

    @Override
    public long sizeBytes() {
        return real.sizeBytes();
    }

    @Override
    public RoaringBitmap allocated() {
        return real.allocated();
    }

    @Override
    public RoaringBitmap differences(UUID otherId) {
        return real.differences(otherId);
    }

    @Override
    public void changedBlocks(@Nullable UUID otherId, long offset, long length, BlocksDone done) {
        reached(ProtocolEvent.COMPARING, "lists changes in " + offset / BLOCK_BYTES + "+" + length / BLOCK_BYTES);
        ChangedBlocksCheck check = new ChangedBlocksCheck(model, otherId, offset, length);
        real.changedBlocks(otherId, offset, length, (status, blocks) -> {
            if (status == StoreStatus.OK) {
                check.answered(blocks);
            }
            done.done(status, blocks);
        });
    }

    @Override
    public void bytesNotIn(UUID otherId, BytesDone done) {
        real.bytesNotIn(otherId, done);
    }

    @Override
    public void ownBytes(BytesDone done) {
        real.ownBytes(done);
    }

    @Override
    public long mapVersion() {
        return real.mapVersion();
    }

    @Override
    public byte[] label() {
        return real.label();
    }

    @Override
    public boolean lostCache() {
        return real.lostCache();
    }

    @Override
    public boolean sumsUnsure() {
        return real.sumsUnsure();
    }
}

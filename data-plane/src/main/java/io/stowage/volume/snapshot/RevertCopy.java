package io.stowage.volume.snapshot;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.io.ClientChange;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.Pace;
import io.stowage.volume.repair.RangeScanFactory;
import io.stowage.volume.repair.VolumeLayers;
import org.jspecify.annotations.Nullable;

/**
 * Empties a deleted volume, or reverts one with an in-sync replica whose agent has no instant revert. It uses ordinary
 * replicated changes wherever the content differs, so it can be repeated after any crash, and an absent replica catches
 * up by its marks.
 */
final class RevertCopy {
    private static final ByteBuf ZEROS =
            Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]).asReadOnly();

    interface Factory {
        /** Without a snapshot, the volume is emptied. */
        RevertCopy create(@Nullable Snapshot snapshot);
    }

    private final Scope scope;
    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final RangeLocks locks;
    private final VolumeLayers layers;
    private final VolumeLayout layout;
    private final RangeScanFactory scans;
    private final RequestQueue requests;
    private final SnapshotReads reads;
    private final @Nullable Snapshot snapshot;

    RevertCopy(
            IncarnationContext context,
            VolumeLayers layers,
            VolumeLayout layout,
            RangeScanFactory scans,
            RequestQueue requests,
            @Nullable Snapshot snapshot) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.locks = context.locks();
        this.layers = layers;
        this.layout = layout;
        this.scans = scans;
        this.requests = requests;
        this.reads = new SnapshotReads(requests);
        this.snapshot = snapshot;
    }

    void start(Runnable done) {
        layers.pin(layer());
        // Changes that an earlier incarnation's revert submitted may still be in the queue.
        locks.afterCurrentChanges(() -> listRanges(done));
    }

    private long layer() {
        return snapshot == null ? Request.HEAD : snapshot.getSerial();
    }

    private void listRanges(Runnable done) {
        layout.changedGranules(
                snapshot == null ? ChangeQuery.NO_BASE : layer(),
                granules -> scans.create(
                                Pace.Kind.REVERT,
                                granules,
                                volume.sizeBytes(),
                                snapshot == null ? this::emptyRange : this::revertRange,
                                () -> finish(done))
                        .start());
    }

    private void emptyRange(long start, long end, Runnable done) {
        int unit = layout.unmapUnitBytes();
        long from = start / unit * unit;
        long to = Math.min(Math.ceilDiv(end, unit) * unit, volume.sizeBytes());
        Countdown changes = new Countdown(done);
        change(Op.UNMAP, from, (int) (to - from), Unpooled.EMPTY_BUFFER, changes);
        changes.start();
    }

    private void revertRange(long start, long end, Runnable done) {
        Countdown changes = new Countdown(done);
        Snapshot goal = requireNonNull(snapshot);
        long snapshotEnd = Math.clamp(goal.getSizeBytes(), start, end);
        if (start < snapshotEnd) {
            copy(goal.getId(), start, (int) (snapshotEnd - start), changes);
        }
        if (snapshotEnd < end) {
            change(Op.UNMAP, snapshotEnd, (int) (end - snapshotEnd), Unpooled.EMPTY_BUFFER, changes);
        }
        changes.start();
    }

    /**
     * A range that cannot be read is halved until the lost blocks are found. Those become unreadable in the head too.
     */
    private void copy(String snapshotId, long offset, int length, Countdown changes) {
        Runnable read = changes.step();
        reads.read(snapshotId, offset, length, (outcome, data) -> {
            if (!scope.ended() && (data != null || outcome == SnapshotSource.Outcome.UNREADABLE)) {
                if (data != null) {
                    write(offset, data, changes);
                } else if (length == BLOCK_BYTES) {
                    change(Op.POISON, offset, length, Unpooled.EMPTY_BUFFER, changes);
                } else {
                    int half = length / BLOCK_BYTES / 2 * BLOCK_BYTES;
                    copy(snapshotId, offset, half, changes);
                    copy(snapshotId, offset + half, length - half, changes);
                }
                read.run();
            }
            if (data != null) {
                data.release();
            }
        });
    }

    /** Blocks of zeros are unmapped, so that the volume stays thin. */
    private void write(long offset, ByteBuf data, Countdown changes) {
        for (int first = 0; first < data.readableBytes(); ) {
            boolean zeros = isZeros(data, first);
            int next = first + BLOCK_BYTES;
            while (next < data.readableBytes() && isZeros(data, next) == zeros) {
                next += BLOCK_BYTES;
            }
            ByteBuf run = zeros ? Unpooled.EMPTY_BUFFER : data.retainedSlice(data.readerIndex() + first, next - first);
            change(zeros ? Op.UNMAP : Op.WRITE, offset + first, next - first, run, changes);
            first = next;
        }
    }

    private static boolean isZeros(ByteBuf data, int at) {
        return ZEROS.equals(data.slice(data.readerIndex() + at, BLOCK_BYTES));
    }

    private void change(Op op, long offset, int length, ByteBuf data, Countdown changes) {
        Runnable changed = changes.step();
        requests.submit(new ClientChange(requests, op, offset, length, data, outcome -> scope.run(changed)));
    }

    private void finish(Runnable done) {
        replicas.sendToAll(Op.FLUSH, () -> {
            layers.unpin(layer());
            done.run();
        });
    }
}

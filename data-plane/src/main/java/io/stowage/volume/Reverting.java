package io.stowage.volume;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.Revert;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes the volume's content that of a snapshot, or empty. It uses ordinary replicated writes wherever the two differ,
 * so it can be repeated after any crash, and an absent replica catches up by its marks.
 */
final class Reverting {
    private static final ByteBuf ZEROS =
            Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]).asReadOnly();

    final Revert revert;
    private final Incarnation incarnation;
    private final @Nullable Snapshot snapshot;
    private boolean finished;

    private Reverting(Incarnation incarnation, Revert revert, @Nullable Snapshot snapshot) {
        this.incarnation = incarnation;
        this.revert = revert;
        this.snapshot = snapshot;
    }

    /** Null if the snapshot is not there. */
    static @Nullable Reverting start(Incarnation incarnation, Revert revert) {
        Snapshot snapshot = incarnation.snapshots.live(revert.getSnapshotId());
        if (snapshot == null && !revert.getSnapshotId().isEmpty()) {
            return null;
        }
        Reverting reverting = new Reverting(incarnation, revert, snapshot);
        incarnation.snapshots.pin(reverting.layer());
        // Changes that an earlier incarnation began are still in the queue.
        incarnation.locks.afterCurrentChanges(reverting::survey);
        return reverting;
    }

    boolean finished() {
        return finished;
    }

    private long layer() {
        return snapshot == null ? Request.HEAD : snapshot.getSerial();
    }

    private void survey() {
        Link source = incarnation.replicas.reader();
        if (source == null) {
            return;
        }
        long sizeBytes = incarnation.target.sizeBytes();
        RoaringBitmap granules = new RoaringBitmap();
        Walk walk = new Walk(incarnation, Pace.Kind.REVERT, granules, sizeBytes, this::revertRange, this::finish);
        Runnable fetched = () -> {
            if (source.up()) {
                walk.start();
            } else {
                survey();
            }
        };
        if (snapshot == null) {
            new Granules(source, sizeBytes).allocated(Request.HEAD, granules, fetched);
        } else {
            new Granules(source, sizeBytes).changed(Request.HEAD, layer(), granules, fetched);
        }
    }

    private void revertRange(long start, long end, Runnable done) {
        Countdown changes = new Countdown(done);
        long snapshotEnd = Math.clamp(snapshot == null ? 0 : snapshot.getSizeBytes(), start, end);
        if (snapshot != null && start < snapshotEnd) {
            copy(snapshot.getId(), start, (int) (snapshotEnd - start), changes);
        }
        if (snapshotEnd < end) {
            change(Op.UNMAP, snapshotEnd, (int) (end - snapshotEnd), Unpooled.EMPTY_BUFFER, changes);
        }
        changes.start();
    }

    private void copy(String snapshotId, long offset, int length, Countdown changes) {
        Runnable read = changes.step();
        incarnation.target.snapshots().read(snapshotId, offset, length, (outcome, data) -> {
            if (!incarnation.scope.ended() && (data != null || outcome == SnapshotSource.Outcome.UNREADABLE)) {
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
        incarnation.target.submit(
                new ChangeRequest(op, offset, length, data, outcome -> incarnation.scope.run(changed)));
    }

    private void finish() {
        incarnation.replicas.sendToAll(Op.FLUSH, () -> {
            finished = true;
            incarnation.snapshots.unpin(layer());
            incarnation.poke();
        });
    }
}

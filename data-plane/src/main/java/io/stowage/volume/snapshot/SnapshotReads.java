package io.stowage.volume.snapshot;

import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.store.StoredReplica.ReadDone;
import io.stowage.store.tree.Attempt;
import io.stowage.volume.io.ClientRequest;
import io.stowage.volume.io.IoPath;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.repair.VolumeLayers;
import org.jspecify.annotations.Nullable;

/** Turns reads of snapshots into a target's requests. */
public final class SnapshotReads implements SnapshotSource {
    private final RequestQueue queue;

    public SnapshotReads(RequestQueue queue) {
        this.queue = queue;
    }

    @Override
    public void read(String snapshotId, long offset, int length, ReadDone done) {
        if (offset < 0
                || length <= 0
                || length > BlockDevice.TRANSFER_BYTES_MAX
                || (offset | length) % BlockDevice.BLOCK_BYTES != 0) {
            throw new IllegalArgumentException("not a range of whole blocks: " + offset + "+" + length);
        }
        queue.submit(new Read(queue, snapshotId, offset, length, done));
    }

    @Override
    public void changes(String snapshotId, @Nullable String baseId, ByteRange within, ChangesDone done) {
        if (within.start() < 0
                || within.length() <= 0
                || (within.start() | within.end()) % BlockDevice.BLOCK_BYTES != 0) {
            throw new IllegalArgumentException("not a range of whole blocks: " + within);
        }
        queue.submit(new Changes(queue, snapshotId, baseId, within, done));
    }

    /** It takes the range's lock, since a repair may be writing to the snapshot. */
    private static final class Read extends ClientRequest {
        private final String snapshotId;
        private final long offset;
        private final int length;
        private final ReadDone done;

        Read(RequestQueue queue, String snapshotId, long offset, int length, ReadDone done) {
            super(queue);
            this.snapshotId = snapshotId;
            this.offset = offset;
            this.length = length;
            this.done = done;
        }

        @Override
        protected void start(IoPath path) {
            path.locks().claim(new Reading(path));
        }

        @Override
        protected void abandon(BlockDevice.Outcome outcome) {
            done.done(Outcome.DETACHED, null);
        }

        private final class Reading extends Attempt {
            Reading(IoPath path) {
                super(path, offset, length, false);
            }

            @Override
            protected void granted() {
                Snapshot snapshot = path.layers().liveSnapshot(snapshotId);
                if (snapshot == null || end > snapshot.getSizeBytes()) {
                    path.scope().execute(() -> {
                        finish();
                        done.done(Outcome.NO_SNAPSHOT, null);
                    });
                    return;
                }
                path.layers().pin(snapshot.getSerial());
                path.layout().read(snapshot.getSerial(), offset, length, data -> {
                    path.layers().unpin(snapshot.getSerial());
                    finish();
                    done.done(data == null ? Outcome.UNREADABLE : Outcome.OK, data == null ? null : data.retain());
                });
            }
        }
    }

    private static final class Changes extends ClientRequest {
        private final String snapshotId;
        private final @Nullable String baseId;
        private final ByteRange within;
        private final ChangesDone done;

        Changes(RequestQueue queue, String snapshotId, @Nullable String baseId, ByteRange within, ChangesDone done) {
            super(queue);
            this.snapshotId = snapshotId;
            this.baseId = baseId;
            this.within = within;
            this.done = done;
        }

        @Override
        protected void start(IoPath path) {
            VolumeLayers layers = path.layers();
            Snapshot snapshot = layers.liveSnapshot(snapshotId);
            Snapshot base = baseId == null ? null : layers.liveSnapshot(baseId);

            if (snapshot == null || within.end() > snapshot.getSizeBytes() || (base == null && baseId != null)) {
                answerSoon(path, () -> done.done(Outcome.NO_SNAPSHOT, null));
            } else {
                long baseSerial = base == null ? Request.HEAD : base.getSerial();
                layers.pin(snapshot.getSerial());
                layers.pin(baseSerial);
                path.layout()
                        .changes(
                                snapshot.getSerial(),
                                base == null ? ChangeQuery.NO_BASE : baseSerial,
                                within,
                                changes -> {
                                    layers.unpin(snapshot.getSerial());
                                    layers.unpin(baseSerial);
                                    answerSoon(path, () -> done.done(Outcome.OK, changes));
                                });
            }
        }

        /** A request is never answered inside the call that submitted it. */
        private void answerSoon(IoPath path, Runnable answer) {
            path.scope().execute(() -> {
                queue.remove(this);
                answer.run();
            });
        }

        @Override
        protected void abandon(BlockDevice.Outcome outcome) {
            done.done(Outcome.DETACHED, null);
        }
    }
}

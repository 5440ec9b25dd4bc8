package io.stowage.volume.snapshot;

import io.stowage.block.BlockDevice;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Request;
import io.stowage.volume.io.ClientRequest;
import io.stowage.volume.io.IoPath;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.repair.VolumeLayers;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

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
    public void changes(String snapshotId, @Nullable String baseId, ChangesDone done) {
        queue.submit(new Changes(queue, snapshotId, baseId, null, done));
    }

    @Override
    public void allocatedAmong(String snapshotId, RoaringBitmap granules, ChangesDone done) {
        queue.submit(new Changes(queue, snapshotId, null, granules, done));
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
                path.reader().read(snapshot.getSerial(), offset, length, data -> {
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
        private final @Nullable RoaringBitmap among;
        private final ChangesDone done;

        Changes(
                RequestQueue queue,
                String snapshotId,
                @Nullable String baseId,
                @Nullable RoaringBitmap among,
                ChangesDone done) {
            super(queue);
            this.snapshotId = snapshotId;
            this.baseId = baseId;
            this.among = among;
            this.done = done;
        }

        @Override
        protected void start(IoPath path) {
            VolumeLayers layers = path.layers();
            Snapshot snapshot = layers.liveSnapshot(snapshotId);
            Snapshot base = baseId == null ? null : layers.liveSnapshot(baseId);
            Link source = path.replicas().reader();
            RoaringBitmap granules = new RoaringBitmap();
            if (snapshot == null || (base == null && baseId != null)) {
                answerSoon(path, () -> done.done(Outcome.NO_SNAPSHOT, granules));
            } else if (source != null) {
                long baseSerial = base == null ? Request.HEAD : base.getSerial();
                layers.pin(snapshot.getSerial());
                layers.pin(baseSerial);
                Runnable fetched = () -> {
                    layers.unpin(snapshot.getSerial());
                    layers.unpin(baseSerial);
                    if (source.up()) {
                        answerSoon(path, () -> done.done(Outcome.OK, granules));
                    } else {
                        start(path);
                    }
                };
                ReplicaGranules ofSource = new ReplicaGranules(source, snapshot.getSizeBytes());
                if (base == null) {
                    RoaringBitmap asked = among == null ? ofSource.all() : among;
                    ofSource.allocatedAmong(snapshot.getSerial(), asked, granules, fetched);
                } else {
                    ofSource.changed(snapshot.getSerial(), baseSerial, granules, fetched);
                }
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
            done.done(Outcome.DETACHED, new RoaringBitmap());
        }
    }
}

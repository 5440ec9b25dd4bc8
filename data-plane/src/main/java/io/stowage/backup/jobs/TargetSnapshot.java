package io.stowage.backup.jobs;

import io.stowage.backup.SnapshotContent;
import io.stowage.loop.Loop;
import io.stowage.store.StoredReplica;
import io.stowage.volume.snapshot.SnapshotSource;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/** A snapshot, read through its volume's target. */
record TargetSnapshot(Loop loop, SnapshotSource source, String snapshotId) implements SnapshotContent {
    @Override
    public int granuleBytes() {
        return StoredReplica.GRANULE_BYTES;
    }

    @Override
    public byte[] read(long offset, int length) throws IOException {
        return LoopCalls.await(
                loop,
                answer -> source.read(snapshotId, offset, length, (outcome, data) -> {
                    if (data != null) {
                        answer.complete(LoopCalls.bytesOf(data));
                    } else if (outcome == SnapshotSource.Outcome.UNREADABLE) {
                        answer.completeExceptionally(new IOException(
                                "no replica has a good copy of the snapshot's " + length + " bytes at " + offset));
                    } else {
                        answer.completeExceptionally(
                                outcome == SnapshotSource.Outcome.DETACHED ? LoopCalls.detached() : gone());
                    }
                }));
    }

    @Override
    public RoaringBitmap allocated() throws IOException {
        return list(done -> source.changes(snapshotId, null, done)).orElseThrow(TargetSnapshot::gone);
    }

    @Override
    public RoaringBitmap allocatedAmong(RoaringBitmap granules) throws IOException {
        return list(done -> source.allocatedAmong(snapshotId, granules, done)).orElseThrow(TargetSnapshot::gone);
    }

    @Override
    public Optional<RoaringBitmap> changedSince(String baseId) throws IOException {
        return list(done -> source.changes(snapshotId, baseId, done));
    }

    private Optional<RoaringBitmap> list(Consumer<SnapshotSource.ChangesDone> request) throws IOException {
        return LoopCalls.await(
                loop,
                answer -> request.accept((outcome, granules) -> {
                    switch (outcome) {
                        case OK -> answer.complete(Optional.of(granules));
                        case NO_SNAPSHOT -> answer.complete(Optional.empty());
                        case UNREADABLE, DETACHED -> answer.completeExceptionally(LoopCalls.detached());
                    }
                }));
    }

    private static IOException gone() {
        return new IOException("the target does not have the snapshot");
    }
}

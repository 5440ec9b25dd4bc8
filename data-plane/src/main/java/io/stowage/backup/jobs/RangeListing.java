package io.stowage.backup.jobs;

import io.stowage.backup.SnapshotContent;
import io.stowage.backup.format.Layout;
import io.stowage.protocol.v1.RangeJob;
import io.stowage.protocol.v1.RangeList;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.volume.RunningTarget;
import java.io.IOException;
import java.time.Duration;

/** Answers one part of a query for a snapshot's ranges. */
final class RangeListing {
    /** A replica's list adds at most as many again. */
    private static final int RANGES_ENOUGH = 16_384;

    private static final Duration TIME_ENOUGH = Duration.ofSeconds(5);

    private RangeListing() {}

    static RangeList list(RunningTarget target, RangeJob job) throws IOException {
        SnapshotContent snapshot =
                new TargetSnapshot(new LoopCalls(target.loop()), target.snapshots(), job.getSnapshotId());
        String baseId = job.getBaseSnapshotId().isEmpty() ? null : job.getBaseSnapshotId();
        RangeList.Builder list =
                RangeList.newBuilder().setReached(job.getOffset() - job.getOffset() % Layout.BLOCK_BYTES);
        long startNanos = System.nanoTime();
        long lastEnd = 0;
        while (list.getReached() < job.getSizeBytes()
                && list.getBlocksCount() / 2 < RANGES_ENOUGH
                && System.nanoTime() - startNanos < TIME_ENOUGH.toNanos()) {
            ChangeList part = snapshot.changes(baseId, new ByteRange(list.getReached(), job.getSizeBytes()))
                    .orElseThrow(TargetSnapshot::gone);
            for (ByteRange range : part.ranges()) {
                list.addBlocks((range.start() - lastEnd) / Layout.BLOCK_BYTES)
                        .addBlocks(range.length() / Layout.BLOCK_BYTES);
                lastEnd = range.end();
            }
            list.setReached(part.reached());
        }
        return list.build();
    }
}

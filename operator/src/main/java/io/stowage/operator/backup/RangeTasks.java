package io.stowage.operator.backup;

import com.google.common.base.Joiner;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQuerySpec;
import io.stowage.crds.RangeQueryStatus;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RangeJob;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import java.util.Optional;

/** Gives agents the jobs of range queries, and records their answers. */
record RangeTasks(ResourceStore store) {
    CopyJob fetch(CopyTask task, BlockVolume volume) {
        RangeQuery query = queryOf(task);
        if (query.answered()) {
            return CopyJob.getDefaultInstance();
        }
        RangeQuerySpec spec = query.getSpec();
        Optional<BlockSnapshotStatus> snapshot = snapshotOf(volume, spec.snapshot());
        Optional<BlockSnapshotStatus> base =
                spec.base().isEmpty() ? Optional.of(BlockSnapshotStatus.NONE) : snapshotOf(volume, spec.base());
        if (snapshot.isEmpty() || base.isEmpty()) {
            answer(
                    query,
                    0,
                    "",
                    (snapshot.isEmpty() ? spec.snapshot() : spec.base()) + " is not a ready snapshot of volume "
                            + volume.name());
            return CopyJob.getDefaultInstance();
        }
        return CopyJob.newBuilder()
                .setListRanges(RangeJob.newBuilder()
                        .setSnapshotId(snapshot.get().snapshotId())
                        .setBaseSnapshotId(base.get().snapshotId())
                        .setOffset(spec.offset())
                        .setSizeBytes(snapshot.get().sizeBytes()))
                .build();
    }

    void record(CopyReport report) {
        RangeQuery query = queryOf(report.getTask());
        switch (report.getNewsCase()) {
            case RANGES ->
                answer(
                        query,
                        report.getRanges().getReached(),
                        Joiner.on(' ').join(report.getRanges().getBlocksList()),
                        "");
            case PROBLEM -> answer(query, 0, "", CopyTexts.shortened(report.getProblem()));
            case BEGIN, PROGRESS_BYTES, RESULT, NEWS_NOT_SET ->
                throw new IllegalArgumentException("that is no list of ranges");
        }
    }

    private void answer(RangeQuery query, long reached, String blocks, String problem) {
        store.resources(ResourceKind.RANGE_QUERY)
                .updateStatus(query.with(
                        query.getSpec(),
                        new RangeQueryStatus(query.getMetadata().getGeneration(), reached, blocks, problem)));
    }

    private Optional<BlockSnapshotStatus> snapshotOf(BlockVolume volume, String name) {
        return Optional.of(name)
                .filter(Names::validForVolume)
                .flatMap(store.snapshots()::get)
                .filter(BlockSnapshot::ready)
                .map(BlockSnapshot::status)
                .filter(status -> status.volumeId().equals(volume.volumeId()));
    }

    private RangeQuery queryOf(CopyTask task) {
        return Optional.of(task.getTask()
                        .substring(RangePlanner.LANE.length(), task.getTask().indexOf('/')))
                .filter(Names::validForResource)
                .flatMap(store.resources(ResourceKind.RANGE_QUERY)::get)
                .filter(query -> RangePlanner.task(query).equals(task.getTask()))
                .orElseThrow(() -> new StaleTask("the query has changed"));
    }
}

package io.stowage.volume.repair;

import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import java.util.function.IntConsumer;

/** What a target's rebuilds, scrubs and repairs have done, for the metrics. */
public final class RepairCounters {
    private final IntConsumer copiedForRebuild;
    private long rebuiltBytes;
    private long scrubbedBytes;
    private long foldedBytes;
    private long repairedBlocks;
    private long unrecoverableBlocks;

    RepairCounters(IntConsumer copiedForRebuild) {
        this.copiedForRebuild = copiedForRebuild;
    }

    public void addRebuilt(int bytes) {
        rebuiltBytes += bytes;
        copiedForRebuild.accept(bytes);
    }

    void addScrubbed(long bytes) {
        scrubbedBytes += bytes;
    }

    public void addFolded(long bytes) {
        foldedBytes += bytes;
    }

    public long foldedBytes() {
        return foldedBytes;
    }

    public void add(RepairResult result) {
        repairedBlocks += result.repairedBlocks();
        unrecoverableBlocks += result.unrecoverableBlocks();
    }

    void report(Readings readings, String volume) {
        readings.add(Metric.VOLUME_REBUILD_BYTES_TOTAL, (double) rebuiltBytes, volume);
        readings.add(Metric.VOLUME_SCRUB_BYTES_TOTAL, (double) scrubbedBytes, volume);
        readings.add(Metric.VOLUME_REPAIRED_BLOCKS_TOTAL, (double) repairedBlocks, volume);
        readings.add(Metric.VOLUME_UNRECOVERABLE_BLOCKS_TOTAL, (double) unrecoverableBlocks, volume);
    }
}

package io.stowage.volume.repair;

import io.stowage.loop.Loop;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.volume.link.Link;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** What a target remembers of its repairs from one incarnation to the next, and reports. */
public final class RepairHistory {
    private static final int PERCENT_STEP = 10;

    private final RejoinBackoff backoff;
    private final RebuildFailures failures;
    private final RepairCounters counters;
    private final Runnable reportChanged;
    /** The share that each running rebuild has done, by replica id. */
    private final Map<String, Double> rebuilds = new TreeMap<>();

    private @Nullable Double reconciledShare;
    private @Nullable ScrubResult lastScrub;

    public RepairHistory(Loop loop, List<Peer> peers, IntConsumer copiedForRebuild, Runnable reportChanged) {
        this.backoff = new RejoinBackoff(loop);
        this.failures = new RebuildFailures(loop, peers);
        this.counters = new RepairCounters(copiedForRebuild);
        this.reportChanged = reportChanged;
    }

    /** Takes in the peers of a later assignment. */
    public void follow(List<Peer> peers) {
        backoff.keepOnly(peers.stream().map(Peer::getReplicaId).toList());
        failures.follow(peers);
    }

    public void linkFailed(Link link) {
        backoff.failed(link);
    }

    /** Neither a rebuild nor a sweep outlives its incarnation. */
    public void incarnationEnded() {
        rebuilds.clear();
        reconciledShare = null;
    }

    void sweepReached(double share) {
        reconciledShare = share;
        reportChanged.run();
    }

    void sweepEnded() {
        if (reconciledShare != null) {
            reconciledShare = null;
            reportChanged.run();
        }
    }

    void rebuildReached(String replicaId, double share) {
        failures.rebuildReached(replicaId, share);
        rebuilds.put(replicaId, share);
        reportChanged.run();
    }

    void rebuildEnded(String replicaId) {
        rebuilds.remove(replicaId);
        reportChanged.run();
    }

    boolean hasScrubbed(String request) {
        return lastScrub != null && lastScrub.getRequest().equals(request);
    }

    void scrubEnded(ScrubResult result) {
        lastScrub = result;
        reportChanged.run();
    }

    RejoinBackoff backoff() {
        return backoff;
    }

    RebuildFailures failures() {
        return failures;
    }

    public RepairCounters counters() {
        return counters;
    }

    /** Progress is rounded down, since each changed report is a write to the control plane. */
    public void report(TargetReport.Builder report) {
        report.putAllSetbacks(failures.byReplicaId());
        rebuilds.forEach((replicaId, share) ->
                report.addRebuilds(Rebuild.newBuilder().setReplicaId(replicaId).setPercent(roundedPercent(share))));
        if (reconciledShare != null) {
            report.setReconcilePercent(roundedPercent(reconciledShare));
        }
        if (lastScrub != null) {
            report.setScrub(lastScrub);
        }
    }

    private static int roundedPercent(double share) {
        int percent = (int) (100 * share);
        return percent - percent % PERCENT_STEP;
    }

    public void report(Readings readings, String volume) {
        counters.report(readings, volume);
        rebuilds.values().stream()
                .min(Double::compare)
                .ifPresent(share -> readings.add(Metric.VOLUME_REBUILD_PROGRESS_RATIO, share, volume));
    }
}

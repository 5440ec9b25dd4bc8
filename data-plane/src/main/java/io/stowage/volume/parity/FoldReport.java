package io.stowage.volume.parity;

import io.stowage.loop.Scope;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.RepairCounters;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a target says of its fold. Each changed report is a write to the control plane, so the figure is a rough one. */
final class FoldReport {
    private static final Logger LOG = LoggerFactory.getLogger(FoldReport.class);
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final Scope scope;
    private final VolumeView volume;
    private final HotMap map;
    private final RepairCounters counters;
    private final Runnable reportChanged;

    /** Negative until it is counted. */
    private long reportedBytes = -1;

    private String problem = "";
    private boolean scheduled;

    FoldReport(IncarnationContext context, HotMap map, RepairCounters counters, Runnable reportChanged) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.map = map;
        this.counters = counters;
        this.reportChanged = reportChanged;
    }

    /** Whether anything is left is told at once, since a detached volume keeps its target for that. */
    void follow() {
        if (Long.signum(map.unfoldedBytes()) != Long.signum(reportedBytes)) {
            publish();
        } else if (!scheduled && isOff()) {
            scheduled = true;
            scope.schedule(INTERVAL, () -> {
                scheduled = false;
                if (isOff()) {
                    publish();
                }
            });
        }
    }

    private boolean isOff() {
        return Math.abs(map.unfoldedBytes() - reportedBytes) > reportedBytes / 8;
    }

    private void publish() {
        reportedBytes = map.unfoldedBytes();
        problem = reportedBytes == 0 ? "" : problem;
        reportChanged.run();
    }

    /** Empty if there is none. */
    void setProblem(String text) {
        if (!text.equals(problem)) {
            if (!text.isEmpty()) {
                LOG.warn("{}: nothing can be folded: {}", volume.name(), text);
            }
            problem = text;
            reportChanged.run();
        }
    }

    void addTo(TargetReport.Builder report) {
        if (reportedBytes >= 0) {
            report.setUnfoldedBytes(reportedBytes).setFoldProblem(problem);
        }
    }

    void addTo(Readings readings) {
        if (map.counted()) {
            readings.add(Metric.VOLUME_UNFOLDED_BYTES, (double) map.unfoldedBytes(), volume.name());
        }
        readings.add(Metric.VOLUME_FOLDED_BYTES_TOTAL, (double) counters.foldedBytes(), volume.name());
        readings.add(Metric.VOLUME_FOLD_STALLED, !problem.isEmpty(), volume.name());
    }
}

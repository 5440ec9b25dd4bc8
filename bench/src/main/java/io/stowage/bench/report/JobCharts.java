package io.stowage.bench.report;

import io.stowage.bench.JobFigures;
import io.stowage.bench.Run;
import io.stowage.bench.report.Charts.Bar;
import io.stowage.bench.report.Charts.Line;
import java.util.ArrayList;
import java.util.List;

/** The charts of a job's report. */
final class JobCharts {
    private final JobReport report;
    private final List<Bar> speeds = new ArrayList<>();
    private final List<Bar> shares = new ArrayList<>();
    private final List<Bar> latencies = new ArrayList<>();
    private final List<Bar> cpu = new ArrayList<>();
    private final List<Line> timelines = new ArrayList<>();

    JobCharts(JobReport report) {
        this.report = report;
        for (int index = 0; index < report.runs().size(); index++) {
            plot(report.runs().get(index), Charts.colour(index));
        }
        report.publishedOnOtherHardware().forEach(this::plot);
    }

    private void plot(Run<JobFigures> run, String colour) {
        JobFigures figures = run.figures();
        if (figures == null) {
            return;
        }
        if (figures.readMbPerSecond() > 0) {
            speeds.add(new Bar(run.name() + ", read", figures.readMbPerSecond(), colour));
        }
        if (figures.writeMbPerSecond() > 0) {
            speeds.add(new Bar(run.name() + ", write", figures.writeMbPerSecond(), colour));
        }
        if (run.shareOfOneReplica() != null) {
            shares.add(new Bar(run.name(), run.shareOfOneReplica(), colour));
        }
        latencies.add(new Bar(run.name() + ", median", figures.latencyMicros().p50(), colour));
        latencies.add(new Bar(run.name() + ", 99%", figures.latencyMicros().p99(), colour));
        latencies.add(new Bar(run.name() + ", 99.9%", figures.latencyMicros().p999(), colour));
        if (figures.serverCpuMicrosPerIo() != null) {
            cpu.add(new Bar(run.name(), figures.serverCpuMicrosPerIo(), colour));
        }
        timelines.add(new Line(run.name(), figures.iopsBySecond(), colour));
    }

    private void plot(PublishedSpeeds published) {
        for (int replicas = 1; replicas <= published.mbPerSecond().size(); replicas++) {
            String label = published.name() + "*, " + Run.nameFor(replicas);
            speeds.add(new Bar(label, published.mbPerSecond().get(replicas - 1), "published"));
            shares.add(new Bar(label, published.share(replicas), "published"));
        }
    }

    String svg() {
        String marked = report.publishedOnOtherHardware().isEmpty() ? "" : " (* from other hardware)";
        return Charts.bars("Throughput, MB/s" + marked, speeds, JobTable::number)
                + Charts.bars("Share of one replica's speed" + marked, shares, JobTable::percent)
                + Charts.bars("Latency, µs (less is better)", latencies, JobTable::number)
                + Charts.lines("IOPS, second by second", timelines)
                + Charts.bars("Servers' CPU per I/O, µs (less is better)", cpu, JobTable::number);
    }
}

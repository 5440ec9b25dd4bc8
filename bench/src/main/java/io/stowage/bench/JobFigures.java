package io.stowage.bench;

import java.time.Duration;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * What one run measured. A megabyte is 1,000,000 bytes.
 *
 * @param latencyMicros of reads and writes together
 * @param serverCpuMicrosPerIo null if the servers' CPU time cannot be read
 * @param iopsBySecond empty for fio, which does not report it
 */
public record JobFigures(
        double readMbPerSecond,
        double writeMbPerSecond,
        long iops,
        Latency latencyMicros,
        @Nullable Double serverCpuMicrosPerIo,
        List<Long> iopsBySecond)
        implements Run.Measured {

    public record Latency(double p50, double p99, double p999, double max) {
        /** A histogram of nanoseconds, precise to three digits. */
        public static Histogram histogram() {
            return new Histogram(100, Duration.ofDays(1).toNanos(), 3);
        }

        public static Latency of(Histogram nanos) {
            return new Latency(
                    rounded(nanos.getValueAtPercentile(50) / 1e3),
                    rounded(nanos.getValueAtPercentile(99) / 1e3),
                    rounded(nanos.getValueAtPercentile(99.9) / 1e3),
                    rounded(nanos.getMaxValue() / 1e3));
        }
    }

    public JobFigures {
        readMbPerSecond = rounded(readMbPerSecond);
        writeMbPerSecond = rounded(writeMbPerSecond);
        serverCpuMicrosPerIo = serverCpuMicrosPerIo == null ? null : rounded(serverCpuMicrosPerIo);
    }

    @Override
    public double speed() {
        return iops;
    }

    static double rounded(double value) {
        return Math.round(value * 1000) / 1000.0;
    }
}

package io.stowage.bench.load;

import io.stowage.bench.Job;
import io.stowage.bench.JobFigures;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Issues a job's requests for a number of seconds, and counts them. As in fio, the run lasts until the last answer. */
final class TimedLoad implements Load {
    private static final long SECOND_NANOS = 1_000_000_000;

    private final Job job;
    private final IntConsumer onSecond;
    private final long[] iosBySecond;
    private final Histogram latency = JobFigures.Latency.histogram();
    private final SplittableRandom random = new SplittableRandom();
    private final Filler filler = new Filler();
    private long issued;
    private long startNanos;
    private long elapsedNanos;
    private int second;
    private long reads;
    private long writes;

    TimedLoad(Job job, long seconds, IntConsumer onSecond) {
        this.job = job;
        this.onSecond = onSecond;
        iosBySecond = new long[Math.toIntExact(seconds)];
    }

    @Override
    public boolean next(Request request) {
        if (second >= iosBySecond.length) {
            return false;
        }
        if (issued == 0) {
            startNanos = System.nanoTime();
        }
        int length = (int) job.blockBytes();
        long blocks = job.sizeBytes() / length;
        long offset = (job.rw().random ? random.nextLong(blocks) : issued % blocks) * length;
        issued++;
        if (random.nextInt(100) < job.rw().writePercent) {
            filler.prepare(request.data(), length);
            request.write(offset, length, job.fua());
        } else {
            request.read(offset, length);
        }
        return true;
    }

    @Override
    public void completed(Request request, long nowNanos) {
        latency.recordValue(nowNanos - request.startedNanos());
        if (request.isWrite()) {
            writes++;
        } else {
            reads++;
        }
        elapsedNanos = nowNanos - startNanos;
        int reached = (int) (elapsedNanos / SECOND_NANOS);
        if (reached < iosBySecond.length) {
            iosBySecond[reached]++;
        }
        if (reached != second) {
            second = reached;
            onSecond.accept(second);
        }
    }

    JobFigures figures(@Nullable Duration serverCpu) {
        double seconds = (double) elapsedNanos / SECOND_NANOS;
        double blockMegabytes = job.blockBytes() / 1e6;
        long ios = reads + writes;
        return new JobFigures(
                reads * blockMegabytes / seconds,
                writes * blockMegabytes / seconds,
                Math.round(ios / seconds),
                JobFigures.Latency.of(latency),
                serverCpu == null ? null : serverCpu.toNanos() / 1e3 / ios,
                Arrays.stream(iosBySecond).boxed().toList());
    }
}

package io.stowage.bench.load;

import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.bench.Job;
import io.stowage.bench.JobFigures;
import io.stowage.bench.initiator.Initiator;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The steps of a job on one LUN. */
public final class JobSteps {
    private final Initiator initiator;
    private final Job job;
    private final String label;
    private final Progress progress;
    private final SequentialPass pass;

    public JobSteps(Initiator initiator, Job job, String label, Progress progress) {
        if (job.blockBytes() % initiator.sectorBytes() != 0 || job.blockBytes() > initiator.transferBytesMax()) {
            throw new UserError("on this LUN, --bs must be a multiple of " + initiator.sectorBytes() + " and at most "
                    + Sizes.approximate(initiator.transferBytesMax()));
        }
        this.initiator = initiator;
        this.job = job;
        this.label = label;
        this.progress = progress;
        pass = new SequentialPass(initiator, job.sizeBytes(), progress);
    }

    /**
     * Writes the whole range first. A thin volume answers reads of unwritten blocks without its disk, and first writes
     * cost extra, so either would skew the figures.
     */
    public void fill() throws IOException, InterruptedException {
        var filler = new Filler();
        pass.write(label + ": filling", request -> filler.prepare(request.data(), request.length()));
    }

    public void warmUp(long seconds) throws IOException, InterruptedException {
        run("warming up", seconds);
    }

    /** {@code servers} are the processes whose CPU time is counted. It is empty if they are not on this machine. */
    public JobFigures measure(List<ProcessHandle> servers) throws IOException, InterruptedException {
        int relogins = initiator.relogins();
        Duration cpuBefore = cpuTime(servers);
        TimedLoad load = run("measuring", job.seconds());
        Duration cpu = cpuTime(servers).minus(cpuBefore);
        if (initiator.relogins() != relogins) {
            throw new IOException("the connection to the target was lost during the run");
        }
        return load.figures(servers.isEmpty() || !servers.stream().allMatch(ProcessHandle::isAlive) ? null : cpu);
    }

    private TimedLoad run(String activity, long seconds) throws IOException, InterruptedException {
        var load = new TimedLoad(
                job,
                seconds,
                second -> progress.update(label + ": " + activity + ", " + second + " of " + seconds + " s"));
        initiator.run(load, job.depth(), (int) job.blockBytes());
        return load;
    }

    private static Duration cpuTime(List<ProcessHandle> processes) {
        return processes.stream()
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }
}

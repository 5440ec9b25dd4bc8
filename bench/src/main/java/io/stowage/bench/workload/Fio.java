package io.stowage.bench.workload;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.admin.UserError;
import io.stowage.admin.text.Json;
import io.stowage.bench.Job;
import io.stowage.bench.JobFigures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** Builds fio's command line for a job, and parses its output. */
public final class Fio {
    public static final String MOUNT_PATH = "/volume";

    /** Deadlines allow for a volume this slow. */
    static final int BYTES_PER_SECOND_MIN = 1 << 20;

    /** JSON with latency histograms. Those of reads and writes can be merged, which percentiles cannot. */
    public static final String JSON_OUTPUT = "--output-format=json+";

    private static final int QUOTED_LENGTH_MAX = 400;

    private Fio() {}

    public static List<String> command(Job job) {
        List<String> command = new ArrayList<>(List.of(
                "fio",
                "--name=benchtest",
                "--size=" + (job.sizeBytes() >> 20) + "m",
                "--filename=" + MOUNT_PATH + "/test",
                "--direct=1",
                "--rw=" + job.rw(),
                "--ioengine=libaio",
                "--bs=" + (job.blockBytes() % 1024 == 0 ? job.blockBytes() / 1024 + "k" : job.blockBytes()),
                "--iodepth=" + job.depth(),
                "--numjobs=1",
                "--time_based",
                "--runtime=" + job.seconds()));
        if (job.rw().writePercent == 100) {
            // fio fills its file beforehand only for a job that reads, unless it is told to.
            command.add("--overwrite=1");
        }
        if (job.fua()) {
            command.add("--sync=dsync");
        }
        if (job.warmupSeconds() > 0) {
            command.add("--ramp_time=" + job.warmupSeconds());
        }
        command.add(JSON_OUTPUT);
        return command;
    }

    /** The jobs in a pod's log, which may have messages before and after the JSON. Fails if any job has failed. */
    static JsonNode jobs(String log) {
        JsonNode jobs;
        try {
            jobs = Json.parse(log.substring(jsonStart(log)), JsonNode.class).path("jobs");
        } catch (JsonProcessingException e) {
            throw new UserError("fio's output is not the JSON that was expected: " + messages(log), e);
        }
        for (JsonNode job : jobs) {
            if (job.path("error").asInt() != 0) {
                throw new UserError("fio failed with error " + job.path("error").asInt() + ": " + messages(log));
            }
        }
        return jobs;
    }

    public static JobFigures parse(String log) {
        JsonNode job = jobs(log).path(0);
        JsonNode read = job.path("read");
        JsonNode write = job.path("write");
        Histogram latency = JobFigures.Latency.histogram();
        for (JsonNode direction : List.of(read, write)) {
            for (Map.Entry<String, JsonNode> bin :
                    direction.path("clat_ns").path("bins").properties()) {
                latency.recordValueWithCount(
                        Long.parseLong(bin.getKey()), bin.getValue().asLong());
            }
        }
        if (latency.getTotalCount() == 0) {
            throw new UserError("fio reported no I/O: " + messages(log));
        }
        return new JobFigures(
                read.path("bw_bytes").asDouble() / 1e6,
                write.path("bw_bytes").asDouble() / 1e6,
                Math.round(read.path("iops").asDouble() + write.path("iops").asDouble()),
                JobFigures.Latency.of(latency),
                null,
                List.of());
    }

    /** What fio said before its JSON, on one line. */
    public static String messages(String log) {
        String messages = log.substring(0, Math.min(jsonStart(log), QUOTED_LENGTH_MAX))
                .replaceAll("[\\s\\p{Cntrl}]+", " ")
                .strip();
        return messages.isEmpty() ? "it gave no reason" : messages;
    }

    private static int jsonStart(String log) {
        int start = ("\n" + log).indexOf("\n{");
        return start < 0 ? log.length() : start;
    }
}

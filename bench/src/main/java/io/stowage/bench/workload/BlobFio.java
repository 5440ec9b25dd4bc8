package io.stowage.bench.workload;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.admin.UserError;
import io.stowage.bench.BlobFigures;
import io.stowage.bench.BlobShape;
import java.util.ArrayList;
import java.util.List;

/** The blob suite as fio jobs, with a file for each blob. A test checks that they match fio-jobs/blobs/blobs.fio. */
final class BlobFio {
    private static final List<String> FOR_ALL_JOBS = List.of(
            "--directory=" + Fio.MOUNT_PATH + "/",
            "--filename_format=blob.$filenum",
            "--ioengine=libaio",
            "--direct=1",
            "--iodepth=" + BlobShape.DEPTH,
            "--openfiles=1",
            "--file_service_type=sequential",
            "--create_on_open=1",
            "--fallocate=none",
            "--fsync_on_close=1",
            "--verify=crc32c",
            "--verify_fatal=1",
            "--verify_state_save=0",
            "--stonewall");

    private BlobFio() {}

    static List<String> command(List<BlobShape> shapes) {
        List<String> command = new ArrayList<>(List.of("fio", "--output-format=json"));
        command.addAll(FOR_ALL_JOBS);
        for (BlobShape shape : shapes) {
            command.addAll(job("write", shape, "--do_verify=0"));
            command.addAll(job("read", shape, "--unlink=1"));
        }
        return command;
    }

    private static List<String> job(String direction, BlobShape shape, String extra) {
        return List.of(
                "--name=" + direction + "-" + shape.toString().replace(" ", ""),
                "--rw=" + direction,
                "--nrfiles=" + shape.count(),
                "--filesize=" + shape.storedBlobBytes() / 1024 + "k",
                "--bs=" + shape.pieceBytes() / 1024 + "k",
                extra);
    }

    static BlobFigures parse(String log, List<BlobShape> shapes) {
        JsonNode jobs = Fio.jobs(log);
        List<BlobFigures.Times> times = new ArrayList<>();
        for (int index = 0; index < shapes.size(); index++) {
            BlobShape shape = shapes.get(index);
            times.add(new BlobFigures.Times(
                    shape,
                    seconds(jobs.path(2 * index), "write", shape),
                    seconds(jobs.path(2 * index + 1), "read", shape)));
        }
        return new BlobFigures(times);
    }

    private static double seconds(JsonNode job, String direction, BlobShape shape) {
        long bytes = job.path(direction).path("io_bytes").asLong();
        if (bytes != shape.storedBytes()) {
            throw new UserError("fio's " + direction + " of " + shape + " covered " + bytes + " of "
                    + shape.storedBytes() + " bytes");
        }
        return job.path(direction).path("runtime").asDouble() / 1e3;
    }
}

package io.stowage.e2e.memory;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.admin.AgentClient;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Wait;
import java.util.List;
import java.util.stream.IntStream;

/** A full queue of random writes on each of some volumes, through libiscsi, until it is finished. */
record Loads(List<Exec.Running> running) implements AutoCloseable {
    static final String NODE = "node-1";

    /** Creates volumes that are attached to node-1, and returns their names. */
    static List<String> attach(LocalCluster local, String prefix, int count, BlockVolumeSpec spec) {
        List<String> names = IntStream.range(0, count)
                .mapToObj(number -> prefix + "-" + number)
                .toList();
        BlockVolumeSpec attached = spec.withAttachment(AttachmentRequest.to(NODE));
        names.forEach(name -> local.store().volumes().create(BlockVolume.of(name, attached)));
        names.forEach(name -> Wait.until(
                name + " to be served",
                () -> local.store().volumes().get(name).orElseThrow().servingOn(NODE)));
        return names;
    }

    static String url(LocalCluster local, String volume) {
        return AgentClient.url(local.agent(NODE).lun(volume));
    }

    static Exec bench(LocalCluster local, String volume) {
        long sizeBytes =
                local.store().volumes().get(volume).orElseThrow().getSpec().sizeBytes();
        return Exec.of(Repo.tool("lunload"), "bench", url(local, volume), "--size", sizeBytes, "--patience", 300);
    }

    static Loads start(LocalCluster local, List<String> volumes, String requestSize) {
        List<Exec> commands = volumes.stream()
                .map(volume -> bench(local, volume)
                        .args("--rw", "randwrite", "--bs", requestSize, "--depth", 128, "--seconds", 3600))
                .toList();
        return new Loads(commands.stream().map(Exec::start).toList());
    }

    /** Returns lunload's reports, and fails the test if a load saw an error or got nothing written. */
    List<JsonNode> finish() {
        running.forEach(load -> load.process().destroy());
        return running.stream().map(load -> load.await().json()).toList();
    }

    @Override
    public void close() {
        running.forEach(Exec.Running::close);
    }
}

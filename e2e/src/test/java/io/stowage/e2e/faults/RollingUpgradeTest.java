package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.FirstRelease;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.e2e.snapshots.LedgerHistory;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes of 0.1.0 and of this version in one cluster. */
@Tag(Tags.SLOW)
@Tag(Tags.LIBISCSI)
class RollingUpgradeTest {
    private static final String CONTROL = "control";
    private static final String PATIENTLY = "--timeout=4m";
    private static final int REPLICAS = 3;
    private static final int IOPS = 500;

    private static Path released;

    @TempDir
    Path dir;

    private final Set<String> upgraded = new HashSet<>();
    private final Set<String> everUpgraded = new HashSet<>();
    private CheckedCluster cluster;

    /** Of the pool whose agent went back last, from before that agent started. */
    private String poolDigest;

    @BeforeAll
    static void buildTheRelease() throws IOException {
        released = FirstRelease.launcher();
    }

    @Test
    void agentsFirst() throws IOException {
        roll(this::exercise, "node-1", "node-2", "node-3", CONTROL);
    }

    @Test
    void controlPlaneFirst() throws IOException {
        roll(this::exercise, CONTROL, "node-1", "node-2", "node-3");
    }

    /** The control plane goes back and forth. An agent that goes back refuses its pool, until it is upgraded again. */
    @Test
    void thereAndBackAndThereAgain() throws IOException {
        String up = "control node-1 node-2 node-3 ";
        String back = "control node-2 ";
        String upAgain = "node-2 control";
        roll(this::goOnWithoutRefusedPool, (up + back + upAgain).split(" "));
    }

    private void goOnWithoutRefusedPool(List<Busy> volumes) {
        if (!wentBack("node-2")) {
            volumes.forEach(Busy::awaitHealth);
            return;
        }
        cluster.awaitPool(
                "node-2",
                "to be refused by its version",
                status -> status.phase() == StoragePoolStatus.Phase.REFUSED
                        && status.message().contains("format version 2")
                        && status.message().contains("upgrade Stowage"));
        for (Busy volume : volumes) {
            volume.volume.awaitDropped("node-2");
            volume.load.awaitWrites();
        }
        assertThat(poolOf("node-2")).as("the refused pool").hasDigest("SHA-256", poolDigest);
    }

    private boolean wentBack(String process) {
        return !process.equals(CONTROL) && everUpgraded.contains(process) && !upgraded.contains(process);
    }

    private Path poolOf(String node) {
        return cluster.local.dir().resolve(node).resolve("pool.img");
    }

    /** Each step restarts one process as the other version. */
    private void roll(Consumer<List<Busy>> afterEachStep, String... order) throws IOException {
        try (var running = new CheckedCluster(
                TestCluster.upWith(released, dir.resolve("cluster"), 3, "512Mi", up -> up.args("--tls")))) {
            cluster = running;
            // One target is replaced before its other replicas, and one after them.
            try (Busy early = new Busy("early", "node-1");
                    Busy late = new Busy("late", "node-3")) {
                List<Busy> volumes = List.of(early, late);
                Path backups = Files.createDirectory(dir.resolve("backups"));
                command("backup", "policy", "create", "manual", "--volume=early", "--schedule=never", "--to", backups);
                exercise(volumes);
                for (String process : order) {
                    replace(process);
                    afterEachStep.accept(volumes);
                }
                assertThat(upgraded).hasSameElementsAs(cluster.local.processes());
                for (Busy volume : volumes) {
                    volume.finish();
                }
                command("backup", "verify", "early", "--policy=manual");
            }
        }
    }

    private void replace(String process) {
        cluster.processes.signal(process, "TERM");
        Wait.until(process + " to end", () -> cluster.local.pid(process).isEmpty());
        if (!upgraded.remove(process)) {
            upgraded.add(process);
        }
        everUpgraded.add(process);
        Exec start = cluster.processes.stowageOf(launcherOf(process), "local", "start", process, PATIENTLY);
        if (wentBack(process)) {
            poolDigest = Exec.of("sha256sum", poolOf(process)).ok().substring(0, 64);
            start.run(); // It reports the refusal.
        } else {
            start.ok();
        }

        for (String node : cluster.local.nodes()) {
            String version = upgraded.contains(node) ? Release.VERSION : "";
            assertThat(cluster.local.agent(node).status().orElseThrow().getVersion())
                    .isEqualTo(version);
            // A gateway of 0.1.0 does not pass on what the agents announce.
            boolean shown = upgraded.containsAll(List.of(node, CONTROL));
            cluster.awaitPool(
                    node,
                    "to show its agent",
                    status -> status.connected()
                            && status.agent().version().equals(shown ? version : "")
                            && status.agent().features().equals(shown ? Features.OURS : List.of()));
        }
    }

    private void exercise(List<Busy> volumes) {
        for (Busy volume : volumes) {
            volume.awaitHealth();
            volume.takeSnapshot();
            volume.rebuildAReplica();
        }
        command("backup", "run", "manual", PATIENTLY);
    }

    private Path launcherOf(String process) {
        return upgraded.contains(process) ? Repo.launcher() : released;
    }

    /** The command changes its version with node-2, so that each meets a control plane of the other. */
    private void command(Object... args) {
        cluster.processes.stowageOf(launcherOf("node-2"), args).ok();
    }

    /** With one node, no other replica can hide what the pool has lost. */
    @Test
    void aFullPoolOfTheReleaseOpensWholeAfterAKill() throws IOException {
        try (TestCluster one = TestCluster.upWith(released, dir.resolve("cluster"), 1, "64Mi", up -> up)) {
            long restMiB = (poolStatus(one).get("capacityBytes").asLong() >> 20) - 8;
            Lunload shared = new Lunload(dir.resolve("shared.ledger"), "8m");
            Lunload busy = new Lunload(dir.resolve("busy.ledger"), restMiB + "m");
            one.create("shared", "8Mi", 1);
            one.create("busy", restMiB + "Mi", 1);
            String sharedUrl = one.attach("shared", "node-1");
            String busyUrl = one.attach("busy", "node-1");
            shared.fill(sharedUrl);
            one.call("snapshot", "create", "shared", "before", PATIENTLY).ok();
            busy.fill(busyUrl);
            Wait.until(
                    "the pool to be full",
                    () -> poolStatus(one),
                    status -> status.path("usedBytes").equals(status.get("capacityBytes")));

            try (Lunload.Load load = busy.verify(busyUrl, "--rate", IOPS)) {
                load.awaitWrites();
                one.kill("node-1");
                one.stowage("local", "start", "node-1", PATIENTLY).ok();
                load.awaitWrites();
                load.finish();
            }

            assertThat(one.log("node-1")).contains("is now a pool of format 2").doesNotContain("power cut");
            busy.check(busyUrl);
            shared.check(sharedUrl);
            one.remove("busy");
            one.call("volume", "create", "clone", "--from-snapshot", "before", PATIENTLY)
                    .ok();
            shared.check(one.attach("clone", "node-1"));
        }
    }

    private static JsonNode poolStatus(TestCluster cluster) {
        return cluster.call("pool", "list", "-o", "json").json().at("/items/0/status");
    }

    /** A volume under checked load, with the snapshots taken of it meanwhile. */
    private final class Busy implements AutoCloseable {
        private record Taken(String name, int from, int to) {}

        private final CheckedVolume volume;
        private final Lunload.Load load;
        private final LedgerHistory history;
        private final List<Taken> snapshots = new ArrayList<>();

        Busy(String name, String node) throws IOException {
            volume = cluster.blank(name, BlockVolumeSpec.of(8 << 20, REPLICAS), node);
            load = volume.lunload.verify(volume.url(), "--rate", IOPS);
            history = new LedgerHistory(dir.resolve(name + ".ledger"));
        }

        void awaitHealth() {
            // New writes first, so that a replica which has missed some no longer counts as in sync.
            load.awaitWrites();
            volume.awaitWhole();
        }

        void takeSnapshot() {
            String name = volume.name + "-" + snapshots.size();
            int from = history.now();
            command("snapshot", "create", volume.name, name, PATIENTLY);
            snapshots.add(new Taken(name, from, history.now()));
        }

        /** The new replica gets all data and every snapshot, and is never on the target's node. */
        void rebuildAReplica() {
            for (int replicas : List.of(REPLICAS - 1, REPLICAS)) {
                cluster.processes
                        .call("volume", "set", volume.name, "--replicas", replicas, PATIENTLY)
                        .ok();
            }
            awaitHealth();
        }

        /** Closing the cluster then reads each replica of the volume itself. */
        void finish() throws IOException {
            load.finish();
            history.close();
            command("volume", "scrub", volume.name, PATIENTLY);
            assertThat(volume.resource().status().scrub().repairedBlocks()).isZero();
            assertThat(volume.resource().status().phase()).isEqualTo(Phase.HEALTHY);
            for (Taken snapshot : snapshots) {
                checkOnEveryReplica(snapshot);
            }
        }

        /** Each replica of a clone starts from its own pool's copy, and a target reads from the one on its node. */
        private void checkOnEveryReplica(Taken snapshot) throws IOException {
            String clone = "of-" + snapshot.name();
            cluster.processes
                    .call("volume", "create", clone, "--from-snapshot", snapshot.name(), PATIENTLY)
                    .ok();
            List<Path> images = new ArrayList<>();
            for (String node : cluster.local.nodes()) {
                String url = cluster.volumes.url(cluster.volumes.attach(clone, node, true), cluster.local.agent(node));
                images.add(dir.resolve(node + ".raw"));
                Exec.of("qemu-img", "convert", "-f", "raw", "-O", "raw", url, images.getLast())
                        .ok();
                assertThat(Files.mismatch(images.getFirst(), images.getLast()))
                        .as("%s on %s", clone, node)
                        .isEqualTo(-1);
                assertThat(cluster.processes.log(node)).doesNotContain(clone + ": rebuilding");
            }
            history.assertInstant(images.getFirst(), snapshot.from(), snapshot.to());
            cluster.processes.remove(clone);
        }

        @Override
        public void close() {
            try (load) {
                history.close();
            }
        }
    }
}

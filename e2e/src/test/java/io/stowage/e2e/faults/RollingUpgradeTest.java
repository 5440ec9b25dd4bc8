package io.stowage.e2e.faults;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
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
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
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
    private CheckedCluster cluster;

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

    /** The agents go back and forth while the control plane remembers what only this version writes. */
    @Test
    void thereAndBackAndThereAgain() throws IOException {
        String up = "control node-1 node-2 node-3 ";
        String wavering = "node-1 node-2 node-1 ";
        String back = "node-3 control node-1 ";
        String upAgain = "node-3 node-2 control node-1";
        roll(volumes -> volumes.forEach(Busy::awaitHealth), (up + wavering + back + upAgain).split(" "));
    }

    /** Each step restarts one process as the other version. */
    private void roll(Consumer<List<Busy>> afterEachStep, String... order) throws IOException {
        try (var running = new CheckedCluster(
                TestCluster.upWith(released, dir.resolve("cluster"), 3, "1Gi", up -> up.args("--tls")))) {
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
        cluster.processes
                .stowageOf(launcherOf(process), "local", "start", process, PATIENTLY)
                .ok();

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

    @Test
    void theReleaseOpensAPoolOfThisVersionUnlessItNeedsAFeature() throws IOException {
        try (TestCluster one = TestCluster.up(dir.resolve("cluster"), 1, "64Mi")) {
            one.create("data", "8Mi", 1);
            Lunload lunload = new Lunload(dir.resolve("ledger"), "8m");
            String url = one.attach("data", "node-1");
            lunload.fill(url);
            restart(one, released);
            lunload.check(url);

            one.stowage("local", "down").ok();
            Path pool = one.dir().resolve("node-1/pool.img");
            need(pool, Features.GENERATIONS);
            Path before = Files.copy(pool, dir.resolve("before.img"));
            one.stowageOf(released, "local", "up", PATIENTLY).run();
            JsonNode status = one.call("pool", "list", "-o", "json").json().at("/items/0/status");
            assertThat(status.get("phase").asText()).isEqualTo("Refused");
            assertThat(status.get("message").asText()).contains("format version 2", "upgrade Stowage");
            assertThat(Files.mismatch(pool, before)).isEqualTo(-1);

            restart(one, Repo.launcher());
            lunload.check(url);
        }
    }

    private static void restart(TestCluster cluster, Path launcher) {
        cluster.stowage("local", "down").ok();
        cluster.stowageOf(launcher, "local", "up", PATIENTLY).ok();
    }

    /** Rewrites both superblocks as docs/internals/pool-format.md gives them. */
    private static void need(Path pool, String feature) throws IOException {
        try (FileChannel file = FileChannel.open(pool, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            for (long position : List.of(0L, file.size() - 4096)) {
                ByteBuffer sector = ByteBuffer.allocate(512);
                file.read(sector, position);
                sector.putInt(8, 2).put(256, feature.getBytes(US_ASCII));
                CRC32C seal = new CRC32C();
                seal.update(sector.array(), 0, 508);
                file.write(sector.putInt(508, (int) seal.getValue()).clear(), position);
            }
        }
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

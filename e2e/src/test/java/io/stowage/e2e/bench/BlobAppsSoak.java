package io.stowage.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real programs keep blobs on one volume with three replicas, through Linux's initiator, while agents are killed. */
@Tag(Tags.GUEST)
@Tag(Tags.SOAK)
class BlobAppsSoak {
    private static final Object[] SHAPES = {"10x0.1MB", "3x1MB", "1x10MB"};
    private static final int BLOBS_PER_ROUND = 14;
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    private final Map<String, Exec.Running> clients = new LinkedHashMap<>();
    private Guest guest;

    @Test
    void everyConfirmedBlobOutlivesAReplicaAndTheTarget(@TempDir Path dir) throws IOException {
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "5Gi");
                Guest booted = Guest.startWithOneCpu(dir.resolve("guest"), cluster.iscsiPort(1))) {
            guest = booted;
            BlobApps apps = BlobApps.install(guest);
            cluster.create("blobs", "4Gi", 3);
            String device = guest.logIn(cluster.attach("blobs", "node-1"));
            guest.script("mkfs.ext4 -q $1; mkdir /volume; mount $1 /volume", device);
            apps.prepareVolume();
            apps.startServers();
            try {
                writeThroughFaults(cluster, apps);
                apps.killServers();
                guest.longScript("""
                        umount /volume
                        echo 3 >/proc/sys/vm/drop_caches
                        e2fsck -fn $1
                        mount $1 /volume
                        """, device);
                apps.startServers();
                for (String program : BlobApps.PROGRAMS) {
                    String verdict =
                            apps.client(program, "--check", "/share/" + program).ok();
                    System.out.println(program + ": " + verdict);
                    assertThat(verdict).isEqualTo(confirmed(program) + " blobs read back with their hashes");
                }
            } catch (AssertionError | RuntimeException e) {
                System.err.println(apps.serverLogs());
                throw e;
            } finally {
                clients.values().forEach(Exec.Running::close);
            }
            assertThat(guest.script("dmesg")).contains("detected conn error").doesNotContain("I/O error");
        }
    }

    private void writeThroughFaults(TestCluster cluster, BlobApps apps) throws IOException {
        Path go = Files.createFile(guest.share().resolve("go"));
        // The plain file needs no server, and would fill the volume while the others start.
        apps.client("minio", "1x1").ok();
        for (String program : BlobApps.PROGRAMS) {
            Files.createFile(guest.share().resolve(program));
            Exec client =
                    apps.client(program, SHAPES).args("--ledger", "/share/" + program, "--repeat-while", "/share/go");
            clients.put(program, client.start());
        }
        awaitARoundOfEach();
        cluster.kill("node-2");
        cluster.awaitPhase("blobs", "Degraded");
        awaitARoundOfEach();
        cluster.kill("node-1");
        cluster.start("node-1");
        awaitARoundOfEach();
        cluster.start("node-2");
        Files.delete(go);
        clients.values().forEach(client -> client.await().ok());
        cluster.awaitPhase("blobs", "Healthy");
    }

    private void awaitARoundOfEach() {
        Map<String, Long> goals = new LinkedHashMap<>();
        clients.keySet().forEach(program -> goals.put(program, confirmed(program) + BLOBS_PER_ROUND));
        goals.forEach(this::awaitConfirmed);
        System.out.println("Confirmed at least " + goals);
    }

    private void awaitConfirmed(String program, long goal) {
        Awaitility.await(program + " to confirm " + goal + " blobs")
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(500))
                .failFast(() -> clients.values()
                        .forEach(client -> assertThat(client.process().isAlive())
                                .as(client::output)
                                .isTrue()))
                .until(() -> confirmed(program) >= goal);
    }

    private long confirmed(String program) {
        return Exec.read(guest.share().resolve(program)).lines().count();
    }
}

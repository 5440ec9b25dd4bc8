package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.admin.Waiter;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.faults.PoolFile;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Linux's initiator, filesystems and block devices, in the guest. {@code -Dfio.full} runs fio's whole job. */
@Tag(Tags.GUEST)
class LinuxInitiatorTest {
    private static final boolean FULL = Boolean.getBoolean("fio.full");
    private static final String PUBLISHED_JOB = """
            fio --name=benchtest --size="$1" --filename=/volume/test --direct=1 --rw=randrw --ioengine=libaio \
              --bs=4k --iodepth=16 --numjobs=1 --time_based --runtime="$2"
            """;
    private static final String VERIFYING_JOB = """
            fio --name=verify --size=24m --filename=/volume/verified --direct=1 --rw=randwrite --ioengine=libaio \
              --bsrange=512-128k --iodepth=16 --verify=crc32c --verify_fatal=1 --verify_state_save=0 "$@"
            """;

    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static Guest guest;

    /** So many transactions were committed before the snapshot was asked for, and after it was ready. */
    private record Snapshot(String name, long committedBefore, long committedAfter) {}

    @BeforeAll
    static void boot() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "3Gi");
        guest = Guest.start(dir.resolve("guest"), cluster.iscsiPort(1), cluster.iscsiPort(2));
    }

    @AfterAll
    static void stop() {
        try (var _ = cluster;
                var _ = guest) {
            // Either may be null after a failed start.
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"ext4, e2fsck -fn", "xfs, xfs_repair -n"})
    void runsFioOnAFilesystemThatStaysClean(String filesystem, String fsck) {
        cluster.create(filesystem, "1Gi", 3);
        String device = guest.logIn(cluster.attach(filesystem, "node-1"));
        assertThat(guest.script("lsblk -dnro VENDOR,LOG-SEC,PHY-SEC,SIZE $1", device))
                .matches("STOWAGE(\\\\x20)? 512 4096 1G");

        guest.script("mkfs.$1 -q $2; mkdir -p /volume; mount $2 /volume", filesystem, device);
        try {
            String report = FULL ? guest.longScript(PUBLISHED_JOB, "800m", 60) : guest.script(PUBLISHED_JOB, "32m", 5);
            assertThat(report).contains("err= 0", "read: IOPS=", "write: IOPS=");
            report.lines().filter(line -> line.contains("IOPS=")).forEach(System.out::println);
            assertThat(guest.script(VERIFYING_JOB)).contains("err= 0", "read: IOPS=");
            guest.script("rm /volume/test; sync; fstrim /volume; umount /volume; mount $1 /volume", device);
            assertThat(guest.script(VERIFYING_JOB, "--verify_only")).contains("err= 0", "read: IOPS=");
        } finally {
            guest.command("umount", "/volume").run();
        }

        guest.script("$1 $2", fsck, device);
        assertThat(kernelLog()).doesNotContain("I/O error", "detected conn error");
        logOutAndRemove(filesystem);
    }

    @Test
    @Tag(Tags.SLOW)
    void postgresRecoversFromSnapshotsTakenUnderLoadAndAKilledReplica() {
        cluster.create("database", "256Mi", 3);
        String device = guest.logIn(cluster.attach("database", "node-1"));
        List<Snapshot> snapshots = new ArrayList<>();
        try (GuestPostgres postgres = GuestPostgres.create(guest, device);
                Exec.Running pgbench = postgres.startPgbench()) {
            snapshots.add(snapshotUnderLoad("healthy", postgres));
            cluster.kill("node-2");
            try {
                snapshots.add(snapshotUnderLoad("degraded", postgres));
            } finally {
                cluster.start("node-2");
            }
            cluster.awaitPhase("database", "Healthy");
            snapshots.add(snapshotUnderLoad("healed", postgres));
            postgres.finishPgbench(pgbench);
            postgres.assertBalancesAgree();
        }
        logOutAndRemove("database");

        for (Snapshot snapshot : snapshots) {
            String clone = "of-" + snapshot.name();
            cluster.call("volume", "create", clone, "--from-snapshot", snapshot.name(), "--replicas", 3)
                    .ok();
            // A target reads from the replica on its node, and this is the one that was killed.
            try (GuestPostgres postgres = GuestPostgres.recover(guest, guest.logIn(cluster.attach(clone, "node-2")))) {
                postgres.assertTablesAndIndexesSound();
                postgres.assertBalancesAgree();
                // A commit of each client can be on disk before others see it.
                assertThat(postgres.committedTransactions())
                        .isBetween(snapshot.committedBefore(), snapshot.committedAfter() + GuestPostgres.CLIENTS);
            }
            logOutAndRemove(clone);
        }
        assertThat(kernelLog()).doesNotContain("I/O error", "EXT4-fs error", "detected conn error");
    }

    private static Snapshot snapshotUnderLoad(String name, GuestPostgres postgres) {
        postgres.awaitMoreTransactions(100);
        long before = postgres.committedTransactions();
        cluster.call("snapshot", "create", "database", name).ok();
        return new Snapshot(name, before, postgres.committedTransactions());
    }

    private static void logOutAndRemove(String volume) {
        guest.script("iscsiadm -m node -T $1 --logout", "iqn.2026-12.io.stowage:" + volume);
        cluster.remove(volume);
    }

    /** Linux logs the first sector that it did not complete. */
    @Test
    @Tag(Tags.LIBISCSI)
    void aLongReadFailsOnlyFromItsBadBlockOn() throws IOException {
        cluster.create("rotten", "8Mi", 1);
        String url = cluster.attach("rotten", "node-1");
        Lunload lunload = new Lunload(dir.resolve("rotten.ledger"), "8m");
        lunload.fill(url);
        String node = cluster.volume("rotten").at("/status/replicas/0/node").asText();
        new PoolFile(cluster.dir().resolve(node).resolve("pool.img")).rot(lunload.ledger(), 1000);
        String device = guest.logIn(url);
        try {
            guest.command("dd", "if=" + device, "of=/dev/null", "iflag=direct", "bs=64k", "skip=62", "count=1")
                    .run()
                    .refusal();

            assertThat(kernelLog()).containsPattern("critical medium error, dev \\w+, sector 8000 ");
        } finally {
            guest.script("iscsiadm -m node -T $1 --logout; dmesg -C", "iqn.2026-12.io.stowage:rotten");
        }
        cluster.remove("rotten");
    }

    /** The limit keeps more in the queue than the volume's share of memory, so immediate data is dropped. */
    @Test
    void sendsAWritesDataAgainWhenAskedTo() throws IOException {
        try (LocalCluster local = LocalCluster.open(cluster.dir())) {
            local.volumes(Waiter.quiet())
                    .create("deep", BlockVolumeSpec.of(32 << 20, 1).withBandwidthLimit("4Mi"));
        }
        String device = guest.logIn(cluster.attach("deep", "node-1"));

        // Each write covers a part of a block, which makes it cost thrice its size.
        String report = guest.script("""
                fio --name=deep --filename="$1" --offset=512 --size=16m --direct=1 --rw=write --ioengine=libaio \
                  --bs=512k --iodepth=32 --verify=crc32c --verify_fatal=1 --verify_state_save=0
                """, device);

        assertThat(report).contains("err= 0", "read: IOPS=");
        assertThat(kernelLog()).doesNotContain("I/O error", "detected conn error");
        logOutAndRemove("deep");
    }

    /** Leaves out a race in Linux's own login: iscsid sends the next step before the kernel has freed the last. */
    private static String kernelLog() {
        return guest.script("dmesg | sed '/Text in progress. Cannot start new task/,+1d'");
    }
}

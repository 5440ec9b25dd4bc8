package io.stowage.e2e.disks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.admin.Waiter;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * An agent on Linux's own devices, with udev. A start takes long under emulation, so the tests are one story, and each
 * goes on from the last.
 */
@Tag(Tags.GUEST)
@Tag(Tags.LIBISCSI)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RealDevicesTest {
    private static final long POOL_BYTES = 64 << 20;
    private static final int PF_MEMALLOC_NOIO_AND_LOCAL_THROTTLE = 0x180000;
    /** A queue of four above a device that can be suspended, a filesystem likewise, a mirror, and two SCSI paths. */
    private static final String DEVICES = """
            modprobe -a loop dm_multipath dm_service_time raid1
            disk() { truncate -s 128M /disk$1; losetup /dev/loop$1 /disk$1; }
            for i in {0..5}; do disk $i; done
            dmsetup create under-raw --table '0 262144 linear /dev/loop0 0'
            losetup --direct-io=on /dev/loop6 /dev/mapper/under-raw
            echo 4 >/sys/block/loop6/queue/nr_requests
            dmsetup create under-file --table '0 262144 linear /dev/loop1 0'
            mkfs.ext4 -q /dev/mapper/under-file
            mkdir /late
            echo '/dev/mapper/under-file /late ext4 nofail' >>/etc/fstab
            ln -s /dev/null /etc/udev/rules.d/64-md-raid-assembly.rules
            udevadm control --reload
            mdadm -q --create /dev/md0 --level=1 --metadata=1.0 --assume-clean --raid-devices=2 /dev/loop{2,3}
            mkfs.ext4 -q /dev/loop4
            printf 'defaults {\\n find_multipaths greedy\\n user_friendly_names yes\\n}\\n' >/etc/multipath.conf
            modprobe scsi_debug dev_size_mb=64 add_host=2 vpd_use_hostno=0
            systemctl start multipathd
            until multipath -ll mpatha | grep "active ready" >/dev/null; do sleep 1; done
            ln -s /dev/mapper/mpatha /dev/shared-lun
            """;

    @TempDir
    static Path dir;

    private static final Map<String, String> URLS = new HashMap<>();
    private static TestCluster cluster;
    private static LocalCluster local;
    private static Guest guest;
    private static GuestAgent agent;

    @BeforeAll
    static void boot() {
        cluster = TestCluster.up(dir.resolve("cluster"), 1, "256Mi");
        local = cluster.open();
        guest = Guest.startWithOneCpu(dir.resolve("guest"), cluster.gatewayPort());
        agent = new GuestAgent(guest, cluster.gatewayPort());
        guest.longScript(DEVICES);
        agent.start();
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = cluster;
                var _ = local;
                var _ = guest) {
            if (guest != null) {
                Path logs = Files.createDirectories(Repo.root().resolve("e2e/target/logs"));
                Exec.of("sh", "-c", "cat agent-*.log >\"$0\"", logs.resolve("guest-agent.log"))
                        .in(guest.share())
                        .run();
            }
        }
    }

    @Test
    @Order(1)
    void everyThreadOfAnAgentWithoutPoolsIsAnIoFlusher() {
        // The seventh field after the name holds the flags.
        List<String> threads = guest.script("cat /proc/$1/task/*/stat || true", agent.pid())
                .lines()
                .toList();

        assertThat(threads).anyMatch(stat -> stat.contains("(VM Thread)"));
        assertThat(threads).allSatisfy(stat -> {
            long flags =
                    Long.parseLong(stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1)[6]);
            assertThat(flags & PF_MEMALLOC_NOIO_AND_LOCAL_THROTTLE).isEqualTo(PF_MEMALLOC_NOIO_AND_LOCAL_THROTTLE);
        });
    }

    @Test
    @Order(2)
    void aFilePoolIsMadeOnlyWhereItLasts() {
        guest.script("""
                mkdir -p /layer/{lower,upper,work,merged}
                cd /layer; mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work layer merged
                """);
        declare("layer", StoragePoolSpec.file(GuestAgent.NODE, "/layer/merged/pool.img", POOL_BYTES));
        declare("file", StoragePoolSpec.file(GuestAgent.NODE, "/late/pool.img", POOL_BYTES));
        try {
            assertThat(awaitRefusal("layer", "")).contains("/layer/merged/pool.img is on the container's own layer");
            assertThat(awaitRefusal("file", "")).contains("belongs on /late, which is not mounted");
            assertThat(guest.script("find /late /layer -name pool.img")).isEmpty();
        } finally {
            guest.script("mount /late");
        }
        awaitReady("file");
    }

    @Test
    @Order(3)
    void udevSeesAPoolsDeviceAndIsNotWokenForARefusedOne() {
        Map.of("raw", "/dev/loop6", "mirror", "/dev/md0", "paths", "/dev/shared-lun", "plain", "/dev/loop5")
                .forEach((name, path) -> declare(name, StoragePoolSpec.device(GuestAgent.NODE, path)));
        declare("foreign", StoragePoolSpec.device(GuestAgent.NODE, "/dev/loop4"));
        List.of("raw", "mirror", "paths", "plain").forEach(RealDevicesTest::awaitReady);
        assertThat(awaitRefusal("foreign", "")).contains("ext4");

        assertThat(guest.command("mkfs.ext4", "-q", "/dev/loop5").run().refusal())
                .contains("in use");
        assertThat(guest.script("""
                flock --shared --nonblock /dev/loop5 echo the lock that udev takes
                timeout 5 stdbuf -oL udevadm monitor --kernel || true
                """))
                .contains("the lock that udev takes", "KERNEL - ")
                .doesNotContain("loop4");
    }

    @Test
    @Order(4)
    void disksThatHangCostOnlyTheirOwnReplicas() {
        createVolume("raw", 2);
        createVolume("file", 2);
        createVolume("mirror", 1);
        // Its region stays marked, so the next write goes straight to the frozen filesystem, without a commit first.
        lunload("file").fill(URLS.get("file"));

        guest.script("""
                dmsetup suspend under-file
                dmsetup suspend --nolockfs under-raw
                for i in 1 2 3 4; do
                  setsid dd if=/dev/loop6 of=/dev/null iflag=direct bs=4k count=1 skip=${i}000 </dev/null &>/dev/null &
                done
                until read -r reads writes </sys/block/loop6/inflight && ((reads + writes == 4)); do sleep 0.5; done
                """);

        try (Lunload.Load raw = lunload("raw").verify(URLS.get("raw"));
                Lunload.Load file = lunload("file").verify(URLS.get("file"))) {
            raw.finish();
            file.finish();
        }
        // Only the raw disk is sure to block a submission. The file's pool may hang on a read first, which only queues.
        assertThat(guest.blockedTasks()).contains("data-loop", "blk_mq_get_tag", "sys_io_submit");
        Exec.Result filled = lunload("mirror")
                .command("fill", URLS.get("mirror"))
                .args("--seconds", Guest.STEP_TIMEOUT.toSeconds())
                .timeout(Guest.STEP_TIMEOUT)
                .onTimeout(guest::blockedTasks)
                .run();
        assertThat(filled.json().get("writes").asLong()).isPositive();
    }

    @Test
    @Order(5)
    void aStepThatHangsNamesTheBlockedTasks() {
        assertThatThrownBy(guest.command("touch", "/late/file").timeout(Duration.ofSeconds(3))::run)
                .hasMessageContainingAll("did not end within", "Blocked tasks", "io_submit");
    }

    @Test
    @Order(6)
    void theNextAgentTakesOverAllButTheHungDisksAndTakesNoPartOfADevice() {
        agent.end("TERM");
        assertThat(agent.log()).contains("/dev/loop6 hangs");
        guest.script("""
                udevadm settle
                mdadm -q --stop /dev/md0
                multipathd del map mpatha
                """);
        agent.start();

        assertThat(awaitRefusal("mirror", "RAID")).contains("loop2 is a member", "loop3 is a member");
        assertThat(awaitRefusal("paths", "waits for its device")).contains("is a path of a multipath device");
        awaitReady("plain");
        assertThat(pool("raw").phase()).isNotEqualTo(StoragePoolStatus.Phase.READY);
    }

    @Test
    @Order(7)
    void poolsOpenOnceTheirDevicesAreBackUnderAnyName() {
        Map<String, String> ids = new HashMap<>();
        List.of("raw", "file", "mirror", "paths")
                .forEach(name -> ids.put(name, pool(name).poolId()));

        guest.script("""
                rm /dev/shared-lun
                mdadm -q --assemble /dev/md9 /dev/loop{2,3}
                multipath
                dmsetup resume under-raw
                dmsetup resume under-file
                """);

        ids.forEach((name, id) -> assertThat(awaitReady(name).poolId()).isEqualTo(id));
        assertThat(agent.log()).contains("from /dev/md0 to /dev/md9", "from /dev/shared-lun to /dev/dm-");
        URLS.forEach((name, url) -> assertThat(lunload(name).check(url).reads()).isPositive());
    }

    @Test
    @Order(8)
    @Tag(Tags.SLOW)
    void aPoolOnADeviceKeepsItsDataAcrossAKill() {
        try (Lunload.Load load = lunload("mirror").verify(URLS.get("mirror"))) {
            load.finish();
        }

        agent.end("KILL");
        agent.start();

        assertThat(lunload("mirror").check(URLS.get("mirror")).reads()).isPositive();
    }

    @Test
    @Order(9)
    void aDeviceGrowsUnderLoadAndGetsDiscards() {
        String device = guest.script("truncate -s 64M /growing; losetup --find --show /growing");
        declare("growing", StoragePoolSpec.device(GuestAgent.NODE, device));
        long capacityBytes = awaitReady("growing").capacityBytes();
        createVolume("growing", 1);
        lunload("growing").fill(URLS.get("growing"));

        try (Lunload.Load load = lunload("growing").verify(URLS.get("growing"))) {
            guest.script("truncate -s 128M /growing; losetup --set-capacity $1", device);
            await("growing", status -> status.capacityBytes() > capacityBytes + (48 << 20));
            load.finish();
        }
        lunload("growing").check(URLS.get("growing"));

        long takenKib = takenKib("/growing");
        cluster.remove("growing");
        // A loop device turns a discard into a hole in its file.
        Awaitility.await().atMost(Guest.STEP_TIMEOUT).until(() -> takenKib("/growing"), kib -> kib < takenKib - 6144);
        assertThat(guest.script("awk '{print $14}' /sys/block/${1##*/}/stat", device))
                .as("sectors discarded")
                .isNotEqualTo("0");
    }

    @Test
    @Order(10)
    @Tag(Tags.SLOW)
    void aFullFilesystemUnderAFileIsAFullPool() {
        guest.script("""
                truncate -s 96M /small.img; mkfs.ext4 -q -b 4096 -m 0 /small.img
                mkdir /small; mount -o loop /small.img /small
                """);
        declare("small", StoragePoolSpec.file(GuestAgent.NODE, "/small/pool.img", 256 << 20));
        assertThat(awaitReady("small").freeBytes()).isLessThan(96 << 20);
        for (String volume : List.of("kept", "spare", "waiting")) {
            createVolume(volume, List.of("small"));
        }
        List.of("kept", "spare").forEach(volume -> lunload(volume).fill(URLS.get(volume)));
        guest.script("""
                fallocate --length $(($(df --output=avail -B1 /small | tail -1) - 1048576)) /small/ballast
                dd if=/dev/zero of=/small/rest bs=4k oflag=direct 2>/dev/null || true
                """);

        try (Exec.Running filling = lunload("waiting")
                .command("fill", URLS.get("waiting"))
                .args("--seconds", Guest.LONG_TIMEOUT.toSeconds())
                .start()) {
            await(
                    "small",
                    status -> status.conditions().stream()
                            .anyMatch(condition -> String.valueOf(condition.getMessage())
                                    .contains("the host's filesystem under /small/pool.img")));
            agent.end("KILL");
            agent.start();
            lunload("kept").check(URLS.get("kept"));
            assertThat(awaitReady("small").freeBytes()).isLessThan(1 << 20);
            assertThat(filling.process().isAlive()).isTrue();

            cluster.remove("spare");
            guest.script("rm /small/ballast");

            filling.await().ok();
        }
        List.of("kept", "waiting").forEach(volume -> lunload(volume).check(URLS.get(volume)));
        assertThat(await("small", status -> status.freeBytes() > 16 << 20).phase())
                .isEqualTo(StoragePoolStatus.Phase.READY);
    }

    private static long takenKib(String file) {
        return Long.parseLong(guest.script("du -k $1 | cut -f1", file));
    }

    /** The host's pool and this one get a label for the volume of this name. */
    private static void createVolume(String name, int replicas) {
        createVolume(name, replicas == 1 ? List.of(name) : List.of(name, "node-1"));
    }

    private static void createVolume(String name, List<String> pools) {
        for (String pool : pools) {
            local.store().pools().edit(pool, found -> {
                StoragePool labelled = found.withSpec(found.getSpec());
                labelled.getMetadata().getLabels().put(name, "yes");
                return labelled;
            });
        }
        local.volumes(Waiter.quiet())
                .create(name, BlockVolumeSpec.of(8 << 20, pools.size()).withPoolSelector(Map.of(name, "yes")));
        URLS.put(name, cluster.attach(name, "node-1"));
        cluster.awaitPhase(name, "Healthy");
    }

    private static Lunload lunload(String volume) {
        return new Lunload(dir.resolve(volume + ".ledger"), "8m");
    }

    private static void declare(String name, StoragePoolSpec spec) {
        local.store().pools().create(StoragePool.of(name, spec));
    }

    private static StoragePoolStatus pool(String name) {
        return local.store().pools().get(name).orElseThrow().status();
    }

    private static StoragePoolStatus awaitReady(String name) {
        return await(name, status -> status.phase() == StoragePoolStatus.Phase.READY);
    }

    private static String awaitRefusal(String name, String word) {
        return await(
                        name,
                        status -> status.phase() == StoragePoolStatus.Phase.REFUSED
                                && status.message().contains(word))
                .message();
    }

    private static StoragePoolStatus await(String name, Predicate<StoragePoolStatus> wanted) {
        try {
            return Awaitility.await(name).atMost(Guest.STEP_TIMEOUT).until(() -> pool(name), wanted);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(e.getMessage() + guest.blockedTasks(), e);
        }
    }
}

package io.stowage.e2e.csi;

import static io.stowage.e2e.csi.Claim.filesystem;
import static io.stowage.e2e.csi.Claim.rawForOnePod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.VolumeSource;
import io.stowage.csi.PublishContext;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.node.host.FreezeGuard;
import io.stowage.csi.v1.VolumeCapability;
import io.stowage.csi.v1.VolumeUsage;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.memory.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.io.TempDir;

/**
 * The node plugin against Linux's initiator and real agents, in one boot. The first test needs a node without sessions,
 * and the last one ends the node. {@code -Dagent.away.seconds=150} outlasts Linux's default time-outs too.
 */
@Tag(Tags.GUEST)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NodePluginTest {
    private static final long MI = 1 << 20;
    private static final String NODE = "node-1";
    private static final int AWAY_SECONDS = Integer.getInteger("agent.away.seconds", 6);
    /** Defines {@code session} and {@code disk}, as folders of /sys, for the volume in $1. */
    private static final String LOCATE = """
            session=$(dirname "$(grep -l ":$1$" /sys/class/iscsi_session/*/targetname)")
            disk=$(echo "$session"/device/target*/*/block/*)
            """;
    /** Writes a file past the cache and reads it back, over and over. */
    private static final String LOAD = """
            until [[ -e /run/stop-load ]]; do
              head -c 1M /dev/urandom >/run/expected
              dd if=/run/expected of=$1 bs=64k oflag=direct conv=notrunc,fsync status=none
              dd if=$1 bs=64k count=16 iflag=direct status=none | cmp - /run/expected
              echo round
            done
            rm /run/stop-load
            """;

    private static final String OLD_PASSPHRASE = "the old p\u00e4ssphrase";
    private static final String NEW_PASSPHRASE = "--a new $passphrase";
    private static final Map<String, String> OLD_SECRET = Map.of("passphrase", OLD_PASSPHRASE + "\n");
    private static final Map<String, String> NEW_SECRET = Map.of("passphrase", NEW_PASSPHRASE);
    private static final Map<String, String> CHANGED_SECRET =
            Map.of("passphrase", NEW_PASSPHRASE, "previousPassphrase", OLD_PASSPHRASE);

    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static LocalCluster local;
    private static VolumeOperations volumes;
    private static SocketRelay agentSocket;
    private static Guest guest;
    private static GuestPlugin plugin;

    /** A call to the plugin or a wait that ends too late has most likely hung in the guest's kernel. */
    @RegisterExtension
    static final TestExecutionExceptionHandler BLOCKED_TASKS = (_, failure) -> {
        boolean late = failure instanceof ConditionTimeoutException
                || failure.toString().contains("DEADLINE_EXCEEDED");
        throw late ? new AssertionError(failure + guest.blockedTasks(), failure) : failure;
    };

    @BeforeAll
    static void boot() throws IOException {
        cluster = TestCluster.up(dir.resolve("cluster"), 2, "4Gi");
        local = LocalCluster.open(cluster.dir());
        volumes = local.volumes(Waiter.quiet());
        agentSocket = new SocketRelay(realAgentSocket());
        guest = Guest.start(dir.resolve("guest"), cluster.iscsiPort(1), agentSocket.port());
        plugin = new GuestPlugin(guest, NODE, agentSocket.port());
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = cluster;
                var _ = local;
                var _ = agentSocket;
                var _ = guest;
                var _ = plugin) {
            if (plugin != null) {
                Path logs = Files.createDirectories(Repo.root().resolve("e2e/target/logs"));
                Files.writeString(logs.resolve("node-plugin.log"), plugin.log());
            }
        }
    }

    @Test
    @Order(1)
    void bringsItsOwnDaemonToANodeWithoutOneAndNamesAMissingModule() {
        Claim claim = attach("bare", 16 * MI, rawForOnePod());
        guest.script("""
                echo 'install iscsi_tcp /bin/false' >/etc/modprobe.d/missing.conf
                rmmod iscsi_tcp
                rm /usr/bin/iscsiadm
                mv /usr/sbin/iscsiadm /root
                systemctl stop iscsid.socket iscsid.service
                """);
        try {
            assertThatThrownBy(claim::stage).hasMessageContainingAll("lacks the module iscsi_tcp", "modprobe");
            guest.script("rm /etc/modprobe.d/missing.conf");

            claim.stage();

            assertThat(guest.script("cat /proc/$(pidof iscsid)/cgroup")).endsWith("/plugin.service");
            assertThat(guest.script("find /etc/iscsi -name '*:bare'")).isEmpty();
            claim.unstage();
        } finally {
            guest.script("""
                    mv /root/iscsiadm /usr/sbin
                    kill $(pidof iscsid)
                    until systemctl -q is-active iscsid; do sleep 0.5; done
                    """);
        }
        assertThat(guest.script("for pid in $(pidof iscsid); do cat /proc/$pid/cgroup; done"))
                .doesNotContain("plugin");
    }

    /** As on Talos. Like the first test, it needs a node without sessions. */
    @Test
    @Order(2)
    @Tag(Tags.SLOW)
    void runsIscsiadmInTheContainerOfTheNodesDaemon() {
        Claim claim = attach("contained", 16 * MI, rawForOnePod());
        guest.script("""
                systemctl -q mask --runtime --now iscsid.socket iscsid.service
                modprobe overlay
                mkdir -p /run/daemon/{upper,work,root}
                systemd-run -q --unit=contained --working-directory=/run/daemon unshare --mount sh -ec '
                  mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work image root
                  cd root
                  mount --rbind /proc proc; mount --rbind /sys sys; mount --rbind /dev dev
                  mkdir -p run/lock old
                  pivot_root . old
                  exec iscsid --foreground'
                until grep -q ISCSIADM /proc/net/unix; do systemctl -q is-active contained; sleep 0.5; done
                """);
        try {
            claim.stage();

            assertThat(guest.script("find /etc/iscsi /run/daemon/upper -name '*:contained'"))
                    .isEqualTo("/run/daemon/upper/etc/iscsi/nodes/iqn.2026-12.io.stowage:contained");
            claim.unstage();
            assertNothingLeft(claim);
        } finally {
            guest.script("""
                    systemctl stop contained
                    systemctl -q unmask --runtime iscsid.socket iscsid.service
                    systemctl start iscsid
                    """);
        }
    }

    @Test
    void aNewPodGetsWhatWasFlushedAfterAnAttachmentHasFailed() throws IOException {
        volumes.create("failing", BlockVolumeSpec.of(32 * MI, 1).withPreferredNode("node-2"));
        Claim claim = attach("failing", filesystem("ext4"));
        guest.script("sysctl -q vm.dirty_writeback_centisecs=360000");
        claim.stage();
        String old = claim.publish("old", false);
        guest.script("echo flushed >$1/file; sync -f $1; sleep 1; echo stale.. 1<>$1/file", old);
        // A power cut fails the attachment only if some write is recent.
        String writes = "while dd if=/dev/zero of=$1/load bs=4k count=256 oflag=direct conv=notrunc; do :; done";
        try (Exec.Running load = guest.bash(writes, old).start()) {
            awaitRound(load);
            assertThat(diskHolds(claim, "stale..")).as("it is only cached").isFalse();
            cluster.cutPower("node-2");
            cluster.start("node-2");
            patiently().until(() -> volumes.get("failing").attachmentFailure().isPresent());
            assertThatThrownBy(() -> claim.publish("new", false)).hasMessageContaining("has failed");

            replaceAttachment(claim);
            String fresh = claim.publish("new", false);
            load.await();

            assertThat(guest.script("if sync $1/file; then echo the old mount works; fi; sync", old))
                    .isEmpty();
            assertThat(guest.script("echo more >$1/other; sync -f $1; dd if=$1/file iflag=direct status=none", fresh))
                    .isEqualTo("flushed");
        } finally {
            guest.script("sysctl -q vm.dirty_writeback_centisecs=500");
        }
        assertThat(guest.script("cat $1/other", claim.publish("old", false))).isEqualTo("more");
        claim.unpublish("old");
        claim.unpublish("new");
        claim.unstage();
        assertNothingLeft(claim);
    }

    @Test
    void aNewPodGetsTheRawDeviceOfTheNewAttachment() {
        Claim claim = attach("renewed", 16 * MI, rawForOnePod());
        claim.stage();
        guest.script("echo kept | dd of=$1 conv=fsync status=none", claim.publish("old", false));
        claim.unpublish("old");

        replaceAttachment(claim);

        assertThat(guest.script("head -c 4 $1", claim.publish("new", false))).isEqualTo("kept");
        claim.unpublish("new");
        claim.unstage();
    }

    @Test
    void trimsWhatIsNotExemptAndEndsATrimToUnstage() {
        Claim exempt = attach("exempt", 16 * MI, filesystem("ext4"));
        Claim claim = attach("trimmed", 16 * MI, filesystem("ext4")).trimmed();
        String fill = "printf 'deleted %.0s' {1..9999} >$1/file; sync -f $1";
        guest.script(fill + "; rm $1/file; sync -f $1", exempt.stage());
        String staged = claim.stage();
        guest.script(fill, staged);

        deleteAndAwaitTrim(staged, "file", () -> !diskHolds(claim, "deleted deleted"));
        // A trim that takes long, and keeps the mount busy as the real one does.
        guest.script("""
                printf '#!/bin/bash\\nexec -a long-trim sleep 600 <"${@: -1}"\\n' >/opt/image/next
                chmod +x /opt/image/next; mv /opt/image/next /opt/image/fstrim
                until pgrep -f ^long-trim; do sleep 0.5; done
                rm /opt/image/fstrim
                """);
        claim.unstage();

        assertNothingLeft(claim);
        assertThat(diskHolds(exempt, "deleted deleted")).isTrue();
        exempt.unstage();
        assertThat(plugin.log()).contains("trimmed volume trimmed").doesNotContain("cannot trim");
    }

    /** The guest has no SELinux policy, so its mount drops the option, as it would in an image that lacks the configuration. */
    @Test
    void refusesAMountThatHasLostItsSeLinuxContext() {
        Claim claim = attach(
                "labelled", 16 * MI, filesystem("ext4", "context=\"system_u:object_r:container_file_t:s0:c1,c2\""));
        String inPlugin = "nsenter --mount --target $(systemctl show -P MainPID plugin) sh -ec \"$1\"";
        guest.script(
                inPlugin, "mount --make-slave /sys; mount -t tmpfs none /sys/fs; mkdir -p /sys/fs/selinux/class/file");
        try {
            assertThatThrownBy(claim::stage).hasMessageContaining("/etc/selinux/config");
            assertThat(traces(claim)).doesNotContain("mount");
        } finally {
            guest.script(inPlugin, "umount /sys/fs");
        }

        claim.stage();
        claim.unstage();
    }

    @Test
    void stagesPublishesAndMeasuresExt4() {
        Claim claim = attach("ext4", 64 * MI, filesystem("", "noatime"));
        String staged = claim.stage();
        claim.stage();
        String writer = claim.publish("writer", false);
        claim.publish("writer", false);
        String reader = claim.publish("reader", true);

        assertThat(guest.script("echo kept >$1/file; findmnt -fno FSTYPE,OPTIONS $1; cat $2/file", writer, reader))
                .matches("ext4 +rw,noatime.*\nkept");
        assertThat(guest.command("touch", reader + "/other").run().refusal()).contains("Read-only");
        List<VolumeUsage> usage = claim.usage(writer);
        assertThat(usage.get(0).getTotal()).isBetween(50 * MI, 64 * MI);
        assertThat(usage.get(1).getUsed()).as("inodes").isEqualTo(12);
        assertThat(guest.script("iscsiadm -m node -T iqn.2026-12.io.stowage:ext4"))
                .doesNotContain("startup = automatic")
                .contains("node.startup = manual", "replacement_timeout = -1", "reopen_max = 0");
        assertThat(guest.script("dumpe2fs -h $(findmnt -fno SOURCE $1)", staged))
                .doesNotContain("orphan_file", "metadata_csum_seed");
        assertThatThrownBy(claim::unstage).hasMessageContaining("still mounted");

        claim.unpublish("reader");
        claim.unpublish("writer");
        claim.unstage();
        claim.unstage();
        assertNothingLeft(claim);

        assertThatThrownBy(claim.as(filesystem("xfs"))::stage).hasMessageContaining("holds ext4, not xfs");
        assertThatThrownBy(claim.as(filesystem("ext4", "nonsense"))::stage).hasMessageContaining("mount ended");
        claim.as(filesystem("ext4", "ro")).stage();
        assertThat(guest.script("findmnt -fno OPTIONS $1; cat $1/file", staged)).matches("ro,.*\nkept");

        guest.script(LOCATE + "umount $2; debugfs -wR 'ssv state 3' /dev/${disk##*/}", claim.name(), staged);
        claim.stage();
        assertThat(guest.script("dumpe2fs -h $(findmnt -fno SOURCE $1); cat $1/file", staged))
                .as("a filesystem marked as damaged is checked")
                .doesNotContain("with errors")
                .endsWith("kept");
        claim.unstage();
    }

    @Test
    void aRawVolumeGrowsAndIsNeverFormatted() {
        Claim claim = attach("raw", 32 * MI, rawForOnePod());
        claim.stage();
        String device = claim.publish("first", false);
        guest.script("echo precious | dd of=$1 bs=1M seek=5 conv=fsync status=none", device);
        assertThatThrownBy(() -> claim.publish("second", false)).hasMessageContaining("ReadWriteOncePod");
        claim.unpublish("first");

        device = claim.publish("second", true);
        grow(claim, device, 48 * MI);

        assertThat(guest.script("blockdev --getsize64 $1", device)).isEqualTo(Long.toString(48 * MI));
        assertThat(claim.usage(device).getFirst().getTotal()).isEqualTo(48 * MI);
        assertThat(guest.command("dd", "if=/dev/zero", "of=" + device, "count=1")
                        .run()
                        .refusal())
                .containsAnyOf("not permitted", "Read-only");
        claim.unpublish("second");
        assertThatThrownBy(claim.as(filesystem("ext4"))::stage).hasMessageContaining("has been written to");
        assertThat(guest.script(LOCATE + "dd if=/dev/${disk##*/} bs=1 skip=5M count=8 status=none", claim.name()))
                .isEqualTo("precious");

        guest.script(LOCATE + "echo 1 >$disk/device/delete", claim.name());
        claim.unstage();
        assertNothingLeft(claim);
    }

    @Test
    void xfsGrowsUnderLoadAndItsLargerCloneMountsBesideIt() {
        Claim source = attach("xfs", 300 * MI, filesystem("xfs"));
        String original = source.stage();
        guest.script("echo before >$1/file; sync -f $1", original);

        underLoad(original + "/load", () -> {
            grow(source, original, 400 * MI);
            volumes.create("clone", BlockVolumeSpec.of(600 * MI, 1).withSource(VolumeSource.ofVolume("xfs")));
        });
        Claim clone = attach("clone", filesystem("xfs"));
        String copy = clone.stage();

        assertThat(guest.script("echo after >>$1/file; cat $2/file", original, copy))
                .isEqualTo("before");
        // The log takes 64 MiB.
        assertThat(source.usage(original).getFirst().getTotal()).isBetween(330 * MI, 400 * MI);
        assertThat(clone.usage(copy).getFirst().getTotal()).isBetween(530 * MI, 600 * MI);
        assertThat(guest.script(LOCATE + "cat $disk/device/wwid", "clone"))
                .startsWith("naa.6")
                .isNotEqualTo(guest.script(LOCATE + "cat $disk/device/wwid", "xfs"));
        clone.unstage();
        source.unstage();
    }

    @Test
    void ext4GrowsUnderLoadAndWaitsForAnAgentThatIsAway() {
        Claim claim = attach("busy", 64 * MI, filesystem("ext4"));
        String staged = claim.stage();
        String reader = claim.publish("reader", true);
        assertThat(guest.script(
                        LOCATE + "cat $session/recovery_tmo $disk/device/{timeout,scsi_disk/*/max_retries}",
                        claim.name()))
                .isEqualTo("off\n3600\n-1");

        underLoad(staged + "/load", () -> {
            grow(claim, reader, 256 * MI);
            cluster.kill(NODE);
            try {
                guest.longScript("sleep $1", AWAY_SECONDS);
                claim.stage();
            } finally {
                cluster.start(NODE);
            }
        });

        assertThat(claim.usage(reader).getFirst().getTotal()).isBetween(230 * MI, 256 * MI);
        claim.unpublish("reader");
        claim.unstage();
    }

    @Test
    void stagingWaitsOutAPauseInWhichTheTargetAnswersAReset() {
        volumes.create("paused", BlockVolumeSpec.of(64 * MI, 1).withPreferredNode("node-2"));
        Claim claim = attach("paused", filesystem("ext4"));
        guest.script("echo kept >$1/file", claim.stage());
        guest.script("umount $1", claim.stagingPath());

        CompletableFuture<String> staging;
        cluster.signal("node-2", "STOP");
        try {
            staging = CompletableFuture.supplyAsync(claim::stage);
            guest.script(LOCATE + """
                    until read -r reads _ <$disk/inflight && ((reads)); do sleep 0.2; done
                    sg_reset --device --no-esc /dev/$(ls $disk/device/scsi_generic)
                    """, claim.name());
            assertThat(guest.script(LOCATE + "cat $session/state", claim.name()))
                    .isEqualTo("LOGGED_IN");
            assertThat(staging).isNotCompleted();
        } finally {
            cluster.signal("node-2", "CONT");
        }

        // On a slow machine the first try may have timed out, and the kubelet would try again.
        String staged = staging.exceptionally(_ -> claim.stage()).join();
        assertThat(guest.script("cat $1/file", staged)).isEqualTo("kept");
        claim.unstage();
    }

    @Test
    void unstagingEndsWithoutTheAgent() {
        Claim claim = attach("stranded", 64 * MI, filesystem("ext4"));
        // Without the agent, even a write to the cache may wait for ever: for a block that it must read first.
        guest.script("echo cached >$1/file", claim.stage());
        cluster.kill(NODE);
        try {
            guest.script(LOCATE + "while grep -q LOGGED_IN $session/state; do sleep 0.2; done", claim.name());

            assertThatThrownBy(claim::unstage).hasMessageContaining("cached writes are kept");
            patiently().ignoreExceptions().untilAsserted(claim::unstage);

            assertNothingLeft(claim);
        } finally {
            cluster.start(NODE);
        }
    }

    @Test
    void sweepsTheSessionOfAVolumeThatWasMovedAway() {
        Claim claim = attach("moved", 16 * MI, rawForOnePod());
        claim.stage();
        String device = claim.publish("stuck", false);

        volumes.attach("moved", "node-2", true);

        assertThat(guest.command("dd", "if=/dev/zero", "of=" + device, "bs=4k", "count=1", "oflag=direct")
                        .run()
                        .status())
                .as("a write fails instead of hanging")
                .isOne();
        patiently().until(() -> traces(claim).equals("mount"));
        claim.unpublish("stuck");
        claim.unstage();
        assertNothingLeft(claim);
    }

    @Test
    void takesItsDiskBackFromMultipathd() {
        Claim claim = attach("claimed", 64 * MI, rawForOnePod());
        claim.stage();
        guest.script(LOCATE + """
                printf 'defaults {\\n find_multipaths greedy\\n}\\n' >/etc/multipath.conf
                modprobe -a dm_multipath dm_service_time
                systemctl start multipathd
                until [[ $(ls $disk/holders) ]]; do sleep 0.2; done
                """, claim.name());
        try {
            Claim mounted = claim.as(filesystem("ext4"));
            patiently()
                    .ignoreExceptionsMatching(e -> e.getMessage().contains("/etc/multipath.conf"))
                    .untilAsserted(mounted::stage);

            assertThat(guest.script("findmnt -fno SOURCE $1", claim.stagingPath()))
                    .startsWith("/dev/sd");
            claim.unstage();
            assertNothingLeft(claim);
        } finally {
            guest.script("systemctl stop multipathd.socket multipathd; rm /etc/multipath.conf");
        }
    }

    @Test
    void anEncryptedFilesystemGrowsIsTrimmedAndIsRestoredUnderANewPassphrase() {
        Claim claim = attachEncrypted("secret", 64 * MI, filesystem("ext4")).trimmed();

        assertThatThrownBy(claim.withSecret(Map.of())::stage).hasMessageContaining("no passphrase came");
        String staged = claim.stage();
        guest.script("head -c 24M <(yes confidential) >$1/large; sync -f $1", staged);
        grow(claim, staged, 128 * MI);
        assertThat(claim.usage(staged).getFirst().getTotal()).isBetween(110 * MI, 128 * MI);

        long fullBytes = poolBytes();
        deleteAndAwaitTrim(staged, "large", () -> poolBytes() < fullBytes - 20 * MI);

        // Only the freeze flushes this file before the snapshot.
        guest.script("printf 'confidential %.0s' {1..9999} >$1/file", staged);
        cluster.stowage("snapshot", "create", "secret", "before", "--freeze").ok();
        assertThat(frozen(claim)).isFalse();
        cluster.stowage("volume", "create", "restored", "--from-snapshot", "before")
                .ok();
        claim.unstage();
        assertNothingLeft(claim);
        assertThat(cluster.stowage("volume", "get", "restored").ok()).contains("LUKS2");
        Claim restored = attach("restored", filesystem("ext4"));
        assertThatThrownBy(restored.withSecret(NEW_SECRET)::stage).hasMessageContaining("wrong passphrase");
        restored.withSecret(CHANGED_SECRET).stage();
        restored.unstage();
        assertThatThrownBy(restored.withSecret(OLD_SECRET)::stage).hasMessageContaining("wrong passphrase");
        assertThat(guest.script(
                        "grep -o confidential $1/file | wc -l",
                        restored.withSecret(NEW_SECRET).stage()))
                .isEqualTo("9999");
        assertThat(guest.script(LOCATE + "cryptsetup luksDump /dev/${disk##*/}", "restored"))
                .containsOnlyOnce("argon2id")
                .containsPattern("Memory: +32768")
                .contains("aes-xts-plain64", "offset: 16777216", "sector: 4096");
        restored.unstage();

        // The search does find what is stored in the clear, such as the name of the cipher in the header.
        assertThat(clusterFilesWith("aes-xts-plain64")).hasSize(2);
        assertThat(clusterFilesWith("confidential", "the old p", NEW_PASSPHRASE))
                .isEmpty();
        assertThat(plugin.log())
                .contains("changed the passphrase of volume restored")
                .doesNotContain("the old p", NEW_PASSPHRASE);
    }

    @Test
    @Tag(Tags.SLOW)
    void anEncryptedRawVolumeHasItsFullSizeAndChangesItsPassphraseWhileOpen() {
        Claim claim = attachEncrypted("sealed", 16 * MI, rawForOnePod());
        claim.stage();
        String device = claim.publish("first", false);
        assertThat(guest.script(
                        "echo classified | dd of=$1 bs=1M seek=5 conv=fsync status=none; blockdev --getsize64 --getss $1",
                        device))
                .isEqualTo(16 * MI + "\n512");
        claim.unpublish("first");

        device = claim.withSecret(CHANGED_SECRET).publish("second", true);
        grow(claim.withSecret(Map.of()), device, 32 * MI);
        assertThat(claim.usage(device).getFirst().getTotal()).isEqualTo(32 * MI);
        assertThat(guest.script("blockdev --getsize64 --getro $1", device)).isEqualTo(32 * MI + "\n1");
        claim.unpublish("second");

        replaceAttachment(claim);
        device = claim.withSecret(Map.of()).publish("third", false);
        assertThat(guest.script("dd if=$1 bs=1 skip=5M count=10 status=none", device))
                .isEqualTo("classified");
        assertThat(diskHolds(claim, "classified")).isFalse();
        claim.unpublish("third");
        assertThatThrownBy(claim.withSecret(NEW_SECRET).as(filesystem("ext4"))::stage)
                .hasMessageContaining("has been written to");
        claim.unstage();
        assertThatThrownBy(claim::stage).hasMessageContaining("wrong passphrase");
        claim.unstage();
        assertNothingLeft(claim);
    }

    @Test
    @Tag(Tags.SLOW)
    void anEncryptedXfsOutlivesItsAttachmentAndIsSweptWhenMovedAway() {
        Claim claim = attachEncrypted("roaming", 300 * MI, filesystem("xfs"));
        claim.stage();
        guest.script("echo flushed >$1/file; sync -f $1", claim.publish("old", false));
        replaceAttachment(claim);
        String fresh = claim.withSecret(Map.of()).publish("new", false);
        assertThat(guest.script("cat $1/file", fresh)).isEqualTo("flushed");
        assertThat(guest.script("cat $1/file", claim.publish("old", false))).isEqualTo("flushed");

        volumes.attach("roaming", "node-2", true);
        patiently().until(() -> traces(claim).equals("mount\nmapping"));
        claim.unpublish("old");
        claim.unpublish("new");
        claim.unstage();
        assertNothingLeft(claim);
    }

    @Test
    @Tag(Tags.SLOW)
    void aVolumeWithPlainDataIsNeverEncrypted() {
        Claim plain = attach("plain", 32 * MI, filesystem("ext4"));
        guest.script("echo kept >$1/file", plain.stage());
        plain.unstage();
        Claim mistaken = new Claim(
                plugin, "plain", plain.context(), plain.capability(), new VolumeContext(false, true), OLD_SECRET);
        assertThatThrownBy(mistaken::stage).hasMessageContaining("is not encrypted because it holds ext4");
        assertThat(guest.script("cat $1/file", plain.stage())).isEqualTo("kept");
        plain.unstage();
    }

    @Test
    void aKilledPluginLeavesNoFilesystemFrozen() throws IOException {
        Claim first = attach("cold", 16 * MI, filesystem("ext4"));
        Claim second = attach("colder", 16 * MI, filesystem("ext4"));
        first.stage();
        second.stage();
        try (FreezingAgent agent = new FreezingAgent(agentSocket, realAgentSocket())) {
            assertThat(agent.freeze(1, first)).isEmpty();
            assertThat(frozen(first)).isTrue();
            assertThat(agent.thaw(1, first)).isEmpty();
            assertThat(frozen(first)).isFalse();

            assertThat(agent.freeze(2, first)).isEmpty();
            assertThat(agent.freeze(3, second)).isEmpty();
            // The second guard dies with the plugin, as it would if it could not leave the cgroup.
            guest.script(
                    "pgrep -f 'stowage-freeze [^ ]*/colde[r] ' >/sys/fs/cgroup/system.slice/plugin.service/cgroup.procs");
            plugin.kill();
            try {
                patiently().atMost(FreezeGuard.FROZEN_MAX.dividedBy(2)).until(() -> !frozen(first));
                assertThat(frozen(second)).isTrue();
            } finally {
                plugin.restart();
            }
            patiently().until(() -> !frozen(second));
        }
        first.unstage();
        second.unstage();
    }

    @Test
    @Tag(Tags.SLOW)
    void aFreezeEndsAtItsLimitAtAnUnstageAndWithTheAgentButAnothersIsLeftAlone() throws IOException {
        Claim claim = attachEncrypted("thawing", 16 * MI, filesystem("ext4"));
        Claim other = attach("leaving", 16 * MI, filesystem("ext4"));
        String staged = claim.stage();
        other.stage();
        try (FreezingAgent agent = new FreezingAgent(agentSocket, realAgentSocket())) {
            guest.script("fsfreeze --freeze $1", staged);
            assertThat(agent.freeze(1, claim)).contains("something else has frozen");
            assertThat(agent.thaw(1, claim)).isNotEmpty();
            guest.script("fsfreeze --unfreeze $1", staged);

            assertThat(agent.freeze(2, claim)).isEmpty();
            assertThat(agent.freeze(3, other)).isEmpty();
            other.unstage();
            assertThat(agent.thaw(3, other)).contains("unmounted");
            assertThat(agent.freeze(4, other)).as("nothing is mounted").isEmpty();
            guest.script("touch $1/file", staged);
            assertThat(agent.thaw(2, claim)).contains("30 s");

            assertThat(agent.freeze(5, claim)).isEmpty();
        }
        patiently().atMost(FreezeGuard.FROZEN_MAX.dividedBy(2)).until(() -> !frozen(claim));
        claim.unstage();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void theNodeShutsDownAfterItsAgentHasStopped() {
        String staged = attach("last", 64 * MI, filesystem("ext4")).stage();
        guest.script("echo cached >$1/file", staged);
        cluster.kill(NODE);

        // The guest may be gone before it has answered.
        try (var _ = guest.command("systemctl", "poweroff").start()) {
            patiently().until(() -> Exec.read(dir.resolve("guest/console.log")).contains("reboot: Power down"));
        }
        assertThat(plugin.log()).contains("the node is shutting down");
    }

    private static Claim attach(String name, long sizeBytes, VolumeCapability capability) {
        volumes.create(name, sizeBytes, 2);
        return attach(name, capability);
    }

    /** The context allows mkfs, so that only what the plugin finds on the disk protects the data. */
    private static Claim attach(String name, VolumeCapability capability) {
        BlockVolume volume = volumes.attach(name, NODE, false);
        return new Claim(plugin, name, new PublishContext(volume.volumeId(), false, Encryption.of(volume)), capability);
    }

    /** As the controller makes it. */
    private static Claim attachEncrypted(String name, long sizeBytes, VolumeCapability capability) {
        BlockVolume volume = BlockVolume.of(name, BlockVolumeSpec.of(sizeBytes + Encryption.HEADER_BYTES, 2));
        Encryption.mark(volume, true);
        local.store().volumes().create(volume);
        volumes.awaitUsable(name);
        return attach(name, capability).withSecret(OLD_SECRET);
    }

    private static Path realAgentSocket() {
        return cluster.dir().resolve(NODE).resolve("agent.sock");
    }

    /** Only a filesystem that is frozen already refuses a freeze as busy. */
    private static boolean frozen(Claim claim) {
        return guest.script("if fsfreeze --freeze $1 2>&1; then fsfreeze --unfreeze $1; fi", claim.stagingPath())
                .contains("busy");
    }

    private static long poolBytes() {
        return Scrape.of(local, NODE).sum("pool_used_bytes");
    }

    /** Pools, logs and resources. */
    private static List<String> clusterFilesWith(String... texts) {
        return Exec.of(
                        "bash",
                        "-c",
                        "LC_ALL=C grep -rlFs --exclude-dir=.jars -e \"$1\" \"$2\" || true",
                        "search",
                        String.join("\n", texts),
                        cluster.dir())
                .ok()
                .lines()
                .toList();
    }

    private static void grow(Claim claim, String path, long sizeBytes) {
        long headerBytes = Encryption.headerBytes(claim.context().encrypted());
        volumes.change(claim.name(), spec -> spec.withSizeBytes(sizeBytes + headerBytes));
        patiently().until(() -> volumes.get(claim.name()).expanded());
        assertThat(claim.expand(path, sizeBytes)).isEqualTo(sizeBytes);
    }

    /** The load has begun before the action, goes on after it, and must see no error. */
    private static void underLoad(String file, Runnable action) {
        try (Exec.Running load = guest.bash(LOAD, file).start()) {
            try {
                awaitRound(load);
                action.run();
                awaitRound(load);
            } finally {
                guest.command("touch", "/run/stop-load").ok();
            }
            load.await().ok();
        }
    }

    private static void awaitRound(Exec.Running load) {
        int before = load.output().length();
        patiently()
                .until(() -> load.output().length() > before || !load.process().isAlive());
    }

    /** As the controller does for a pod that waits. */
    private static void replaceAttachment(Claim claim) {
        volumes.change(claim.name(), spec -> spec.withAttachment(AttachmentRequest.to(NODE)));
        patiently().until(() -> volumes.get(claim.name()).servingOn(NODE));
    }

    /**
     * ext4 skips a block group until something is freed in it, and forgets what was freed during the group's trim. So
     * this keeps freeing blocks, without writing any that could cover the file's.
     */
    private static void deleteAndAwaitTrim(String staged, String file, Callable<Boolean> trimmed) {
        guest.script("fallocate -l 2M $1/spare; rm $1/$2; sync -f $1", staged, file);
        patiently().until(() -> {
            guest.script("truncate -s -4K $1/spare; sync -f $1", staged);
            return trimmed.call();
        });
    }

    private static boolean diskHolds(Claim claim, String text) {
        String count = "dd if=/dev/${disk##*/} bs=1M iflag=direct status=none | grep -acF \"$2\" || true";
        return !guest.script(LOCATE + count, claim.name(), text).equals("0");
    }

    private static void assertNothingLeft(Claim claim) {
        assertThat(traces(claim)).isEmpty();
    }

    private static String traces(Claim claim) {
        return guest.script("""
                if grep -qs ":$1$" /sys/class/iscsi_session/*/targetname; then echo session; fi
                if compgen -G "/etc/iscsi/nodes/*:$1" >/dev/null; then echo record; fi
                if grep -q "/$1 " /proc/self/mountinfo; then echo mount; fi
                if grep -qs "^stowage-$1-" /sys/block/dm-*/dm/name; then echo mapping; fi
                """, claim.name());
    }

    private static ConditionFactory patiently() {
        return Awaitility.await()
                .atMost(Guest.STEP_TIMEOUT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(1));
    }
}

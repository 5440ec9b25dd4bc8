package io.stowage.e2e.sharing;

import org.awaitility.Awaitility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real VM migrates live between two nodes' LUNs, in the steps that KubeVirt takes. */
@Tag(Tags.LIBISCSI)
@Tag(Tags.GUEST)
class LiveMigrationTest {
    /** Each round checks what it wrote to its block 16 rounds ago, overwrites it, and flushes. Nothing is cached. */
    private static final String INIT = """
        #!/busybox sh
        /busybox mkdir /bin && /busybox ln /busybox /bin/busybox && /bin/busybox --install /bin
        export PATH=/bin
        grep insmod /init | sh
        mount -t devtmpfs dev /dev
        until [ -b /dev/vda ]; do sleep 1; done
        content() { yes "round $1" | head -c 65536 >/wanted; }
        round=0
        while :; do
          block=$((round % 16))
          if [ $round -ge 16 ]; then
            content $((round - 16))
            dd if=/dev/vda of=/found bs=64k skip=$block count=1 iflag=direct status=none && cmp /wanted /found || echo WRONG
          fi
          content $round
          dd if=/wanted of=/dev/vda bs=64k seek=$block oflag=direct conv=fsync status=none || echo WRONG
          echo "done $round"
          round=$((round + 1))
        done
        """;

    private static final int ROUNDS = 32;

    @TempDir
    Path dir;

    private final List<Vm> vms = new ArrayList<>();

    private record Vm(Exec.Running qemu, Path monitor, Path console) {
        List<Integer> rounds() {
            String text = Files.exists(console) ? Exec.read(console) : "";
            assertThat(text).doesNotContain("WRONG", "error");
            assertThat(qemu.process().isAlive()).as(qemu.output()).isTrue();
            return Pattern.compile("done (\\d+)\\s")
                    .matcher(text)
                    .results()
                    .map(round -> Integer.valueOf(round.group(1)))
                    .toList();
        }

        void awaitRounds() {
            int wanted = rounds().size() + ROUNDS;
            Awaitility.await("the VM's checks").atMost(Guest.LONG_TIMEOUT).until(() -> rounds().size() >= wanted);
        }

        void migrateTo(Path socket) throws IOException {
            try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(monitor))) {
                channel.write(ByteBuffer.wrap(
                        ("migrate_set_parameter downtime-limit 2000\nmigrate unix:" + socket + "\n").getBytes(UTF_8)));
                // The monitor drops what it has not read when its client leaves.
                Wait.until("the migration", () -> !Files.exists(socket));
            }
        }
    }

    @AfterEach
    void stopTheVms() {
        vms.forEach(vm -> vm.qemu.close());
    }

    @Test
    void aVmThatChecksItsDiskMigratesThereAndBack() throws IOException {
        makeInitrd();
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "256Mi")) {
            SharedVolume volume = new SharedVolume(cluster, "disk").attach("node-1");
            Vm vm = start(volume.url("node-1"));
            vm.awaitRounds();

            for (List<String> move : List.of(List.of("node-1", "node-2"), List.of("node-2", "node-1"))) {
                Path incoming = dir.resolve("in" + vms.size());
                Vm next = start(volume.attach(move.getLast()).url(move.getLast()), "-incoming", "unix:" + incoming);
                Wait.until("the next VM to listen", () -> Files.exists(incoming));
                vm.migrateTo(incoming);
                next.awaitRounds();
                assertThat(next.rounds().getFirst())
                        .as("it goes on, and has not booted anew")
                        .isGreaterThan(vm.rounds().getLast());

                vm.qemu.stop();
                volume.call("detach", "--node", move.getFirst()).ok();
                assertThat(volume.targetNode()).isEqualTo(move.getLast());
                next.awaitRounds();
                assertThat(next.qemu.output())
                        .as("qemu has not had to log in again")
                        .doesNotContainIgnoringCase("iscsi");
                vm = next;
            }
        }
    }

    /** The guest's own has busybox and the drivers, and the kernel unpacks one archive after another. */
    private void makeInitrd() throws IOException {
        Files.writeString(dir.resolve("check"), INIT);
        Exec.of(
                        "sh",
                        "-ec",
                        "chmod +x check; { cat \"$STOWAGE_GUEST_IMAGE/initrd\"; echo check | cpio --quiet -o -H newc; } >initrd")
                .in(dir)
                .ok();
    }

    private Vm start(String url, Object... more) {
        Path monitor = dir.resolve("monitor" + vms.size());
        Path console = dir.resolve("console" + vms.size());
        Exec qemu = Exec.of(
                        "qemu-system-x86_64",
                        "-accel",
                        "tcg",
                        "-cpu",
                        "Nehalem",
                        "-m",
                        "192M",
                        "-nodefaults",
                        "-display",
                        "none")
                .args(
                        "-kernel",
                        Path.of(System.getenv("STOWAGE_GUEST_IMAGE"), "kernel"),
                        "-initrd",
                        dir.resolve("initrd"),
                        "-append",
                        "console=ttyS0 quiet mitigations=off cryptomgr.notests rdinit=/check")
                .args(
                        "-serial",
                        "file:" + console,
                        "-monitor",
                        "unix:" + monitor + ",server,nowait",
                        "-drive",
                        "file=" + url + ",if=virtio,format=raw,cache=none")
                .args(more);
        vms.add(new Vm(qemu.start(), monitor, console));
        return vms.getLast();
    }
}

package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Local volumes of a real kubelet move to Stowage, with the real image, and images pass through its node pod. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.GUEST)
@Tag(Tags.ROOT)
@Tag(Tags.SLOW)
class KubeletMigrationTest {
    private static final String NODE = "guest-1";
    private static final String CLASS = "stowage-1";
    private static final String PATIENTLY = "--timeout=" + KubeletCluster.PATIENCE.toSeconds();
    private static final int DEVICE_BYTES = 32 << 20;

    /** One for each file, since tar lists them in the filesystem's order. 188 is setxattr on x86-64. */
    private static final String ATTRIBUTES = """
        set_attribute() {
          perl -e '$value = pack "H*", pop; syscall(188, @ARGV, $value, length $value, 0) == 0 or die $!' "$@"
        }
        set_attribute ./link user.colour 720064
        set_attribute ./private trusted.note 6f6b
        set_attribute ./program security.capability 0100000200200000000000000000000000000000
        set_attribute ./shared system.posix_acl_default 0200000001000700ffffffff020005002a00000004000500ffffffff10000700ffffffff20000000ffffffff
        mknod null c 1 3
        """;

    private static final String ENCRYPTED = """
        {apiVersion: v1, kind: Secret, metadata: {name: shared-key}, stringData: {passphrase: only for a test}}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: encrypted}
        provisioner: csi.stowage.io
        parameters:
          replicas: "1"
          encrypted: "true"
          csi.storage.k8s.io/node-stage-secret-name: ${pvc.name}-key
          csi.storage.k8s.io/node-stage-secret-namespace: ${pvc.namespace}
        """;

    @TempDir
    static Path dir;

    private static KubeletCluster cluster;
    private static ControlPlane plane;
    private static Guest guest;

    @BeforeAll
    static void start() throws IOException {
        Path image = dir.resolve("image.tar");
        KubeletCluster.buildImage(Repo.root(), image);
        cluster = new KubeletCluster(dir);
        cluster.start(1, 1, List.of(image));
        plane = cluster.plane();
        guest = cluster.guest(NODE);
        cluster.install("--set", "drainGuard=false");
        KubeletCluster.slowly("room in the class")
                .until(() -> plane.store().pools().list().stream()
                                .filter(StoragePool::ready)
                                .count()
                        == 2);
    }

    @AfterAll
    static void stop() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void filesMoveAlthoughTheCommandIsKilledAtEachStep() throws IOException, InterruptedException {
        guest.script("mkdir /var/old\n" + ForeignVolumes.PLANT + ATTRIBUTES, "/var/old");
        String original = guest.script(ForeignVolumes.FINGERPRINT, "/var/old");
        plane.apply(ForeignVolumes.local("default", "files", "/var/old", NODE, "Filesystem"));
        new Workloads(plane).awaitBound("files");

        List<String> moves = new ArrayList<>();
        while (isKilledAfterAMove(moves)) {
            assertThat(moves).hasSizeLessThan(30);
        }
        System.out.println("killed after: " + moves);
        assertThat(moves).hasSizeGreaterThan(12);

        String mounted = mount("files");
        assertThat(guest.script(ForeignVolumes.FINGERPRINT, mounted)).isEqualTo(original);
        assertThat(Long.parseLong(guest.script("stat -c %b \"$1/sparse\"", mounted)))
                .isLessThan(100);
        assertThat(guest.script(ForeignVolumes.FINGERPRINT, "/var/old")).isEqualTo(original);
        assertThat(plane.client()
                        .persistentVolumes()
                        .withName("files")
                        .require()
                        .getSpec()
                        .getPersistentVolumeReclaimPolicy())
                .isEqualTo("Retain");
    }

    /** Starts a pod on the claim, and returns where its node has the volume. */
    private static String mount(String claim) {
        plane.apply(Workloads.pod(claim, NODE)
                .replace("image: app", "image: \"stowage:0.2.0\", command: [sleep, infinity]"));
        plane.kubectl("wait", "--for=condition=Ready", "pod/" + claim, PATIENTLY + "s")
                .timeout(KubeletCluster.PATIENCE)
                .ok();
        return guest.script(
                "echo /var/lib/kubelet/pods/*/volumes/kubernetes.io~csi/$1/mount",
                new Workloads(plane).awaitBound(claim));
    }

    /** The second move reads through NFS, as it would from a shared volume of Longhorn's. */
    @Test
    void aSharedClaimMovesInAndThenToAnEncryptedClass() {
        guest.script("mkdir -p /var/shared/files\n" + ForeignVolumes.PLANT, "/var/shared/files");
        String original = guest.script(ForeignVolumes.FINGERPRINT, "/var/shared/files");
        plane.apply(ENCRYPTED
                + ForeignVolumes.local("default", "shared", "/var/shared", NODE, "Filesystem")
                        .replace("ReadWriteOnce", "ReadWriteMany"));
        new Workloads(plane).awaitBound("shared");

        stowage("migrate", "default/shared", "--to", CLASS);
        stowage("migrate", "default/shared", "--to", "encrypted");
        String mounted = mount("shared");
        assertThat(guest.script("stat -f -c %T \"$1\"", mounted)).isEqualTo("nfs");
        // NFS shows the modes as an attribute too.
        String withoutAcls = ForeignVolumes.FINGERPRINT.replace("--format", "--xattrs-exclude=system.nfs4_* --format");
        assertThat(guest.longScript(withoutAcls, mounted + "/files")).isEqualTo(original);
        assertThat(stowage("volume", "export", "default/shared", dir.resolve("shared.out"), "--node", NODE))
                .isEmpty();
        assertThat(Exec.of("head", "-c", 4, dir.resolve("shared.out")).ok()).isEqualTo("LUKS");
    }

    /** Sends SIGKILL as soon as the command tells of a change. False if it ended by itself. */
    private static boolean isKilledAfterAMove(List<String> moves) throws IOException, InterruptedException {
        Process command = new ProcessBuilder(
                        Repo.launcher().toString(),
                        "migrate",
                        "default/files",
                        "--to",
                        CLASS,
                        PATIENTLY,
                        "--kubeconfig=" + plane.kubeconfig())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader lines = command.inputReader(StandardCharsets.UTF_8)) {
            String line = lines.lines()
                    .filter(said -> !said.startsWith("Waiting"))
                    .findFirst()
                    .orElseThrow();
            if (line.matches("error.*|rolling back|the claim .* (has moved|already).*")) {
                assertThat(line + lines.lines().toList()).doesNotContain("error");
                return false;
            }
            moves.add(line);
            return true;
        } finally {
            command.destroyForcibly().waitFor();
        }
    }

    @Test
    void aDeviceMovesSparselyAndIsExported() throws IOException {
        Path original = image(guest.share().resolve("device.raw"));
        String device = guest.script("cp /share/device.raw /var/device.raw && losetup --find --show /var/device.raw");
        plane.apply(ForeignVolumes.local("default", "device", device, NODE, "Block"));
        new Workloads(plane).awaitBound("device");

        stowage("migrate", "default/device", "--to", CLASS);
        Path exported = dir.resolve("device.out");
        stowage("volume", "export", "default/device", exported, "--node", NODE);
        assertThat(exported).hasSameBinaryContentAs(original);
        assertThat(stowage("snapshot", "create", "default/device", "moved")).contains("moved");
        assertThat(plane.stowage("snapshot", "ranges", "moved").ok().lines()).hasSize(2);
    }

    @Test
    void anImageBecomesAClaimAlthoughItsConnectionBreaks() throws IOException {
        Path original = image(dir.resolve("import.raw"));
        Path pipe = dir.resolve("pipe");
        Exec.of("mkfifo", pipe).ok();
        byte[] data = Files.readAllBytes(original);
        try (Exec.Running command = plane.stowage("volume", "import", "imported", pipe, "--size", DEVICE_BYTES)
                .args("--replicas=1", "--claim=default/imported", "--node", NODE, PATIENTLY)
                .timeout(KubeletCluster.PATIENCE)
                .start()) {
            try (OutputStream input = Files.newOutputStream(pipe)) {
                // This returns once the command has logged in, and has read most of it.
                input.write(data, 0, DEVICE_BYTES / 2);
                guest.script("kill -KILL $(pgrep -f '^socat .* TCP:')");
                input.write(data, DEVICE_BYTES / 2, DEVICE_BYTES / 2);
            }
            command.await().ok();
        }
        assertThat(new Workloads(plane).awaitBound("imported")).isEqualTo("imported");

        Path exported = dir.resolve("import.out");
        stowage("volume", "export", "default/imported", exported, "--node", NODE);
        assertThat(exported).hasSameBinaryContentAs(original);
    }

    private static String stowage(Object... args) {
        return plane.stowage(args)
                .args(PATIENTLY)
                .timeout(KubeletCluster.PATIENCE)
                .ok();
    }

    private static Path image(Path path) throws IOException {
        byte[] data = new byte[3 << 20];
        new Random(1).nextBytes(data);
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(1 << 20);
            file.write(data);
            file.seek(DEVICE_BYTES - 100);
            file.write(data, 0, 100);
        }
        return path;
    }
}

package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static io.stowage.e2e.kubernetes.KubeletCluster.PATIENCE;
import static io.stowage.e2e.kubernetes.KubeletCluster.slowly;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real kubelet in a guest runs the chart's DaemonSet, from the image that one command builds and pushes. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.GUEST)
@Tag(Tags.ROOT)
@Tag(Tags.SLOW)
class KubeletTest {
    private static final String NODE = "guest-1";
    private static final int PROGRESS_WRITES = 100;

    @TempDir
    static Path dir;

    private static Registry registry;
    private static KubeletCluster cluster;
    private static ControlPlane plane;
    private static Installation stowage;
    private static Guest guest;
    private static Workloads user;

    @BeforeAll
    static void start() throws IOException {
        registry = new Registry(dir.resolve("registry"));
        Path image = dir.resolve("image.tar");
        assertThat(KubeletCluster.buildImage(Repo.root(), image, "--plain-http", registry.repository()))
                .contains("image.repository=" + registry.repository(), "image.tag=0.2.0");
        cluster = new KubeletCluster(dir);
        cluster.start(1, 2, List.of(image), registry.port());
        plane = cluster.plane();
        stowage = cluster.stowage();
        user = new Workloads(plane);
        guest = cluster.guest(NODE);
        guest.script("modprobe scsi_debug dev_size_mb=256");

        // Under fio, the agent does better to compile early.
        cluster.install(
                "--set",
                "node.agent.javaOptions=-Xmx256m -XX:MaxDirectMemorySize=512m -XX:TieredStopAtLevel=1",
                "--set-json",
                "pools[3]={\"name\": \"disk\", \"devices\": [\"/dev/disk/by-id/scsi-3333333*\"]}");
        slowly("the guest's file pool and disk pool")
                .untilAsserted(() ->
                        assertThat(plane.store().pools().list()).hasSize(4).allMatch(StoragePool::ready));
        assertThat(cluster.pluginOf(NODE).getTopologyKeys()).containsExactly("stowage.io/node-plugin");
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = registry;
                var _ = cluster) {
            // Closes both, whichever fails.
        }
    }

    @Test
    void fioRunsOnThreeReplicasAndOutlivesTheAgentsPod() throws IOException {
        // The Job is not root, so it can write only because of its fsGroup.
        plane.kubectl("apply", "-k", shortenedFioJob()).ok();
        assertThat(outputOf("job-name=fio-3")).contains("benchtest", "err= 0");
        assertThat(user.awaitHealthy(user.awaitBound("fio-3")).status().replicas())
                .extracting(ReplicaStatus::node)
                .containsExactlyInAnyOrder(NODE, "node-1", "node-2");

        plane.apply("""
                apiVersion: v1
                kind: Pod
                metadata: {name: verify, labels: {app: verify}}
                spec:
                  restartPolicy: Never
                  securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
                  containers:
                    - name: fio
                      image: stowage:0.2.0
                      command: [fio, --trigger-file=/tmp/stop, --name=verify, --filename=/volume/test, --size=4m,
                                --direct=1, --ioengine=libaio, --iodepth=16, --rw=randwrite, --bs=4k, --time_based,
                                --runtime=1h, --verify=crc32c, --verify_backlog=32, --verify_fatal=1]
                      volumeMounts: [{name: volume, mountPath: /volume}]
                  volumes: [{name: volume, persistentVolumeClaim: {claimName: fio-3}}]
                """);
        slowly("fio to start").until(() -> phaseOf("app=verify").equals("Running"));
        awaitWrites();
        assertThat(plane.kubectl("exec", "verify", "--", "stat", "-c", "%g %A", "/volume", "/volume/test")
                        .ok()
                        .lines())
                .as("the volume has changed from the Job's fsGroup to this pod's")
                .satisfiesExactly(
                        folder -> assertThat(folder).startsWith("2000 drwxrws"),
                        file -> assertThat(file).startsWith("2000 -rw-rw"));
        stowage.awaitGuards(NODE, "node-1", "node-2");
        String before = nodePod().getMetadata().getName();
        plane.kubectl("delete", "pod", "-n", NAMESPACE, before).ok();
        slowly("a new node pod").ignoreExceptions().until(() -> Readiness.isPodReady(nodePod()));
        awaitWrites();
        plane.kubectl("exec", "verify", "--", "touch", "/tmp/stop").run();

        // fio prints a summary of its checking reads only after a whole pass, but always counts them.
        assertThat(outputOf("app=verify")).contains("err= 0").containsPattern("issued rwts: total=[1-9][0-9]*,[1-9]");
        assertThat(nodePod().getStatus().getContainerStatuses())
                .extracting(ContainerStatus::getRestartCount)
                .containsOnly(0);
        assertThat(guest.script("dmesg"))
                .contains("conn error")
                .doesNotContain("I/O error", "Remounting filesystem read-only");

        plane.kubectl("delete", "job/fio-3", "pod/verify", "pvc/fio-3").ok();
        awaitCleanNode();
    }

    /** The other pods run from files that the host has unpacked. */
    @Test
    void theKubeletPullsThePushedImage() {
        plane.kubectl(
                        "run",
                        "pulled",
                        "--restart=Never",
                        "--image",
                        registry.repository() + ":0.2.0",
                        "--",
                        "--version")
                .ok();

        assertThat(outputOf("run=pulled")).contains("stowage 0.2.0");
        plane.kubectl("delete", "pod/pulled").ok();
    }

    @Test
    @Tag(Tags.SOAK)
    void helmTestAndTheBenchmarkPassSideBySide() {
        String patience = PATIENCE.toSeconds() + "s";
        try (Exec.Running helmTest = plane.helm("test", "stowage", "--timeout", patience)
                .timeout(PATIENCE.plusMinutes(1))
                .start()) {
            assertThat(plane.stowage("bench", "--storage-class", "stowage-2", "--size", "4Mi", "--time", "2s")
                            .args("--timeout", patience, "--report-dir", dir.resolve("report"))
                            .timeout(PATIENCE)
                            .ok())
                    .containsPattern("stowage-2 +[0-9]");
            assertThat(helmTest.await().ok()).contains("Succeeded");
        }
        awaitCleanNode();
    }

    private static Path shortenedFioJob() throws IOException {
        Path overlay = Files.createDirectories(dir.resolve("fio")).toRealPath();
        Files.writeString(overlay.resolve("kustomization.yaml"), """
                resources: ["%s"]
                images: [{name: stowage, newName: stowage, newTag: 0.2.0}]
                patches:
                  - target: {kind: Job}
                    patch: |
                      - {op: replace, path: /spec/template/spec/containers/0/command/2, value: --size=4m}
                      - {op: replace, path: /spec/template/spec/containers/0/command/11, value: --runtime=%d}
                """.formatted(
                overlay.relativize(Repo.root().resolve("fio-jobs/base/3").toRealPath()),
                Integer.getInteger("fio.seconds", 5)));
        return overlay;
    }

    /** Fails unless the pod with that label succeeds. */
    private static String outputOf(String label) {
        String phase =
                slowly("the end of " + label).until(() -> phaseOf(label), List.of("Succeeded", "Failed")::contains);
        String output = plane.kubectl("logs", "-l", label, "--tail=-1").ok();
        assertThat(phase).as(output).isEqualTo("Succeeded");
        return output;
    }

    private static String phaseOf(String label) {
        return plane.client().pods().inNamespace("default").withLabelSelector(label).list().getItems().stream()
                .map(pod -> pod.getStatus().getPhase())
                .findFirst()
                .orElse("Pending");
    }

    private static Pod nodePod() {
        return plane.pods("node").getFirst();
    }

    private static void awaitWrites() {
        long before = completedWrites();
        slowly("writes to the volume").until(() -> completedWrites() >= before + PROGRESS_WRITES);
    }

    private static long completedWrites() {
        return Long.parseLong(
                guest.script("awk '{ print $5 }' /sys/class/iscsi_session/*/device/target*/*/block/*/stat"));
    }

    private static void awaitCleanNode() {
        user.awaitNothingLeft();
        stowage.awaitGuards();
        assertThat(guest.script("ls /sys/class/iscsi_session; grep csi.stowage.io /proc/mounts || true"))
                .isEmpty();
    }
}

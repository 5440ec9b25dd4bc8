package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.KubeletCluster.PATIENCE;
import static io.stowage.e2e.kubernetes.KubeletCluster.slowly;
import static io.stowage.e2e.kubernetes.KubeletCluster.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.e2e.fixture.FirstRelease;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pod moves between two real kubelets. The third replica of its volume is with an agent on the host. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.GUEST)
@Tag(Tags.ROOT)
@Tag(Tags.SLOW)
class TwoKubeletsTest {
    private static final String URL_OF_THE_SESSION = """
            cd /sys/class/iscsi_session/*
            echo "iscsi://$(<username)%$(<password)@127.0.0.1:3260/$(<targetname)/0"
            """;

    @TempDir
    Path dir;

    private KubeletCluster cluster;
    private ControlPlane plane;
    private CheckedWriter writer;
    private String volume;
    private List<String> replicaIds;
    /** The node on which the pod starts, and the other. */
    private String first;

    private String second;

    @BeforeEach
    void installTheFirstRelease() throws IOException {
        Path released = FirstRelease.launcher().getParent();
        List<Path> images = List.of(dir.resolve("released.tar"), dir.resolve("current.tar"));
        KubeletCluster.buildImage(released, images.getFirst());
        KubeletCluster.buildImage(Repo.root(), images.getLast());
        cluster = new KubeletCluster(dir);
        cluster.start(2, 1, images);
        plane = cluster.plane();
        cluster.stowage().useRelease(released);
        cluster.install("--set", "deleteStuckPodsAfter=15s");
    }

    @AfterEach
    void stop() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    /** One test, since each step needs the one before, and a cluster takes minutes to start. */
    @Test
    void aStatefulSetKeepsItsDataThroughAnUpgradeAPowerCutAndADrain() throws Throwable {
        step("the first writes", this::startWriting);
        step("an upgrade to a wrong tag", this::refuseAWrongTag);
        step("the upgrade", this::upgrade);
        String oldUrl = cluster.guest(first).script(URL_OF_THE_SESSION);
        step("the power cut", this::cutThePower);
        step("the node's return", () -> bringTheNodeBack(oldUrl));
        step("the drain", this::drain);
        step("the scrub", this::scrub);
        step("doctor, top and a ping", this::reachAcrossNodes);
        cluster.stowage().assertNothingWasForbidden();
    }

    private void startWriting() throws IOException {
        // On a busy host, the kubelets' polling would leave the agents too little time to answer each other.
        cluster.guestNames()
                .forEach(node -> cluster.guest(node).script("systemctl set-property system.slice CPUWeight=15"));
        writer = new CheckedWriter(cluster);
        volume = new Workloads(plane).awaitBound(CheckedWriter.CLAIM);
        first = Wait.on("the pod's node").until(() -> writer.pod().getSpec().getNodeName(), node -> node != null);
        second = first.equals("guest-1") ? "guest-2" : "guest-1";
        writer.awaitWrites(first);
        replicaIds = status().replicas().stream().map(ReplicaStatus::id).toList();
        assertThat(status().replicas())
                .extracting(ReplicaStatus::node)
                .containsExactlyInAnyOrder(first, second, "node-1");
        awaitCaughtUp();
    }

    private void upgrade() {
        String uid = writer.pod().getMetadata().getUid();
        assertThat(imagesOfNodePods()).containsOnly("stowage:0.1.0");

        cluster.stowage().upgrade(PATIENCE, "--reuse-values");
        cluster.awaitNodePods();
        awaitCaughtUp();
        cluster.stowage().replaceAgents();
        writer.awaitWrites(first);
        slowly("this version's agents")
                .untilAsserted(() -> assertThat(plane.store().pools().list())
                        .hasSize(3)
                        .allMatch(pool ->
                                pool.ready() && pool.status().agent().version().equals("0.2.0")));
        awaitCaughtUp();

        assertThat(imagesOfNodePods()).containsOnly("stowage:0.2.0");
        assertThat(writer.pod().getMetadata().getUid()).isEqualTo(uid);
        assertThat(cluster.guest(first).script("dmesg"))
                .as("the target has restarted")
                .contains("conn error");
        assertNoErrorOn(first);
    }

    /** No registry is asked for it. */
    private void refuseAWrongTag() {
        List<String> before = uidsOfNodePods();

        assertThat(plane.helm("upgrade", "stowage", ControlPlane.CHART, "--reuse-values", "--timeout=40s")
                        .args("--set", "image.tag=wrong,image.pullPolicy=Never")
                        .run()
                        .refusal())
                .contains("pre-upgrade hooks failed");

        assertThat(uidsOfNodePods()).isEqualTo(before);
        writer.awaitWrites(first);
    }

    private void reachAcrossNodes() {
        cluster.assertDoctorAndTopReachTheGuests(first);
        plane.kubectl("uncordon", second).ok();
        String address = slowly("the guard of " + second)
                .ignoreExceptions()
                .until(
                        () -> plane.pods("drain-guard").stream()
                                .filter(pod -> pod.getSpec().getNodeName().equals(second))
                                .map(pod -> pod.getStatus().getPodIP())
                                .findFirst()
                                .orElseThrow(),
                        found -> !found.isEmpty());
        plane.kubectl("exec", CheckedWriter.POD, "--", "ping", "-c", 1, "-w", 60, address)
                .ok();
    }

    private void cutThePower() throws IOException {
        writer.awaitWrites(first);
        cluster.guest(first).cutPower();

        writer.awaitResumed(second, writer.finish(first));
        new Workloads(plane).awaitEvent(CheckedWriter.POD, "has lost its volumes");
        assertThat(status().phase()).isEqualTo(BlockVolumeStatus.Phase.DEGRADED);
    }

    private void bringTheNodeBack(String oldUrl) {
        Guest returned = cluster.guest(first);
        returned.boot();
        awaitCaughtUp();
        cluster.awaitNodePods();

        assertThat(status().attachment().orElseThrow().node()).isEqualTo(second);
        slowly("the kubelet to clear away the old pod's volume")
                .until(
                        () -> returned.script("find /var/lib/kubelet -name vol_data.json 2>/dev/null || true"),
                        String::isEmpty);
        assertThatThrownBy(() -> returned.logIn(oldUrl)).hasMessageContaining("non-retryable iSCSI login failure");
        returned.script("iscsiadm -m node -o delete");
        assertThat(writer.flushedBytes(first)).as("writes of the old pod").isZero();
        writer.awaitWrites(second);
        assertNoErrorOn(second);
    }

    private void drain() throws IOException {
        plane.kubectl("drain", second, "--ignore-daemonsets", "--delete-emptydir-data")
                .timeout(PATIENCE)
                .ok();

        writer.awaitResumed(first, writer.finish(second));
        assertThat(cluster.guest(second).script("ls /sys/class/iscsi_session")).isEmpty();
        assertNoErrorOn(first);
        assertNoErrorOn(second);
    }

    /** A replica that had missed a write would need a repair. */
    private void scrub() {
        awaitCaughtUp();
        plane.stowage("volume", "scrub", volume, "--timeout", PATIENCE.toSeconds() + "s")
                .timeout(PATIENCE)
                .ok();

        ScrubStatus scrub = status().scrub();
        assertThat(scrub.checkedBytes()).isPositive();
        assertThat(scrub.repairedBlocks()).isZero();
    }

    /** The same three replicas are in sync: none has been replaced. */
    private void awaitCaughtUp() {
        slowly("three replicas in sync").untilAsserted(() -> {
            BlockVolumeStatus status = status();
            assertThat(status.phase()).as(status.message()).isEqualTo(BlockVolumeStatus.Phase.HEALTHY);
            assertThat(status.replicas()).extracting(ReplicaStatus::id).containsExactlyInAnyOrderElementsOf(replicaIds);
        });
    }

    /** The writer's script ends at its first error. */
    private void assertNoErrorOn(String node) {
        assertThat(writer.pod().getStatus().getContainerStatuses()).allMatch(writing -> writing.getRestartCount() == 0);
        assertThat(cluster.guest(node).script("dmesg"))
                .doesNotContain("I/O error", "EXT4-fs error", "Remounting filesystem read-only");
    }

    private BlockVolumeStatus status() {
        return plane.store().volumes().get(volume).orElseThrow().status();
    }

    private List<String> imagesOfNodePods() {
        return plane.pods("node").stream()
                .flatMap(pod -> pod.getSpec().getContainers().stream())
                .map(container -> container.getImage())
                .toList();
    }

    private List<String> uidsOfNodePods() {
        return plane.pods("node").stream()
                .map(pod -> pod.getMetadata().getUid())
                .toList();
    }
}

package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.KubeletCluster.PATIENCE;
import static io.stowage.e2e.kubernetes.KubeletCluster.slowly;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsStatus;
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

/** Pods on two real kubelets share an encrypted ReadWriteMany claim, whose server is NFS-Ganesha in the real image. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.GUEST)
@Tag(Tags.ROOT)
@Tag(Tags.SLOW)
class SharedFilesTest {
    private static final String FIRST = "guest-1";
    private static final String SECOND = "guest-2";

    private static final String CLAIM =
            """
        apiVersion: v1
        kind: Secret
        metadata: {name: luks}
        stringData: {passphrase: a passphrase for this test}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: encrypted}
        provisioner: csi.stowage.io
        parameters:
          encrypted: "true"
          csi.storage.k8s.io/node-stage-secret-name: luks
          csi.storage.k8s.io/node-stage-secret-namespace: default
        """ + Workloads.claim(LockedAppenders.CLAIM, "encrypted").replace("ReadWriteOnce", "ReadWriteMany");

    private static final String CONNECT = "timeout 10 bash -c \"exec 3<>/dev/tcp/$0/2049\" && echo open || echo shut";

    @TempDir
    Path dir;

    private KubeletCluster cluster;
    private ControlPlane plane;
    private LockedAppenders appenders;
    private String volume;

    @BeforeEach
    void install() throws IOException {
        Path image = dir.resolve("image.tar");
        KubeletCluster.buildImage(Repo.root(), image);
        cluster = new KubeletCluster(dir);
        cluster.start(2, 1, List.of(image));
        plane = cluster.plane();
        cluster.install("--set", "drainGuard=false");
        // On a busy host, the kubelets' polling would leave the agents too little time to answer each other.
        cluster.guestNames()
                .forEach(node -> cluster.guest(node).script("systemctl set-property system.slice CPUWeight=15"));
    }

    @AfterEach
    void stop() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    /** One test, since each step needs the one before, and a cluster takes minutes to start. */
    @Test
    void podsKeepTheirLocksAndTheirLinesWhateverBecomesOfTheServer() throws Throwable {
        KubeletCluster.step("the first lines", this::startAppending);
        KubeletCluster.step("the server is killed", this::killTheServer);
        KubeletCluster.step("growth and a snapshot", this::growAndSnapshot);
        KubeletCluster.step("an unmount without a server", this::unmountWithoutAServer);
        KubeletCluster.step("the server's node dies", this::cutTheServersPower);
        KubeletCluster.step("a shutdown without a server", this::shutDownWithoutAServer);
        cluster.stowage().assertNothingWasForbidden();
    }

    private void startAppending() {
        plane.apply(CLAIM);
        volume = new Workloads(plane).awaitBound(LockedAppenders.CLAIM);
        appenders = new LockedAppenders(cluster);
        appenders.awaitLines(FIRST, SECOND);

        assertThat(plane.stowage("volume", "get", volume).ok())
                .contains("LUKS2", ", ready")
                .containsPattern("NFS clients: guest-., guest-.");

        for (String node : cluster.guestNames()) {
            assertThat(cluster.guest(node)
                            .command("bash", "-c", CONNECT, nfs().address())
                            .ok())
                    .isEqualTo("open");
            assertThat(plane.kubectl("exec", node, "--", "bash", "-c", CONNECT, nfs().address())
                            .ok())
                    .as("from a pod on " + node)
                    .isEqualTo("shut");
        }
    }

    /** It comes back on the other node, where each client has another address than before. */
    private void killTheServer() {
        String node = server().getSpec().getNodeName();
        moveTheServerOff(node);
        appenders.awaitLines(FIRST, SECOND);

        System.out.println(appenders.check(FIRST) + " lines");
        cluster.guestNames().forEach(this::assertNoLockWasLost);
    }

    private void growAndSnapshot() {
        plane.stowage("volume", "expand", volume, "--size", "256Mi", "--timeout=10m")
                .timeout(PATIENCE)
                .ok();
        slowly("the filesystem to grow")
                .until(() -> Long.parseLong(plane.kubectl("exec", FIRST, "--", "df", "--output=size", "-BM", "/data")
                                .ok()
                                .replaceAll("\\D", ""))
                        > 200);
        plane.stowage("snapshot", "create", volume, "frozen", "--freeze", "--timeout=10m")
                .timeout(PATIENCE)
                .ok();
        appenders.awaitLines(FIRST, SECOND);
    }

    private void unmountWithoutAServer() throws IOException {
        appenders.rest(SECOND);
        removeTheServer();
        slowly("status to name the server")
                .untilAsserted(() -> assertThat(plane.stowage("status").run().out())
                        .contains("its NFS server is not ready: its pod has no node"));
        assertThat(plane.stowage("doctor").timeout(PATIENCE).run().out()).containsPattern("FAIL.*nfs.*has no node");

        plane.kubectl("delete", "pod", SECOND).timeout(PATIENCE).ok();
        slowly("the node to leave").until(() -> resource().getSpec().nfsClients(), List.of(FIRST)::equals);
        assertThat(cluster.guest(SECOND).script("cat /proc/1/mounts")).doesNotContain("nfs4");

        plane.kubectl("uncordon", SECOND).ok();
        appenders.awaitLines(FIRST);
        plane.kubectl("uncordon", FIRST).ok();
        assertThat(cluster.guest(SECOND)
                        .command("bash", "-c", CONNECT, nfs().address())
                        .ok())
                .as("from a node that has left")
                .isEqualTo("shut");
    }

    private void cutTheServersPower() throws IOException {
        assertThat(server().getSpec().getNodeName()).isEqualTo(SECOND);
        cluster.keepLogsOf(SECOND);
        cluster.guest(SECOND).cutPower();
        awaitServerOn(FIRST);
        appenders.awaitLines(FIRST);

        System.out.println(appenders.check(FIRST) + " lines");
        assertNoLockWasLost(FIRST);
    }

    /** The pod is left with writes that it cannot send. */
    private void shutDownWithoutAServer() throws IOException {
        Guest guest = cluster.guest(FIRST);
        guest.script("""
        cd $(findmnt -n -t nfs4 -o TARGET | head -n 1)
        setsid bash -c 'exec 9>unsent; while sleep 1; do echo line >&9; done' </dev/null &>/dev/null &
        """);
        removeTheServer();
        cluster.keepLogsOf(FIRST);

        var _ = guest.command("systemctl", "poweroff").run();
        slowly("the node to power off").until(() -> guest.console().contains("Power down"));
    }

    private void moveTheServerOff(String node) {
        plane.kubectl("cordon", node).ok();
        plane.kubectl(
                        "delete",
                        "pod",
                        "-n",
                        ControlPlane.NAMESPACE,
                        server().getMetadata().getName(),
                        "--grace-period=1")
                .timeout(PATIENCE)
                .ok();
        awaitServerOn(node.equals(FIRST) ? SECOND : FIRST);
        plane.kubectl("uncordon", node).ok();
    }

    private void removeTheServer() {
        plane.kubectl("cordon", FIRST, SECOND).ok();
        plane.kubectl(
                        "delete",
                        "pod",
                        "-n",
                        ControlPlane.NAMESPACE,
                        server().getMetadata().getName())
                .timeout(PATIENCE)
                .ok();
    }

    private void awaitServerOn(String node) {
        slowly("a server on " + node)
                .ignoreExceptions()
                .until(() -> node.equals(server().getSpec().getNodeName()) && nfs().ready());
    }

    /** Linux's "lost 1 locks" also counts a request that was still waiting. A lock that is really lost fails its next write. */
    private void assertNoLockWasLost(String node) {
        assertThat(cluster.guest(node).script("dmesg")).doesNotContainPattern("(?i)lock reclaim failed|stale");
    }

    private Pod server() {
        return plane.pods("nfs").getFirst();
    }

    private NfsStatus nfs() {
        return resource().status().nfs();
    }

    private BlockVolume resource() {
        return plane.store().volumes().get(volume).orElseThrow();
    }
}

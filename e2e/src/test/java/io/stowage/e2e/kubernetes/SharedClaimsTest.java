package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.stowage.crds.BlockVolume;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** ReadWriteMany claims on a real control plane, whose kubelets run nothing. {@link SharedFilesTest} has real ones. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.LIBISCSI)
class SharedClaimsTest extends InstalledCluster {
    SharedClaimsTest() {
        super(3, 1);
    }

    @BeforeAll
    void install() {
        stowage.install("1Gi");
    }

    @AfterEach
    void makeNodesReady() {
        plane.store().nodes().forEach(node -> stowage.kubelets().setReady(node.name(), true));
    }

    @Test
    void aBlockClaimIsOnTwoNodesAndOutlivesTheOneWithItsTarget() {
        plane.apply(
                claim("disk").replace("resources:", "volumeMode: Block\n  resources:") + blockPod("first", "node-1"));
        String volume = user.awaitBound("disk");
        user.awaitAttached(volume, "node-1");
        plane.apply(blockPod("second", "node-2"));
        Wait.on("both nodes").until(() -> user.attachedNodes(volume).size() == 2);

        try (Lunload.Load load = stowage.lunload(volume).verify(stowage.url(volume, "node-2"), "--rate", 1500)) {
            stowage.agent("node-1").kill();
            stowage.kubelets().setReady("node-1", false);
            load.awaitWrites();
            assertThat(resource(volume).status().attachment().orElseThrow().node())
                    .isEqualTo("node-2");
            assertThat(load.finish().reconnects()).isZero();
        }
        Wait.on("the metrics")
                .untilAsserted(() -> assertThat(stowage.metrics())
                        .contains(connected("node-1", volume) + "0.0", connected("node-2", volume) + "1.0"));
        assertThat(plane.stowage("status").run().out()).contains("Paused on node-1");
    }

    @Test
    void aFilesystemClaimGetsAServerThatFollowsItsClientsAndLeavesADeadNode() {
        plane.apply(claim("files") + pod("first", "files", "node-1") + pod("second", "files", "node-2"));
        String volume = user.awaitBound("files");
        Wait.on("both nodes").until(() -> user.attachedNodes(volume).size() == 2);
        Pod server = awaitServer(volume, _ -> true);
        String name = server.getMetadata().getName();
        String address = resource(volume).status().nfs().address();
        assertThat(plane.kubectl("get", "volumeattachments", "-o", "yaml").ok()).contains("nfsServer: " + address);
        assertThat(resource(volume).status().nfsClientAddresses()).containsOnlyKeys("node-1", "node-2");
        Wait.on("the server's list of clients")
                .untilAsserted(() -> assertThat(plane.pods("nfs")
                                .getFirst()
                                .getMetadata()
                                .getAnnotations()
                                .get("stowage.io/nfs-clients")
                                .lines())
                        .containsAll(
                                resource(volume).status().nfsClientAddresses().get("node-1")));
        assertThat(plane.stowage("status").run().out()).doesNotContain("nfs", "NFS");
        Wait.on("the metric")
                .untilAsserted(() -> assertThat(stowage.metrics())
                        .contains("stowage_volume_nfs_ready{volume=\"" + volume + "\"} 1.0"));

        plane.kubectl("delete", "service", "-n", NAMESPACE, name).ok();
        Wait.on("the Service to return")
                .ignoreExceptions()
                .until(
                        () -> plane.client()
                                .services()
                                .inNamespace(NAMESPACE)
                                .withName(name)
                                .require()
                                .getSpec()
                                .getClusterIP(),
                        address::equals);

        String dead = server.getSpec().getNodeName();
        stowage.kubelets().reportInUse(dead, volume + "@nfs");
        stowage.agent(dead).kill();
        stowage.kubelets().setReady(dead, false);
        awaitServer(volume, node -> !node.equals(dead));
        assertThat(plane.client().pods().inNamespace("default").list().getItems())
                .as("users' pods are left alone")
                .hasSize(2)
                .noneMatch(Pod::isMarkedForDeletion);
        plane.kubectl(
                        "patch",
                        "node",
                        dead,
                        "--subresource=status",
                        "--type=merge",
                        "-p",
                        "{\"status\": {\"volumesInUse\": null}}")
                .ok();
    }

    /** As after a shutdown, which ends the server's pod and leaves its volume mounted. */
    @Test
    void aNodeThatIsDownHoldsNoVolumeOfAServerThatHasEnded() {
        stowage.kubelets().reportInUse("node-3", "ended@nfs");
        stowage.kubelets().setReady("node-3", false);

        Wait.on("the volume to be released")
                .until(
                        () -> plane.client()
                                .nodes()
                                .withName("node-3")
                                .require()
                                .getStatus()
                                .getVolumesInUse(),
                        List::isEmpty);
    }

    @Test
    void theOperatorMayMakeNothingButAnNfsServerWithItsRights() {
        PodSpec server = new PodSpecBuilder(plane.client()
                        .v1()
                        .podTemplates()
                        .inNamespace(NAMESPACE)
                        .withName("stowage-nfs")
                        .require()
                        .getTemplate()
                        .getSpec())
                .editFirstVolume()
                .withNewPersistentVolumeClaim("stowage-nfs-a", false)
                .endVolume()
                .build();
        List<HasMetadata> others = List.of(
                podOf(new PodSpecBuilder(server).withHostNetwork().build()),
                podOf(new PodSpecBuilder(server)
                        .addNewVolume()
                        .withName("a")
                        .withNewHostPath("/", "")
                        .endVolume()
                        .build()),
                podOf(new PodSpecBuilder(server)
                        .editFirstVolume()
                        .withNewPersistentVolumeClaim("other", false)
                        .endVolume()
                        .build()),
                podOf(new PodSpecBuilder(server)
                        .withAutomountServiceAccountToken(true)
                        .build()),
                podOf(new PodSpecBuilder(server)
                        .editFirstContainer()
                        .withCommand("sh")
                        .endContainer()
                        .build()),
                podOf(new PodSpecBuilder(server)
                        .editFirstContainer()
                        .editSecurityContext()
                        .editCapabilities()
                        .addToAdd("SYS_ADMIN")
                        .endCapabilities()
                        .endSecurityContext()
                        .endContainer()
                        .build()),
                new PersistentVolumeBuilder()
                        .withNewMetadata()
                        .withName("stowage-nfs-a")
                        .endMetadata()
                        .withNewSpec()
                        .withAccessModes("ReadWriteOnce")
                        .addToCapacity("storage", new Quantity("1Gi"))
                        .withNewHostPath("/", "")
                        .endSpec()
                        .build(),
                new ServiceBuilder()
                        .withNewMetadata()
                        .withName("stowage-nfs-a")
                        .withNamespace(NAMESPACE)
                        .endMetadata()
                        .withNewSpec()
                        .withExternalIPs("192.0.2.1")
                        .addNewPort()
                        .withPort(1)
                        .endPort()
                        .endSpec()
                        .build());
        plane.apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: other, namespace: stowage}, spec: {nodeSelector: {none: none}, containers: [{name: a, image: a}]}}");

        try (KubernetesStore operator = ControlPlane.connect(plane.kubeconfigOf("stowage-operator"))) {
            Wait.on("the policy")
                    .untilAsserted(() -> assertThat(others)
                            .allSatisfy(other -> assertThatThrownBy(() -> operator.client()
                                            .resource(other)
                                            .dryRun()
                                            .create())
                                    .hasMessageContaining("ValidatingAdmissionPolicy 'stowage-nfs'")));
            assertThatThrownBy(() -> operator.client()
                            .pods()
                            .inNamespace(NAMESPACE)
                            .withName("other")
                            .edit(pod -> new PodBuilder(pod)
                                    .editSpec()
                                    .editFirstContainer()
                                    .withImage("b")
                                    .endContainer()
                                    .endSpec()
                                    .build()))
                    .hasMessageContaining("ValidatingAdmissionPolicy 'stowage-nfs'");
            assertThat(operator.client().resource(podOf(server)).dryRun().create())
                    .isNotNull();
            Wait.on("the policy for nodes")
                    .untilAsserted(() -> assertThatThrownBy(() -> operator.client()
                                    .nodes()
                                    .withName("node-1")
                                    .subresource("status")
                                    .patch(
                                            new PatchContext.Builder()
                                                    .withPatchType(PatchType.JSON_MERGE)
                                                    .withDryRun(List.of("All"))
                                                    .build(),
                                            "{\"metadata\": {\"labels\": {\"a\": \"b\"}}}"))
                            .hasMessageContaining("ValidatingAdmissionPolicy 'stowage-release'"));
        }
        plane.kubectl("delete", "pod", "other", "-n", NAMESPACE).ok();
    }

    private static Pod podOf(PodSpec spec) {
        return new PodBuilder()
                .withNewMetadata()
                .withName("stowage-nfs-a")
                .withNamespace(NAMESPACE)
                .endMetadata()
                .withSpec(spec)
                .build();
    }

    /** Waits until the volume is served on the node of its server. */
    private Pod awaitServer(String volume, Predicate<String> node) {
        return Wait.on("the NFS server")
                .ignoreExceptions()
                .until(
                        () -> plane.pods("nfs").getFirst(),
                        pod -> node.test(pod.getSpec().getNodeName())
                                && resource(volume).servingOn(pod.getSpec().getNodeName())
                                && resource(volume).status().nfs().ready());
    }

    private BlockVolume resource(String volume) {
        return plane.store().volumes().get(volume).orElseThrow();
    }

    private static String connected(String node, String volume) {
        return "stowage_volume_node_connected{node=\"%s\",volume=\"%s\"} ".formatted(node, volume);
    }

    private static String claim(String name) {
        return Workloads.claim(name, "stowage-3").replace("ReadWriteOnce", "ReadWriteMany");
    }

    private static String pod(String name, String claim, String node) {
        return Workloads.pod(claim, node).replace("metadata: {name: " + claim, "metadata: {name: " + name);
    }

    private static String blockPod(String name, String node) {
        return pod(name, "disk", node)
                .replace("volumeMounts: [{name: data, mountPath:", "volumeDevices: [{name: data, devicePath:");
    }
}

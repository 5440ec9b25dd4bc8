package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.Retention;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.VolumeSelector;
import io.stowage.e2e.fixture.Browser;
import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.Wait;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The web page against a real API server, as a user who may only read, and for a while more. No operator runs, so the test writes status. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.BROWSER)
class ReadersPageTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @TempDir
    Path dir;

    @Test
    void showsClaimsLiveOffersWhatTheUserMayDoAndNoticesOutages() {
        try (ControlPlane plane = new ControlPlane(dir.resolve("plane"))) {
            plane.helmInstall().ok();
            plane.awaitDefinitions();
            addReaderAndClaim(plane);
            BlockVolume volume =
                    plane.store().volumes().create(BlockVolume.of("pvc-1", BlockVolumeSpec.of(1 << 20, 1)));
            plane.store().volumes().create(BlockVolume.of("plain", BlockVolumeSpec.of(1 << 20, 1)));
            Path reader = plane.kubeconfigOf("reader");

            try (Browser page = new Browser(plane.stowage("ui", "--kubeconfig", reader), dir.resolve("profile"))) {
                page.open("");
                page.awaitText(".outage", "no operator is ready");
                page.awaitText("main", "Not known now");
                assertThat(plane.stowage("status").run().err()).contains("warning: no operator is ready");
                markOperatorReady(plane);
                assertThat(plane.stowage("status").run().err()).isEmpty();

                page.open("volumes?namespace=default");
                page.awaitExactly("tbody td:first-child", "default/orders pvc-1");
                page.awaitText(".cluster", "Live", "Read-only", "Kubernetes");
                assertThat(page.script("return document.querySelector('details').textContent")
                                .toString())
                        .contains("you may not list CSINodes");

                page.open("volumes/pvc-1");
                page.awaitText(".title", "default/orders Pending");
                volume = plane.store()
                        .volumes()
                        .edit("pvc-1", live -> live.withSpec(live.getSpec().withNfsClients(List.of("node-a"))));
                plane.store()
                        .volumes()
                        .updateStatus(volume.withStatus(volume.status()
                                .with()
                                .phase(BlockVolumeStatus.Phase.FAULTED)
                                .message(MARKUP)
                                .nfs(new NfsStatus("10.96.0.7", "stowage/nfs-pvc-1", true, ""))
                                .build()));
                plane.store().publish(volume, Event.warning("Faulted", "event " + MARKUP));
                page.awaitText(
                        "main",
                        "Faulted: " + MARKUP,
                        "event " + MARKUP,
                        "stowage/nfs-pvc-1 at 10.96.0.7",
                        "node-a NFS client");
                assertThat(page.script("return document.images.length")).isEqualTo(0L);
                page.assertAccessible();

                assertThat(page.text("main button")).isEmpty();

                // This user may list policies, but not watch them.
                page.open("policies");
                page.awaitText("main", "Nothing is backed up");
                plane.store()
                        .resources(ResourceKind.POLICY)
                        .create(BackupPolicy.of(
                                "hourly", new BackupPolicySpec(VolumeSelector.ALL, "1h", Retention.DEFAULT, null, "")));
                page.awaitText("main", "hourly 1h Snapshots only");

                actsOnlyWhileItMay(plane, page, reader);

                plane.signalApiServer("STOP");
                try {
                    page.awaitText(".outage", "Lost the cluster");
                    page.awaitText("main", "1 MiB");
                } finally {
                    plane.signalApiServer("CONT");
                }
                page.awaitExactly(".outage", "");
                assertThat(page.scriptErrors()).isEmpty();
            }
        }
    }

    private static void actsOnlyWhileItMay(ControlPlane plane, Browser page, Path kubeconfig) {
        KubernetesStore store = plane.store();
        store.pools().create(StoragePool.of("disk", StoragePoolSpec.device("node-a", "/dev/sdb")));
        plane.kubectl(
                        "create",
                        "clusterrole",
                        "editor",
                        "--verb=create,update,delete",
                        "--resource=blockvolumes.stowage.io,storagepools.stowage.io,backuppolicies.stowage.io")
                .ok();
        plane.kubectl(
                        "create",
                        "clusterrolebinding",
                        "editor",
                        "--clusterrole=editor",
                        "--serviceaccount=stowage:reader")
                .ok();

        page.open("volumes/pvc-1");
        page.awaitExactly(".header button", "Clone Grow Scrub Delete");
        page.click("Delete");
        page.awaitText("dialog h2", "Delete default/orders");
        assertThat(page.awaitRefusal()).contains("holds the data of the claim default/orders");

        page.act("Create policy", "name", "nightly", "volumes", "default/orders");
        assertThat(store.resources(ResourceKind.POLICY)
                        .get("nightly")
                        .orElseThrow()
                        .getSpec()
                        .selector()
                        .volumes())
                .containsExactly("pvc-1");
        page.open("policies/nightly");
        page.act("Delete", "confirm", "nightly");
        assertThat(store.resources(ResourceKind.POLICY).get("nightly")).isEmpty();

        page.open("pools/disk");
        assertThat(page.act("Cordon")).isEqualTo("pool disk cordoned");
        assertThat(store.pools().get("disk").orElseThrow().getSpec().cordoned()).isTrue();

        // Without the finalizer, which only an operator would take off.
        BlockVolume spare = BlockVolume.of("spare", BlockVolumeSpec.of(1 << 20, 1));
        spare.getMetadata().setFinalizers(List.of());
        store.volumes().create(spare);
        page.open("volumes/spare");
        assertThat(page.act("Delete", "confirm", "spare")).isEqualTo("volume spare deleted");
        assertThat(store.volumes().get("spare")).isEmpty();

        page.open("volumes/plain");
        page.click("Delete");
        page.fill("confirm", "plain");
        plane.kubectl("delete", "clusterrolebinding", "editor").ok();
        page.awaitExactly("main button", "");
        page.submit();
        assertThat("error: " + page.awaitRefusal())
                .contains("forbidden")
                .isEqualTo(InProcess.onKubernetes(kubeconfig, "volume", "delete", "plain", "--yes")
                        .refusal()
                        .strip());
        assertThat(store.volumes().get("plain").orElseThrow().isMarkedForDeletion())
                .isFalse();
    }

    private static void markOperatorReady(ControlPlane plane) {
        Pod pod = Wait.until("an operator's pod", () -> plane.pods("operator"), pods -> !pods.isEmpty())
                .getFirst();
        plane.kubectl(
                        "patch",
                        "pod",
                        pod.getMetadata().getName(),
                        "--namespace=stowage",
                        "--subresource=status",
                        "--patch",
                        "status: {conditions: [{type: Ready, status: 'True'}]}")
                .ok();
    }

    private static void addReaderAndClaim(ControlPlane plane) {
        plane.apply("""
                apiVersion: v1
                kind: ServiceAccount
                metadata: {name: reader, namespace: stowage}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: reader}
                rules:
                  - {apiGroups: [stowage.io], resources: ["*"], verbs: [get, list]}
                  - {apiGroups: [stowage.io], resources: [blockvolumes], verbs: [watch]}
                  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims, events, pods], verbs: [get, list]}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRoleBinding
                metadata: {name: reader}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
                subjects: [{kind: ServiceAccount, name: reader, namespace: stowage}]
                ---
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: pv-1}
                spec:
                  capacity: {storage: 1Mi}
                  accessModes: [ReadWriteMany]
                  csi: {driver: csi.stowage.io, volumeHandle: pvc-1}
                ---
                apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: orders, namespace: default}
                spec: {storageClassName: "", volumeName: pv-1, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Mi}}}
                """);
        plane.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m", "pvc", "orders")
                .ok();
    }
}

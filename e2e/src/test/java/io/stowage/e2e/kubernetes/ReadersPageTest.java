package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.Retention;
import io.stowage.crds.VolumeSelector;
import io.stowage.e2e.fixture.Browser;
import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceKind;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The web page against a real API server, as a user who may only read. No operator runs, so the test writes status. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.BROWSER)
class ReadersPageTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @TempDir
    Path dir;

    @Test
    void showsClaimsLiveIsRefusedChangesAndNoticesALostApiServer() {
        try (ControlPlane plane = new ControlPlane(dir.resolve("plane"))) {
            plane.helmInstall().ok();
            plane.awaitDefinitions();
            addReaderAndClaim(plane);
            BlockVolume volume =
                    plane.store().volumes().create(BlockVolume.of("pvc-1", BlockVolumeSpec.of(1 << 20, 1)));
            plane.store().volumes().create(BlockVolume.of("plain", BlockVolumeSpec.of(1 << 20, 1)));
            Path reader = plane.kubeconfigOf("reader");

            try (Browser page = new Browser(plane.stowage("ui", "--kubeconfig", reader), dir.resolve("profile"))) {
                page.open("volumes?namespace=default");
                page.awaitExactly("tbody td:first-child", "default/orders pvc-1");
                page.awaitText(".cluster", "Live", "Kubernetes");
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

                page.click("Delete");
                assertThat(page.awaitRefusal()).contains("holds the data of the claim default/orders");

                // This user may list policies, but not watch them.
                page.open("policies");
                page.awaitText("main", "Nothing is backed up");
                plane.store()
                        .resources(ResourceKind.POLICY)
                        .create(BackupPolicy.of(
                                "hourly", new BackupPolicySpec(VolumeSelector.ALL, "1h", Retention.DEFAULT, null, "")));
                page.awaitText("main", "hourly 1h Snapshots only");

                page.open("volumes/plain");
                page.awaitText("h1", "plain");
                page.begin("Delete", "confirm", "plain");
                assertThat("error: " + page.awaitRefusal())
                        .contains("forbidden")
                        .isEqualTo(InProcess.onKubernetes(reader, "volume", "delete", "plain", "--yes")
                                .refusal()
                                .strip());
                assertThat(plane.store().volumes().get("plain").orElseThrow().isMarkedForDeletion())
                        .isFalse();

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

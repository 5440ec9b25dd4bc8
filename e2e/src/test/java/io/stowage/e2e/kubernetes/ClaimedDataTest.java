package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Deleting what claims and VolumeSnapshots stand on, with a real API server and its binder. No operator runs. */
@Tag(Tags.KUBERNETES)
class ClaimedDataTest {
    @TempDir
    static Path dir;

    private static ControlPlane plane;

    @BeforeAll
    static void start() {
        plane = new ControlPlane(dir.resolve("plane"));
        plane.helmInstall().ok();
        plane.awaitDefinitions();
    }

    @AfterAll
    static void stop() {
        plane.close();
    }

    @Test
    void aClaimsVolumeNeedsYesAndStatusThenNamesTheClaim() {
        createVolume("archive", "");
        bind("orders", "archive");

        assertThat(stowage("volume", "delete", "archive").refusal()).contains("the claim default/orders", "--yes");
        assertThat(plane.store().volumes().get("archive")).isPresent();

        stowage("volume", "delete", "archive", "--yes").ok();
        assertThat(stowage("status").ok()).contains("critical: claim/default/orders: its volume archive is gone");
    }

    @Test
    void aScriptDeletesARetainedVolumeThoughANewClaimHasTheNameOfItsOldOne() {
        createVolume("retained", "default/reused");
        bind("reused", "retained");
        plane.kubectl("delete", "pvc", "reused").ok();
        plane.apply(claim("reused", "another"));

        stowage("volume", "delete", "retained").ok();

        assertThat(plane.store().volumes().get("retained")).isEmpty();
        assertThat(stowage("status").ok())
                .doesNotContain("claim/default/reused")
                .contains(
                        "persistentvolume/pv-of-reused: its volume retained is gone",
                        "'kubectl delete pv pv-of-reused'");
        plane.kubectl("delete", "pv", "pv-of-reused").ok();
        assertThat(stowage("status").ok()).doesNotContain("reused");
    }

    @Test
    void aClaimNamesTheVolumeThatItIsBoundToAndNoEarlierOne() {
        createVolume("earlier", "default/ledger");
        assertThat(plane.kubectl("get", "bv", "earlier").ok()).containsPattern("AGE +CLAIM\nearlier .* default/ledger");
        assertThat(stowage("volume", "delete", "default/ledger", "--yes").refusal())
                .contains("there is no claim default/ledger", "earlier");
        createVolume("present", "");
        bind("ledger", "present");
        plane.apply(claim("rival", "pv-of-ledger"));

        assertThat(stowage("volume", "get", "default/ledger").ok()).containsPattern("present .* default/ledger");
        assertThat(stowage("volume", "get", "default/rival").refusal()).contains("is not bound to it");
        Exec completion = Exec.of(
                Repo.launcher(), "__complete", "--kubeconfig", plane.kubeconfig(), "volume", "get", "default/l");
        // Completion offers nothing after ten seconds, which a new JVM can need on a busy machine.
        Wait.on("completion to offer the claim")
                .untilAsserted(() -> assertThat(completion.ok().lines()).containsExactly("default/ledger", ":4"));
    }

    @Test
    void aClaimThatHasNoPersistentVolumeStillCounts() {
        createVolume("orphan", "default/waiting");
        plane.apply(claim("waiting", "orphan"));

        assertThat(stowage("volume", "delete", "orphan").refusal()).contains("the claim default/waiting");
    }

    @Test
    void withRightsToStowageAloneWhatWasMadeForAClaimNeedsYes() {
        createVolume("provisioned", "default/unseen");
        createVolume("scratch", "");
        String snapshot = "snapshot-" + UUID.randomUUID();
        create(BlockSnapshot.of(snapshot, "provisioned"));
        plane.kubectl("create", "serviceaccount", "script", "-n", NAMESPACE).ok();
        plane.apply("""
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: script}
                rules: [{apiGroups: [stowage.io], resources: ["*"], verbs: ["*"]}]
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRoleBinding
                metadata: {name: script}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: script}
                subjects: [{kind: ServiceAccount, name: script, namespace: stowage}]
                """);
        Path script = plane.kubeconfigOf("script");

        assertThat(as(script, "volume", "delete", "provisioned").refusal()).contains("the claim default/unseen");
        assertThat(as(script, "snapshot", "delete", snapshot).refusal()).contains("the VolumeSnapshot with the uid");
        Exec.Result unclaimed = as(script, "volume", "delete", "scratch");
        assertThat(unclaimed.ok()).isEqualTo("volume scratch deleted");
        assertThat(unclaimed.err()).contains("warning: you may not list PersistentVolumes");
    }

    @Test
    void aVolumeSnapshotsSnapshotNeedsYesAlsoThroughItsPolicy() {
        for (String name : new String[] {"early", "dynamic", "static"}) {
            BlockSnapshot snapshot = BlockSnapshot.of(name, "source");
            snapshot.getMetadata().setLabels(name.equals("static") ? Map.of(BackupMarks.POLICY, "daily") : Map.of());
            create(snapshot);
        }
        assertThat(stowage("snapshot", "delete", "early").ok())
                .as("in a cluster that does not know VolumeSnapshots")
                .isEqualTo("snapshot early deleted");
        plane.apply(definition("VolumeSnapshot", "Namespaced") + definition("VolumeSnapshotContent", "Cluster"));
        plane.awaitDefinitions();
        plane.apply(volumeSnapshot("monday", "{volumeHandle: source}", "{snapshotHandle: dynamic}")
                + volumeSnapshot("tuesday", "{snapshotHandle: static}", "{}"));

        assertThat(stowage("snapshot", "delete", "dynamic").refusal())
                .contains("the VolumeSnapshot default/monday", "--yes");
        assertThat(stowage("backup", "policy", "delete", "daily", "--snapshots").refusal())
                .contains("snapshot static", "the VolumeSnapshot default/tuesday");

        stowage("snapshot", "delete", "dynamic", "--yes").ok();
        assertThat(stowage("status").ok())
                .contains("volumesnapshot/default/monday: its snapshot dynamic is gone")
                .doesNotContain("tuesday");
    }

    private static Exec.Result stowage(String... args) {
        return as(plane.kubeconfig(), args);
    }

    private static Exec.Result as(Path kubeconfig, String... args) {
        return InProcess.onKubernetes(kubeconfig, args);
    }

    private static void createVolume(String name, String claim) {
        BlockVolume volume = BlockVolume.of(name, BlockVolumeSpec.of(1 << 20, 1));
        BackupMarks.set(volume, BackupMarks.CLAIM, claim);
        create(volume);
    }

    /** Without the finalizer, which only an operator would take off. */
    private static void create(HasMetadata resource) {
        resource.getMetadata().setFinalizers(List.of());
        plane.client().resource(resource).create();
    }

    /** Through a static PersistentVolume, whose name is not the volume's. */
    private static void bind(String claim, String volume) {
        plane.apply("""
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: pv-of-%s}
                spec:
                  capacity: {storage: 1Mi}
                  accessModes: [ReadWriteOnce]
                  csi: {driver: csi.stowage.io, volumeHandle: %s}
                ---
                """.formatted(claim, volume) + claim(claim, "pv-of-" + claim));
        plane.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m", "pvc", claim)
                .ok();
    }

    private static String claim(String name, String persistentVolume) {
        return """
                apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: %s, namespace: default}
                spec:
                  storageClassName: ""
                  volumeName: %s
                  accessModes: [ReadWriteOnce]
                  resources: {requests: {storage: 1Mi}}
                """.formatted(name, persistentVolume);
    }

    /** Stands in for one of the snapshot controller's, without its schema. */
    private static String definition(String kind, String scope) {
        return """
                ---
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata:
                  name: %1$s.snapshot.storage.k8s.io
                  annotations: {api-approved.kubernetes.io: unapproved}
                spec:
                  group: snapshot.storage.k8s.io
                  names: {kind: %2$s, plural: %1$s}
                  scope: %3$s
                  versions:
                    - name: v1
                      served: true
                      storage: true
                      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                """.formatted(kind.toLowerCase(Locale.ROOT) + "s", kind, scope);
    }

    private static String volumeSnapshot(String name, String source, String status) {
        return """
                ---
                apiVersion: snapshot.storage.k8s.io/v1
                kind: VolumeSnapshot
                metadata: {name: %1$s, namespace: default}
                ---
                apiVersion: snapshot.storage.k8s.io/v1
                kind: VolumeSnapshotContent
                metadata: {name: content-%1$s}
                spec: {driver: csi.stowage.io, source: %2$s, volumeSnapshotRef: {name: %1$s, namespace: default}}
                status: %3$s
                """.formatted(name, source, status);
    }
}

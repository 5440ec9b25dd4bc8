package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.MigrationCluster.CLASS;
import static io.stowage.e2e.kubernetes.MigrationCluster.NODE;
import static io.stowage.e2e.kubernetes.MigrationCluster.SHOP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Progress;
import io.stowage.admin.migration.MigrationResult;
import io.stowage.admin.migration.Migrations;
import io.stowage.admin.migration.QualifiedClaim;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.Names;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Migrations against the real binder, scheduler and controllers. The copy's real script runs on this machine. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.ROOT)
class MigrationTest {
    private static final String STATEFUL_SET = """
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
          template:
            metadata: {labels: {app: db}}
            spec:
              terminationGracePeriodSeconds: 0
              containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
          volumeClaimTemplates:
            - metadata: {name: data}
              spec: {storageClassName: stowage-2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 32Mi}}}
        """;

    @TempDir
    static Path dir;

    private static MigrationCluster cluster;
    private static ControlPlane plane;
    private static KubernetesClient client;
    private static HostCopyPods pods;

    @BeforeAll
    static void start() {
        cluster = new MigrationCluster(dir);
        cluster.install();
        plane = cluster.plane();
        client = plane.client();
        pods = cluster.pods();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aCommandThatDiesAfterEveryWriteGetsThere() throws IOException {
        OldClaim old = cluster.files(SHOP, "orders", ownedByConfigMap("orders"));
        String uid = old.live().getMetadata().getUid();
        List<String> moves = new ArrayList<>();
        while (old.dies(moves::add)) {
            assertThat(OldClaim.policyOf(old.oldVolume())).as("after %s", moves).isEqualTo("Retain");
            assertThat(moves).hasSizeLessThan(30);
        }

        assertThat(moves).hasSizeGreaterThan(15);
        PersistentVolume fresh = old.assertMoved();
        assertThat(old.live().getMetadata().getLabels()).containsEntry("app", "shop");
        assertThat(old.live().getMetadata().getAnnotations()).containsEntry("note", "kept");
        assertThat(old.live().getMetadata().getOwnerReferences()).hasSize(1);
        assertThat(old.live().getSpec().getStorageClassName()).isEqualTo(CLASS);
        assertThat(old.oldVolume().getSpec().getClaimRef().getUid()).isEqualTo(uid);
        assertThat(Exec.of("du", "-k", pods.pathOf(fresh).resolve("sparse")).ok())
                .matches("\\d{1,2}\\s.*");
        Wait.on("the volume to name its claim")
                .until(
                        () -> plane.store()
                                .volumes()
                                .get(fresh.getMetadata().getName())
                                .orElseThrow(),
                        volume -> Names.annotation(volume, BackupMarks.CLAIM).equals("shop/orders"));
        assertThat(cluster.command("migrate", "shop/orders", "--to", CLASS).ok())
                .contains("already");

        // The manual's way back.
        String retain = "{\"spec\":{\"persistentVolumeReclaimPolicy\":\"Retain\"}}";
        plane.kubectl("patch", "pv", fresh.getMetadata().getName(), "-p", retain)
                .ok();
        plane.kubectl("patch", "pv/orders", "-p", "{\"spec\":{\"claimRef\":{\"uid\":null}}}")
                .ok();
        plane.kubectl("delete", "pvc/orders", "-n", SHOP).ok();
        plane.kubectl("apply", "-n", SHOP, "-f", "-")
                .input(Workloads.claim("orders", "foreign"))
                .ok();
        assertThat(old.bound().volume().getMetadata().getName()).isEqualTo("orders");
        Wait.on("the new volume to be kept")
                .until(() ->
                        client.resource(fresh).require().getStatus().getPhase().equals("Released"));
    }

    @Test
    @Tag(Tags.SLOW)
    void everyStepBeforeTheSwapRollsBack() {
        List<String> lastMoves = List.of(
                "to Retain",
                "holding",
                "closed",
                "reserved the old",
                "-old",
                "-new",
                "-copy",
                "copied",
                "-verify",
                "new volume's reclaim policy");
        List<OldClaim> all = IntStream.range(0, lastMoves.size())
                .mapToObj(index -> cluster.files(SHOP, "back-" + index))
                .toList();
        IntStream.range(0, all.size())
                .boxed()
                .gather(Gatherers.mapConcurrent(all.size(), index -> {
                    all.get(index).runUntil(lastMoves.get(index));
                    return all.get(index).rollBack();
                }))
                .forEach(result -> assertThat(result).isInstanceOf(MigrationResult.RolledBack.class));
        all.forEach(OldClaim::assertRolledBack);
    }

    @Test
    void aStatefulSetThatMakesItsClaimAnewGetsTheData() {
        OldClaim old = cluster.files("default", "data-db-0");
        old.runUntil("-copy");
        plane.apply(STATEFUL_SET);
        new Workloads(plane).awaitEvent("db", "is being deleted");
        old.runUntil("let go");
        assertThat(cluster.command("migrate", old.claim(), "--rollback").refusal())
                .contains("too late");
        // A change makes the controller try again at once.
        plane.kubectl("annotate", "statefulset/db", "poked=yes").ok();
        new Workloads(plane).awaitBound("data-db-0");

        Exec.Result result = cluster.command("migrate", old.claim(), "--to", CLASS);
        assertThat(result.ok()).contains("has moved", "kubectl patch pv data-db-0");
        assertThat(result.err()).contains("names the class 'stowage-2'");
        old.assertMoved();
        Wait.on("the pod")
                .until(() ->
                        client.pods().inNamespace("default").withName("db-0").get() != null);
        assertThat(cluster.command("migrate", old.claim(), "--to", "xfs").refusal())
                .contains("used by the pod db-0", "do not scale the StatefulSet db down yet");
    }

    @Test
    @Tag(Tags.SLOW)
    void aPodThatComesInTimeStopsTheMigrationAndALaterOneWaits() {
        OldClaim old = cluster.files("default", "raced");
        old.runUntil("holding");
        plane.apply(Workloads.pod("raced", NODE));
        assertThat(cluster.command("migrate", old.claim(), "--to", CLASS).refusal())
                .contains("used by the pod raced", "Rolled back");
        old.assertRolledBack();
        plane.kubectl("delete", "pod/raced").ok();

        old.runUntil("reserved the old");
        plane.apply(Workloads.pod("raced", NODE));
        new Workloads(plane).awaitEvent("raced", "persistentvolumeclaim \"raced\"");
        cluster.command("migrate", old.claim(), "--to", CLASS).ok();
        new Workloads(plane).awaitAttached(old.assertMoved().getMetadata().getName(), NODE);
    }

    @Test
    void whatAPodWritesAfterTheLastCheckIsCopied() throws IOException {
        OldClaim before = cluster.files("default", "late");
        before.runUntil("holding");
        plane.apply(Workloads.pod("late", NODE));
        Wait.on("a node")
                .until(() -> client.pods()
                                .inNamespace("default")
                                .withName("late")
                                .require()
                                .getSpec()
                                .getNodeName()
                        != null);
        // The command's deletion, had the pod come just after its look at the pods.
        plane.kubectl("delete", "pvc/late", "--wait=false").ok();
        assertThat(cluster.command("migrate", before.claim(), "--to", CLASS, "--timeout=1s")
                        .refusal())
                .contains("used by the pod late", "Repeat the command");
        Files.writeString(before.path().resolve("last words"), "written late");
        plane.kubectl("delete", "pod/late").ok();

        cluster.command("migrate", before.claim(), "--to", CLASS).ok();
        new OldClaim(cluster, before.claim(), before.path(), OldClaim.fingerprintOf(before.path())).assertMoved();
    }

    @Test
    void anEvictedCopyGoesOnAndACopyThatDiffersIsRolledBack() {
        OldClaim old = cluster.files(SHOP, "rot");
        String damage = "printf X | dd of=\"$1/link\" conv=notrunc && touch -r \"$0/link\" \"$1/link\"";
        pods.interfere("shop/rot", "verify", pod -> {
            Exec.of("bash", "-c", damage.replace("X", "rotten"), old.path(), pods.pathOf(pod, "new"))
                    .ok();
            return Optional.empty();
        });
        assertThat(cluster.command("migrate", old.claim(), "--to", CLASS).refusal())
                .contains("the copy differs", "Rolled back");
        old.assertRolledBack();

        // As after a power cut: the file has its size and its time, but other data.
        pods.interfere("shop/rot", "copy", pod -> {
            Exec.of(
                            "bash",
                            "-c",
                            "cp -a \"$0/.\" \"$1\" && " + damage.replace("X", "torn up"),
                            old.path(),
                            pods.pathOf(pod, "new"))
                    .ok();
            return Optional.of("{\"phase\": \"Failed\", \"reason\": \"Evicted\", \"message\": \"no memory\"}");
        });
        Exec.Result result = cluster.command("migrate", old.claim(), "--to", CLASS);
        result.ok();
        assertThat(result.err()).contains("the pod was ended (no memory)");
        old.assertMoved();
    }

    @Test
    @Tag(Tags.SLOW)
    void aDeviceMovesToAClassWithASecretForEachClaim() throws IOException {
        Path device = dir.resolve("device");
        try (var file = new RandomAccessFile(device.toFile(), "rw")) {
            file.setLength(32 << 20);
            file.seek(5_000_000);
            file.writeUTF("data among zeros");
        }
        plane.apply(ForeignVolumes.local(SHOP, "device", device, NODE, "Block"));
        OldClaim old = new OldClaim(cluster, new QualifiedClaim(SHOP, "device"), device, "").bound();
        assertThat(cluster.command("migrate", "shop/device", "--to", "encrypted")
                        .refusal())
                .contains("Secret shop/device-key");
        assertThat(cluster.command("migrate", "shop/device", "--to", CLASS, "--size=16Mi")
                        .refusal())
                .contains("cannot shrink");
        client.secrets()
                .inNamespace(SHOP)
                .resource(new SecretBuilder()
                        .withNewMetadata()
                        .withName("device-key")
                        .addNewOwnerReference()
                        .withApiVersion("v1")
                        .withKind("PersistentVolumeClaim")
                        .withName("device")
                        .withUid(old.live().getMetadata().getUid())
                        .endOwnerReference()
                        .endMetadata()
                        .build())
                .create();

        cluster.command("migrate", "shop/device", "--to", "encrypted").ok();
        PersistentVolume fresh = old.volume();
        assertThat(pods.pathOf(fresh)).hasSameBinaryContentAs(device);
        assertThat(fresh.getSpec().getStorageClassName()).isEqualTo("encrypted");
        assertThat(fresh.getSpec().getCsi().getNodeStageSecretRef()).isEqualTo(new SecretReference("device-key", SHOP));
        assertThat(client.secrets().inNamespace(SHOP).withName("device-key").get())
                .as("what the old claim owned")
                .isNotNull();
        old.awaitNoHelpers();
    }

    @Test
    @Tag(Tags.SLOW)
    void aSharedClaimStaysSharedWithinAFullQuota() {
        plane.apply("""
            {apiVersion: v1, kind: Namespace, metadata: {name: tight}}
            ---
            {apiVersion: v1, kind: ResourceQuota, metadata: {name: one, namespace: tight}, spec: {hard: {persistentvolumeclaims: 1}}}
            """);
        Wait.on("the quota")
                .untilAsserted(() -> assertThat(client.resourceQuotas()
                                .inNamespace("tight")
                                .withName("one")
                                .require()
                                .getStatus()
                                .getUsed())
                        .isNotEmpty());
        OldClaim old = cluster.files("tight", "shared", manifest -> manifest.replace("ReadWriteOnce", "ReadWriteMany"));
        assertThat(cluster.command("migrate", old.claim(), "--to", "xfs").refusal())
                .contains("needs ext4");

        cluster.command("migrate", old.claim(), "--to", CLASS, "--size=48Mi").ok();
        assertThat(old.assertMoved().getSpec().getAccessModes()).containsExactly("ReadWriteMany");
        assertThat(old.live()
                        .getStatus()
                        .getCapacity()
                        .get("storage")
                        .getNumericalAmount()
                        .longValue())
                .isEqualTo(48 << 20);
    }

    @Test
    void theChecksChangeNothing() {
        OldClaim old = cluster.files(SHOP, "checked");
        cluster.files(SHOP, "far", manifest -> manifest.replace(NODE, "bare"));
        cluster.files(
                SHOP,
                "somewhere",
                manifest -> manifest.replace("local: {", "hostPath: {").replaceAll("  nodeAffinity.*\n", ""));
        cluster.files(
                SHOP,
                "either",
                manifest -> manifest.replace("local: {", "hostPath: {").replace(NODE, NODE + ", bare"));
        plane.apply(Workloads.claim("unbound", "foreign"));
        String version = old.oldVolume().getMetadata().getResourceVersion();

        assertThat(cluster.command("migrate", "checked", "--to", CLASS).refusal())
                .contains("NAMESPACE/NAME");
        assertThat(cluster.command("migrate", "shop/none", "--to", CLASS).refusal())
                .contains("there is no claim shop/none");
        assertThat(cluster.command("migrate", "default/unbound", "--to", CLASS).refusal())
                .contains("is not bound");
        assertThat(cluster.command("migrate", "shop/checked", "--to", "foreign").refusal())
                .contains("no StorageClass 'foreign'", CLASS);
        assertThat(cluster.command("migrate", "shop/checked", "--rollback").refusal())
                .contains("no migration");
        assertThat(cluster.command("migrate", "shop/far", "--to", CLASS).refusal())
                .contains("runs Stowage's node plugin");
        assertThat(cluster.command("migrate", "shop/somewhere", "--to", CLASS).refusal())
                .contains("pass --node");
        assertThat(cluster.command("migrate", "shop/either", "--to", CLASS).refusal())
                .contains("pass --node");
        assertThat(cluster.command("migrate", "shop/somewhere", "--to", CLASS, "--node", NODE, "--dry-run")
                        .ok())
                .contains("can move");
        Wait.on("the room to be known")
                .untilAsserted(() -> assertThat(
                                cluster.command("migrate", "shop/checked", "--to", CLASS, "--size=1Ti", "--dry-run")
                                        .err())
                        .contains("has room for"));
        plane.kubectl("label", "namespace/stowage", "pod-security.kubernetes.io/enforce=baseline")
                .ok();
        try {
            Wait.on("Pod Security")
                    .untilAsserted(
                            () -> assertThat(cluster.command("migrate", "shop/checked", "--to", CLASS, "--dry-run")
                                            .err())
                                    .contains("violates PodSecurity"));
        } finally {
            plane.kubectl("label", "namespace/stowage", "pod-security.kubernetes.io/enforce-")
                    .ok();
        }
        Wait.on("the check to pass")
                .untilAsserted(() -> cluster.command("migrate", "shop/checked", "--to", CLASS, "--dry-run")
                        .ok());
        assertThat(old.oldVolume().getMetadata().getResourceVersion()).isEqualTo(version);
    }

    @Test
    void aVolumeThatAStatefulSetWouldPassOverIsRefused() {
        OldClaim old = cluster.files("default", "data-idle-7");
        String idle =
                STATEFUL_SET.replace("db", "idle").replace("spec:\n  selector", "spec:\n  replicas: 0\n  selector");
        plane.apply(idle);
        assertThat(cluster.command("migrate", old.claim(), "--to", CLASS, "--size=24Mi")
                        .refusal())
                .contains("the StatefulSet idle asks for 32Mi", "--cascade=orphan");
        cluster.command("migrate", old.claim(), "--to", CLASS, "--dry-run").ok();

        plane.kubectl("delete", "statefulset/idle", "--cascade=orphan").ok();
        cluster.command("migrate", old.claim(), "--to", CLASS, "--size=24Mi", "--dry-run")
                .ok();
        plane.apply(idle.replace("storageClassName:", "volumeAttributesClassName: fast, storageClassName:"));
        assertThat(cluster.command("migrate", old.claim(), "--to", CLASS).refusal())
                .contains("the VolumeAttributesClass fast");
    }

    @Test
    void theLaterOfTwoCommandsTakesOver() {
        OldClaim old = cluster.files(SHOP, "twice");
        Migrations first = cluster.migrations(Progress.silent(), move -> {
            if (move.endsWith("-old")) {
                assertThat(cluster.command("migrate", old.claim(), "--to", "xfs")
                                .refusal())
                        .contains("on its way to " + CLASS);
                old.runUntil("-new");
            }
        });
        assertThatThrownBy(() -> first.migrate(old.request())).hasMessageContaining("another command has taken over");
        cluster.command("migrate", old.claim(), "--rollback").ok();
        old.assertRolledBack();
    }

    @Test
    void aCommandThatWaitedThroughAnothersMigrationDoesNotCopyTheOldVolumeAgain() {
        OldClaim old = cluster.files(SHOP, "overtaken");
        plane.apply("""
            apiVersion: storage.k8s.io/v1
            kind: VolumeAttachment
            metadata: {name: overtaken}
            spec: {attacher: foreign, nodeName: bare, source: {persistentVolumeName: overtaken}}
            """);
        Migrations slow = cluster.migrations(
                _ -> {
                    plane.kubectl("delete", "volumeattachment/overtaken").ok();

                    cluster.command("migrate", old.claim(), "--to", CLASS).ok();
                },
                _ -> {});
        assertThatThrownBy(() -> slow.migrate(old.request())).hasMessageContaining("another command has taken over");
        old.assertMoved();
    }

    /** As when the user deletes a StatefulSet with --cascade=orphan too early. */
    @Test
    void aClaimIsMadeAnewWithoutAnOwnerThatHasGone() {
        OldClaim old = cluster.files(SHOP, "orphan", ownedByConfigMap("orphan"));
        old.runUntil("reserved the old");
        plane.kubectl("delete", "-n", SHOP, "configmap/orphan", "--cascade=orphan")
                .ok();

        old.rollBack();
        old.assertRolledBack();
        assertThat(old.live().getMetadata().getOwnerReferences()).isEmpty();
    }

    @Test
    void aCopyOnADeadNodeTimesOut() {
        OldClaim old = cluster.files(SHOP, "stranded");
        pods.interfere("shop/stranded", "copy", _ -> Optional.of(FakeKubelets.RUNNING.replace("True", "False")));
        old.runUntil("-copy");
        Wait.on("the pod to run")
                .untilAsserted(() -> assertThat(cluster.command("migrate", old.claim(), "--to", CLASS, "--timeout=1s")
                                .refusal())
                        .contains("is not ready; see its node " + NODE));
        old.rollBack();
        old.assertRolledBack();
    }

    @Test
    @Tag(Tags.SLOW)
    void aDeletedNamespaceGetsItsClaimOnceItIsMadeAgain() {
        plane.kubectl("create", "namespace", "gone").ok();
        OldClaim old = cluster.files("gone", "homeless");
        old.runUntil("reserved the old");
        plane.kubectl("delete", "namespace/gone", "--wait=false").ok();
        assertThat(cluster.command("migrate", old.claim(), "--rollback", "--timeout=10s")
                        .refusal())
                .contains("namespace", "The old volume homeless is kept");
        plane.kubectl("wait", "--for=delete", "namespace/gone", "--timeout=2m").ok();

        plane.kubectl("create", "namespace", "gone").ok();
        old.rollBack();
        old.assertRolledBack();
    }

    private static UnaryOperator<String> ownedByConfigMap(String name) {
        String uid = plane.kubectl("create", "configmap", name, "-n", SHOP, "-o", "jsonpath={.metadata.uid}")
                .ok();
        String owner = "{apiVersion: v1, kind: ConfigMap, name: %s, uid: '%s'}".formatted(name, uid);
        return manifest -> manifest.replace("labels:", "ownerReferences: [" + owner + "], labels:");
    }
}

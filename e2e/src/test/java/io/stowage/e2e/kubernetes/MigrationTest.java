package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.api.model.storage.CSIStorageCapacity;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.Progress;
import io.stowage.admin.Waiter;
import io.stowage.admin.migration.MigrationRequest;
import io.stowage.admin.migration.MigrationResult;
import io.stowage.admin.migration.Migrations;
import io.stowage.admin.migration.QualifiedClaim;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.Names;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Migrations against the real binder, scheduler and controllers. The copy's real script runs on this machine. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.ROOT)
class MigrationTest {
    private static final String SHOP = "shop";
    private static final String CLASS = "stowage-1";
    private static final String NODE = "node-1";

    private static final String SET_UP = """
        apiVersion: v1
        kind: Namespace
        metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: encrypted}
        provisioner: csi.stowage.io
        volumeBindingMode: WaitForFirstConsumer
        parameters:
          replicas: "1"
          encrypted: "true"
          csi.storage.k8s.io/node-stage-secret-name: ${pvc.name}-key
          csi.storage.k8s.io/node-stage-secret-namespace: ${pvc.namespace}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: xfs}
        provisioner: csi.stowage.io
        parameters: {replicas: "1", fsType: xfs}
        """;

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

    /** Ends a command right after a write, with no clean-up, as SIGKILL would. */
    private static final class Death extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private record Old(QualifiedClaim claim, Path path, String fingerprint) {}

    @TempDir
    static Path dir;

    private static ControlPlane plane;
    private static KubernetesClient client;
    private static Installation stowage;
    private static HostCopyPods pods;

    @BeforeAll
    static void start() {
        plane = ControlPlane.bindingQuickly(dir.resolve("plane"));
        client = plane.client();
        stowage = new Installation(plane, dir, 1, 1);
        stowage.install("2Gi", "--set", "drainGuard=false");
        stowage.kubelets().addWithoutPlugin("bare");
        pods = new HostCopyPods(client, dir);
        stowage.kubelets().answerWith(pods::statusOf);
        plane.apply(SET_UP);
        Wait.on("the pool's room to be published")
                .until(() -> client.resources(CSIStorageCapacity.class).inAnyNamespace().list().getItems().stream()
                        .anyMatch(room -> CLASS.equals(room.getStorageClassName())
                                && room.getMaximumVolumeSize() != null
                                && room.getMaximumVolumeSize()
                                                .getNumericalAmount()
                                                .signum()
                                        > 0));
    }

    @AfterAll
    static void stop() {
        try (var _ = plane;
                var _ = stowage) {
            // Closes both, whichever fails.
        }
    }

    @Test
    void aCommandThatDiesAfterEveryWriteGetsThere() throws IOException {
        Old old = files(SHOP, "orders", UnaryOperator.identity());
        String uid = claimOf(old).getMetadata().getUid();
        List<String> moves = new ArrayList<>();
        while (dies(old, moves::add)) {
            assertThat(policyOf(oldVolume(old))).as("after %s", moves).isEqualTo("Retain");
            assertThat(moves).hasSizeLessThan(30);
        }

        assertThat(moves).hasSizeGreaterThan(15);
        PersistentVolume fresh = assertMoved(old);
        assertThat(claimOf(old).getMetadata().getLabels()).containsEntry("app", "shop");
        assertThat(claimOf(old).getMetadata().getAnnotations()).containsEntry("note", "kept");
        assertThat(claimOf(old).getSpec().getStorageClassName()).isEqualTo(CLASS);
        assertThat(oldVolume(old).getSpec().getClaimRef().getUid()).isEqualTo(uid);
        assertThat(Exec.of("du", "-k", pods.pathOf(fresh).resolve("sparse")).ok())
                .matches("\\d{1,2}\\s.*");
        Wait.on("the volume to name its claim")
                .until(
                        () -> plane.store()
                                .volumes()
                                .get(fresh.getMetadata().getName())
                                .orElseThrow(),
                        volume -> Names.annotation(volume, BackupMarks.CLAIM).equals("shop/orders"));
        assertThat(command("migrate", "shop/orders", "--to", CLASS).ok()).contains("already");

        // The manual's way back.
        plane.kubectl("patch", "pv/orders", "-p", "{\"spec\":{\"claimRef\":{\"uid\":null}}}")
                .ok();
        plane.kubectl("delete", "pvc/orders", "-n", SHOP).ok();
        plane.kubectl("apply", "-n", SHOP, "-f", "-")
                .input(Workloads.claim("orders", "foreign"))
                .ok();
        assertThat(volumeOf(bound(old)).getMetadata().getName()).isEqualTo("orders");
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
        List<Old> all = IntStream.range(0, lastMoves.size())
                .mapToObj(index -> files(SHOP, "back-" + index, UnaryOperator.identity()))
                .toList();
        IntStream.range(0, all.size())
                .boxed()
                .gather(Gatherers.mapConcurrent(all.size(), index -> {
                    runUntil(all.get(index), lastMoves.get(index));
                    while (true) {
                        try {
                            return migrations(_ -> {
                                        throw new Death();
                                    })
                                    .rollBack(all.get(index).claim());
                        } catch (Death _) {
                            // The next command goes on with the rollback.
                        }
                    }
                }))
                .forEach(result -> assertThat(result).isInstanceOf(MigrationResult.RolledBack.class));
        all.forEach(MigrationTest::assertRolledBack);
    }

    @Test
    void aStatefulSetThatMakesItsClaimAnewGetsTheData() {
        Old old = files("default", "data-db-0", UnaryOperator.identity());
        runUntil(old, "-copy");
        plane.apply(STATEFUL_SET);
        new Workloads(plane).awaitEvent("db", "is being deleted");
        runUntil(old, "let go");
        assertThat(command("migrate", old.claim(), "--rollback").refusal()).contains("too late");
        // A change makes the controller try again at once.
        plane.kubectl("annotate", "statefulset/db", "poked=yes").ok();
        new Workloads(plane).awaitBound("data-db-0");

        Exec.Result result = command("migrate", old.claim(), "--to", CLASS);
        assertThat(result.ok()).contains("has moved", "kubectl patch pv data-db-0");
        assertThat(result.err()).contains("names the class 'stowage-2'");
        assertMoved(old);
        Wait.on("the pod")
                .until(() ->
                        client.pods().inNamespace("default").withName("db-0").get() != null);
        assertThat(command("migrate", old.claim(), "--to", "xfs").refusal())
                .contains("used by the pod db-0", "do not scale the StatefulSet db down yet");
    }

    @Test
    @Tag(Tags.SLOW)
    void aPodThatComesInTimeStopsTheMigrationAndALaterOneWaits() {
        Old old = files("default", "raced", UnaryOperator.identity());
        runUntil(old, "holding");
        plane.apply(Workloads.pod("raced", NODE));
        assertThat(command("migrate", old.claim(), "--to", CLASS).refusal())
                .contains("used by the pod raced", "Rolled back");
        assertRolledBack(old);
        plane.kubectl("delete", "pod/raced").ok();

        runUntil(old, "reserved the old");
        plane.apply(Workloads.pod("raced", NODE));
        new Workloads(plane).awaitEvent("raced", "persistentvolumeclaim \"raced\"");
        command("migrate", old.claim(), "--to", CLASS).ok();
        new Workloads(plane).awaitAttached(assertMoved(old).getMetadata().getName(), NODE);
    }

    @Test
    void whatAPodWritesAfterTheLastCheckIsCopied() throws IOException {
        Old before = files("default", "late", UnaryOperator.identity());
        runUntil(before, "holding");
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
        assertThat(command("migrate", before.claim(), "--to", CLASS, "--timeout=1s")
                        .refusal())
                .contains("used by the pod late", "Repeat the command");
        Files.writeString(before.path().resolve("last words"), "written late");
        plane.kubectl("delete", "pod/late").ok();

        command("migrate", before.claim(), "--to", CLASS).ok();
        assertMoved(new Old(before.claim(), before.path(), fingerprint(before.path())));
    }

    @Test
    void anEvictedCopyGoesOnAndACopyThatDiffersIsRolledBack() {
        Old old = files(SHOP, "rot", UnaryOperator.identity());
        String damage = "printf X | dd of=\"$1/link\" conv=notrunc && touch -r \"$0/link\" \"$1/link\"";
        pods.interfere("shop/rot", "verify", pod -> {
            Exec.of("bash", "-c", damage.replace("X", "rotten"), old.path(), pods.pathOf(pod, "new"))
                    .ok();
            return Optional.empty();
        });
        assertThat(command("migrate", old.claim(), "--to", CLASS).refusal())
                .contains("the copy differs", "Rolled back");
        assertRolledBack(old);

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
        Exec.Result result = command("migrate", old.claim(), "--to", CLASS);
        result.ok();
        assertThat(result.err()).contains("the pod was ended (no memory)");
        assertMoved(old);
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
        Old old = bound(new Old(new QualifiedClaim(SHOP, "device"), device, ""));
        assertThat(command("migrate", "shop/device", "--to", "encrypted").refusal())
                .contains("Secret shop/device-key");
        assertThat(command("migrate", "shop/device", "--to", CLASS, "--size=16Mi")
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
                        .withUid(claimOf(old).getMetadata().getUid())
                        .endOwnerReference()
                        .endMetadata()
                        .build())
                .create();

        command("migrate", "shop/device", "--to", "encrypted").ok();
        PersistentVolume fresh = volumeOf(old);
        assertThat(pods.pathOf(fresh)).hasSameBinaryContentAs(device);
        assertThat(fresh.getSpec().getStorageClassName()).isEqualTo("encrypted");
        assertThat(fresh.getSpec().getCsi().getNodeStageSecretRef()).isEqualTo(new SecretReference("device-key", SHOP));
        assertThat(client.secrets().inNamespace(SHOP).withName("device-key").get())
                .as("what the old claim owned")
                .isNotNull();
        awaitNoHelpers(old);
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
        Old old = files("tight", "shared", manifest -> manifest.replace("ReadWriteOnce", "ReadWriteMany"));
        assertThat(command("migrate", old.claim(), "--to", "xfs").refusal()).contains("needs ext4");

        command("migrate", old.claim(), "--to", CLASS, "--size=48Mi").ok();
        assertThat(assertMoved(old).getSpec().getAccessModes()).containsExactly("ReadWriteMany");
        assertThat(claimOf(old)
                        .getStatus()
                        .getCapacity()
                        .get("storage")
                        .getNumericalAmount()
                        .longValue())
                .isEqualTo(48 << 20);
    }

    @Test
    void theChecksChangeNothing() {
        Old old = files(SHOP, "checked", UnaryOperator.identity());
        files(SHOP, "far", manifest -> manifest.replace(NODE, "bare"));
        files(
                SHOP,
                "somewhere",
                manifest -> manifest.replace("local: {", "hostPath: {").replaceAll("  nodeAffinity.*\n", ""));
        plane.apply(Workloads.claim("unbound", "foreign"));
        String version = oldVolume(old).getMetadata().getResourceVersion();

        assertThat(command("migrate", "checked", "--to", CLASS).refusal()).contains("NAMESPACE/NAME");
        assertThat(command("migrate", "shop/none", "--to", CLASS).refusal()).contains("there is no claim shop/none");
        assertThat(command("migrate", "default/unbound", "--to", CLASS).refusal())
                .contains("is not bound");
        assertThat(command("migrate", "shop/checked", "--to", "foreign").refusal())
                .contains("no StorageClass 'foreign'", CLASS);
        assertThat(command("migrate", "shop/checked", "--rollback").refusal()).contains("no migration");
        assertThat(command("migrate", "shop/far", "--to", CLASS).refusal()).contains("runs Stowage's node plugin");
        assertThat(command("migrate", "shop/somewhere", "--to", CLASS).refusal())
                .contains("pass --node");
        assertThat(command("migrate", "shop/somewhere", "--to", CLASS, "--node", NODE, "--dry-run")
                        .ok())
                .contains("can move");
        Wait.on("the room to be known")
                .untilAsserted(
                        () -> assertThat(command("migrate", "shop/checked", "--to", CLASS, "--size=1Ti", "--dry-run")
                                        .err())
                                .contains("has room for"));
        plane.kubectl("label", "namespace/stowage", "pod-security.kubernetes.io/enforce=baseline")
                .ok();
        try {
            Wait.on("Pod Security")
                    .untilAsserted(() -> assertThat(command("migrate", "shop/checked", "--to", CLASS, "--dry-run")
                                    .err())
                            .contains("violates PodSecurity"));
        } finally {
            plane.kubectl("label", "namespace/stowage", "pod-security.kubernetes.io/enforce-")
                    .ok();
        }
        Wait.on("the check to pass")
                .untilAsserted(() -> command("migrate", "shop/checked", "--to", CLASS, "--dry-run")
                        .ok());
        assertThat(oldVolume(old).getMetadata().getResourceVersion()).isEqualTo(version);
    }

    @Test
    void theLaterOfTwoCommandsTakesOver() {
        Old old = files(SHOP, "twice", UnaryOperator.identity());
        Migrations first = migrations(move -> {
            if (move.endsWith("-old")) {
                assertThat(command("migrate", old.claim(), "--to", "xfs").refusal())
                        .contains("on its way to " + CLASS);
                runUntil(old, "-new");
            }
        });
        assertThatThrownBy(() -> first.migrate(request(old))).hasMessageContaining("another command has taken over");
        command("migrate", old.claim(), "--rollback").ok();
        assertRolledBack(old);
    }

    private static Old files(String namespace, String name, UnaryOperator<String> edit) {
        Path path = dir.resolve("old-" + name);
        Exec.of("bash", "-ec", "mkdir \"$1\"\n" + ForeignVolumes.PLANT, "plant", path)
                .ok();
        try {
            Files.setAttribute(path.resolve("program"), "user:colour", new byte[] {'r', 0, 'd'});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        client.resourceList(edit.apply(ForeignVolumes.local(namespace, name, path, NODE, "Filesystem")))
                .create();
        return bound(new Old(new QualifiedClaim(namespace, name), path, fingerprint(path)));
    }

    private static Old bound(Old old) {
        Wait.on("the binding").until(() -> claimOf(old).getStatus().getPhase().equals("Bound"));
        return old;
    }

    private static String fingerprint(Path path) {
        return Exec.of("bash", "-ec", ForeignVolumes.FINGERPRINT, "fingerprint", path)
                .ok();
    }

    private static Exec.Result command(Object... args) {
        return InProcess.onKubernetes(
                plane.kubeconfig(), Stream.of(args).map(String::valueOf).toArray(String[]::new));
    }

    private static Migrations migrations(Consumer<String> moves) {
        return new Migrations(
                new KubernetesCluster(plane.store()), new Waiter(Duration.ofMinutes(3), Progress.silent()), moves);
    }

    private static MigrationRequest request(Old old) {
        return new MigrationRequest(old.claim(), CLASS, null, "");
    }

    /** Runs the command for one move. False if that ended the migration. */
    private static boolean dies(Old old, Consumer<String> moves) {
        try {
            MigrationResult result = migrations(moves.andThen(_ -> {
                        throw new Death();
                    }))
                    .migrate(request(old));
            assertThat(result).isInstanceOf(MigrationResult.Moved.class);
            return false;
        } catch (Death _) {
            return true;
        }
    }

    private static void runUntil(Old old, String lastMove) {
        List<String> moves = new ArrayList<>();
        do {
            assertThat(dies(old, moves::add)).as("%s among %s", lastMove, moves).isTrue();
        } while (!moves.getLast().contains(lastMove));
    }

    private static PersistentVolume assertMoved(Old old) {
        PersistentVolume fresh = volumeOf(old);
        assertThat(fresh.getSpec().getCsi().getDriver()).isEqualTo("csi.stowage.io");
        assertThat(policyOf(fresh)).isEqualTo("Delete");
        assertThat(fingerprint(pods.pathOf(fresh))).isEqualTo(old.fingerprint());
        assertThat(fingerprint(old.path())).isEqualTo(old.fingerprint());
        assertThat(policyOf(oldVolume(old))).isEqualTo("Retain");
        Wait.on("the release").until(() -> oldVolume(old).getStatus().getPhase().equals("Released"));
        awaitNoHelpers(old);
        return fresh;
    }

    private static void assertRolledBack(Old old) {
        assertThat(volumeOf(old).getMetadata().getName()).isEqualTo(old.claim().name());
        assertThat(policyOf(oldVolume(old))).isEqualTo("Delete");
        assertThat(claimOf(old).isMarkedForDeletion()).isFalse();
        assertThat(claimOf(old).getFinalizers()).doesNotContain("stowage.io/migration");
        assertThat(claimOf(old).getSpec().getStorageClassName()).isEqualTo("foreign");
        assertThat(fingerprint(old.path())).isEqualTo(old.fingerprint());
        awaitNoHelpers(old);
        Wait.on("the copy to be freed")
                .untilAsserted(() -> assertThat(
                                client.persistentVolumes().list().getItems())
                        .noneMatch(volume ->
                                volume.getSpec().getClaimRef().getNamespace().equals(ControlPlane.NAMESPACE)));
    }

    private static void awaitNoHelpers(Old old) {
        assertThat(oldVolume(old).getMetadata().getLabels()).isEmpty();
        Wait.on("the helpers to go")
                .untilAsserted(() -> assertThat(Stream.of(
                                client.pods()
                                        .inAnyNamespace()
                                        .withLabel("stowage.io/migration")
                                        .list(),
                                client.persistentVolumeClaims()
                                        .inAnyNamespace()
                                        .withLabel("stowage.io/migration")
                                        .list(),
                                client.storage()
                                        .v1()
                                        .storageClasses()
                                        .withLabel("stowage.io/migration")
                                        .list()))
                        .allMatch(list -> list.getItems().isEmpty()));
    }

    private static PersistentVolumeClaim claimOf(Old old) {
        return client.persistentVolumeClaims()
                .inNamespace(old.claim().namespace())
                .withName(old.claim().name())
                .require();
    }

    private static PersistentVolume volumeOf(Old old) {
        PersistentVolumeClaim claim = claimOf(old);
        assertThat(claim.getStatus().getPhase()).isEqualTo("Bound");
        PersistentVolume volume = client.persistentVolumes()
                .withName(claim.getSpec().getVolumeName())
                .require();
        assertThat(volume.getSpec().getClaimRef().getUid())
                .isEqualTo(claim.getMetadata().getUid());
        return volume;
    }

    private static PersistentVolume oldVolume(Old old) {
        return client.persistentVolumes().withName(old.claim().name()).require();
    }

    private static String policyOf(PersistentVolume volume) {
        return volume.getSpec().getPersistentVolumeReclaimPolicy();
    }
}

package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Parity;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.crds.VolumeSource;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.Event;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.StoreException.Reason;
import io.stowage.resources.Watcher;
import io.stowage.resources.kubernetes.KubernetesStore;
import io.stowage.resources.local.MemoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The store, the definitions and the chart's rights against a real API server, with no part of Stowage running. */
@Tag(Tags.KUBERNETES)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ApiServerTest {
    private static final Path CRDS = Repo.root().resolve("crds");
    private static final BlockVolumeSpec SPEC = BlockVolumeSpec.of(1 << 20, 1);

    @TempDir
    static Path dir;

    private static ControlPlane plane;
    private static Resources<BlockVolume> volumes;

    @BeforeAll
    static void start() {
        plane = new ControlPlane(dir);
        volumes = plane.store().volumes();
    }

    @AfterAll
    static void stop() {
        plane.close();
    }

    @Test
    @Order(1)
    void withoutTheDefinitionsNoVolumeCountsAsAbsent() {
        List<ThrowingCallable> calls = List.of(
                () -> volumes.get("a"),
                () -> volumes.delete("a"),
                volumes::list,
                () -> volumes.create(BlockVolume.of("a", SPEC)),
                () -> volumes.watch(new Heard()));
        assertThat(calls)
                .allSatisfy(call -> assertThatExceptionOfType(StoreException.class)
                        .isThrownBy(call)
                        .withMessageContaining("install Stowage's chart")
                        .matches(e -> e.reason() == Reason.UNAVAILABLE));
    }

    @Test
    @Order(2)
    void theDefinitionsMayBeAppliedBeforeOrAfterTheChart() {
        plane.kubectl("apply", "-f", CRDS).ok();
        plane.helmInstall("--take-ownership").ok();
        plane.helm("uninstall", "stowage").ok();
        assertThat(plane.kubectl("get", "crd", "-o", "name").ok().lines())
                .hasSameSizeAs(CRDS.toFile().list((_, name) -> name.endsWith(".yaml")));

        plane.kubectl("delete", "-f", CRDS).ok();
        plane.helmInstall().ok();
        plane.kubectl("apply", "-f", CRDS).ok();
        // There is no node on which the hook could run.
        plane.helm("upgrade", "stowage", ControlPlane.CHART, "--set", "prePull.enabled=false")
                .ok();
        plane.awaitDefinitions();
    }

    @Test
    void eachAccountHasOnlyItsOwnRights() {
        assertThat(may("stowage-operator", "update", "blockvolumes", "--subresource=status"))
                .isTrue();
        assertThat(may("stowage-operator", "delete", "storagepools")).isFalse();
        assertThat(may("stowage-operator", "delete", "pods")).isFalse();
        assertThat(may("stowage-controller", "update", "blockvolumes", "--subresource=status"))
                .isFalse();
        assertThat(may("stowage-controller", "watch", "blocksnapshots")).isTrue();
        assertThat(may("stowage-controller", "get", "secrets")).isFalse();
        assertThat(may("stowage-node", "get", "blockvolumes")).isFalse();
    }

    @Test
    void onlyTheNodePodsNeedThePrivilegedLabel() {
        String label = "pod-security.kubernetes.io/enforce";
        plane.kubectl("label", "namespace", NAMESPACE, label + "=restricted").ok();
        assertThat(admit("deployment/stowage-operator").run().status()).isZero();
        assertThat(admit("deployment/stowage-controller").run().status()).isZero();
        assertThat(admit("daemonset/stowage-node").run().refusal()).contains("violates PodSecurity");

        plane.kubectl("label", "namespace", NAMESPACE, "--overwrite", label + "=privileged")
                .ok();
        Wait.on("the label to count")
                .until(() -> admit("daemonset/stowage-node").run().status() == 0);
    }

    @Test
    void theOperatorMayCreateNoPodButAGuard() {
        PodSpec guard = plane.client()
                .v1()
                .podTemplates()
                .inNamespace(NAMESPACE)
                .withName("stowage-drain-guard")
                .require()
                .getTemplate()
                .getSpec();
        List<PodSpecBuilder> others = List.of(
                new PodSpecBuilder(guard).withHostPID(),
                new PodSpecBuilder(guard)
                        .addNewVolume()
                        .withName("a")
                        .withNewHostPath("/", "")
                        .endVolume(),
                new PodSpecBuilder(guard).withAutomountServiceAccountToken(true),
                new PodSpecBuilder(guard).editFirstContainer().withCommand("sh").endContainer(),
                new PodSpecBuilder(guard)
                        .editFirstContainer()
                        .withImage("other:1")
                        .endContainer(),
                new PodSpecBuilder(guard)
                        .editFirstContainer()
                        .withNewSecurityContext()
                        .withPrivileged()
                        .endSecurityContext()
                        .endContainer());
        plane.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce-")
                .ok();

        try (KubernetesStore operator = ControlPlane.connect(plane.kubeconfigOf("stowage-operator"))) {
            Consumer<PodSpec> create = spec -> operator.client()
                    .pods()
                    .inNamespace(NAMESPACE)
                    .resource(new PodBuilder()
                            .withNewMetadata()
                            .withName("tried")
                            .endMetadata()
                            .withSpec(spec)
                            .build())
                    .dryRun()
                    .create();
            // The API server takes a moment to load a policy.
            Wait.on("the policy")
                    .untilAsserted(() -> assertThat(others)
                            .allSatisfy(spec -> assertThatThrownBy(() -> create.accept(spec.build()))
                                    .hasMessageContaining("ValidatingAdmissionPolicy 'stowage-drain-guard'")));
            create.accept(guard);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        size: 1G, replicas: 2           | 1000001536 |
        size: 1Gi, replicas: 2          | 1073741824 |
        size: 1.5Gi, replicas: 2        | 1610612736 |
        size: "1048576", replicas: 2    | 1048576    |
        size: 1048576, replicas: 2      |            | spec.size in body must be of type string
        size: 1GB, replicas: 2          |            | spec.size: Invalid value: "1GB"
        size: 1Gi, replicas: "2"        |            | spec.replicas in body must be of type integer
        size: 1Gi, replicas: 2, local: 1 |           | unknown field "spec.local"
        """)
    void aManifestSavedOnWindowsWorksOrNamesTheCause(String spec, Long bytes, String refusal) {
        String manifest =
                "\uFEFFapiVersion: stowage.io/v1alpha1\r\nkind: BlockVolume\r\nmetadata:\r\n  name: saved\r\nspec:\r\n  "
                        + spec.replace(", ", "\r\n  ") + "\r\n";

        Exec.Result result = plane.kubectl("create", "--dry-run=server", "-o", "json", "-f", "-")
                .input(manifest)
                .run();

        if (refusal == null) {
            assertThat(Sizes.volumeBytes(
                            Sizes.parse(result.json().at("/spec/size").asText())))
                    .isEqualTo(bytes);
        } else {
            assertThat(result.refusal()).contains(refusal);
        }
    }

    @Test
    void kubectlExplainsListsAndValidates() {
        volumes.create(BlockVolume.of("listed", SPEC));

        assertThat(plane.kubectl("get", "bv").ok()).contains("REPLICAS", "PHASE", "listed");
        assertThat(plane.kubectl("explain", "blockvolume.spec.replicas").ok()).contains("number of copies");
        assertThat(plane.kubectl("patch", "bv/listed", "--type=merge", "-p", "{\"spec\": {\"minReplicas\": 2}}")
                        .run()
                        .refusal())
                .contains("minReplicas must not exceed replicas");
        remove("listed");
    }

    @Test
    void theDefinitionsRefuseWhatTheLocalStoreRefuses() {
        BlockVolumeSpec large = SPEC.withSizeBytes(100_000_000).withSource(VolumeSource.ofSnapshot("s"));
        BlockVolumeStatus placed = new BlockVolumeStatus(
                BlockVolumeStatus.Phase.HEALTHY,
                "",
                1,
                large.sizeBytes(),
                1,
                List.of(),
                VolumeRecord.first("id", large.sizeBytes()),
                List.of(),
                null,
                null,
                null,
                null,
                null,
                List.of());
        List<BlockVolumeSpec> refused = List.of(
                large.withSizeBytes(large.sizeBytes() - 4096),
                large.withSource(null),
                large.withSource(VolumeSource.ofVolume("s")),
                large.withIopsLimit(9),
                large.withBandwidthLimit("1k"),
                large.withBandwidthLimit("2Ti"),
                large.withRebuildLimit("1k"),
                large.withSnapshotSpaceLimit("10"),
                large.withSnapshotSpaceLimit("10GB"),
                large.withRevert(new RevertRequest("", "once")));
        List<BlockVolumeSpec> accepted = List.of(
                large.withSizeBytes(1 << 30),
                large,
                large.withIopsLimit(10).withBandwidthLimit("1Mi").withRebuildLimit("1Mi"),
                large.withBandwidthLimit("0").withSnapshotSpaceLimit("0"),
                large.withSnapshotSpaceLimit("1.5Gi"),
                large.withRevert(RevertRequest.to("s")));
        for (Resources<BlockVolume> store : List.of(volumes, new MemoryStore().volumes())) {
            store.updateStatus(store.create(BlockVolume.of("ruled", large)).withStatus(placed));
            refused.forEach(spec ->
                    assertFails(Reason.INVALID, () -> store.edit("ruled", volume -> volume.withSpec(spec))));
            accepted.forEach(spec -> assertThat(
                            store.edit("ruled", volume -> volume.withSpec(spec)).getSpec())
                    .isEqualTo(spec));
        }
        remove("ruled");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        schedule: "@every 24h"                                               |
        schedule: "CRON_TZ=America/New_York 0 22-2 * * SUN-THU"              |
        schedule: "30 2 * * ?", timeZone: Europe/Berlin                      |
        schedule: 1h, retention: {age: 720h0m0s}                             |
        schedule: 1h, destination: {url: "s3://backups@eu-west-1/", secretName: s} |
        schedule: daily                                                      | must be a period
        schedule: "0 0 2 * * *"                                              | must be a period
        schedule: "61 * * * *"                                               | must be a period
        schedule: "0 0 31 2 *"                                               | never comes
        schedule: "TZ=Mars/Olympus @daily"                                   | time zone
        schedule: "@daily", timeZone: Local                                  | time zone
        schedule: 1h, retention: {age: 0h0m0s}                               | spec.retention.age
        schedule: 1h, verifySchedule: 1w                                     | no backups to verify
        schedule: 1h, selector: {claims: [orders]}                           | spec.selector.claims
        schedule: 1h, destination: {url: "nfs://server/backups"}             | spec.destination.url
        schedule: 1h, destination: {url: /backups, secretName: s}            | a folder takes no
        schedule: 1h, destination: {url: /backups, bandwidthLimit: "100"}    | at least 64Ki
        """)
    void aPolicyIsRefusedWhenAppliedIfItCouldNotWork(String spec, String refusal, @TempDir Path scratch)
            throws IOException {
        String text =
                "{apiVersion: stowage.io/v1alpha1, kind: BackupPolicy, metadata: {name: p}, spec: {" + spec + "}}";
        Exec apply = plane.kubectl(
                "create", "--dry-run=server", "-f", Files.writeString(scratch.resolve("policy.yaml"), "---\n" + text));
        BackupPolicy policy = plane.client().getKubernetesSerialization().unmarshal("---\n" + text, BackupPolicy.class);
        if (refusal == null) {
            apply.ok();
            policy.validate();
        } else {
            assertThat(apply.run().err()).contains(refusal);
            assertThatThrownBy(policy::validate).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void aSnapshotKeepsItsGroupAndItsFreeze() {
        plane.apply("""
        apiVersion: stowage.io/v1alpha1
        kind: BlockSnapshot
        metadata: {name: b}
        spec: {volume: v, freeze: true, group: {name: g, snapshots: [b, a]}}
        """);
        Resources<BlockSnapshot> snapshots = plane.store().snapshots();

        BlockSnapshot labelled = snapshots.get("b").orElseThrow();
        labelled.getMetadata().setLabels(Map.of("written", "sorted"));
        assertThat(snapshots.update(labelled).groupName()).isEqualTo("g");
        for (String change : List.of("freeze: null", "group: null", "group: {name: h}", "group: {snapshots: [b]}")) {
            assertThat(plane.kubectl("patch", "blocksnapshot/b", "--type=merge", "-p", "spec: {" + change + "}")
                            .run()
                            .refusal())
                    .contains(change.substring(0, change.indexOf(':')) + " cannot be changed");
        }
        snapshots.delete("b");
    }

    @Test
    void aPoolsSizeMayRiseButNotFallBelowWhatItReached() {
        StoragePoolSpec spec = StoragePoolSpec.file("a", "/pool.img", 1).withSize("1.1Gi");
        StoragePoolStatus reached = StoragePoolStatus.NONE.withFileSizeBytes(spec.fileSizeBytes());
        for (Resources<StoragePool> store : List.of(plane.store().pools(), new MemoryStore().pools())) {
            Consumer<String> resize = size -> store.edit("sized", pool -> pool.withSpec(spec.withSize(size)));
            store.create(StoragePool.of("sized", spec.withSize("5Gi")));
            resize.accept("2Gi");
            store.updateStatus(store.get("sized").orElseThrow().withStatus(reached));

            List.of("100Ti", "1.1Gi", "", "2G").forEach(resize);

            assertThatThrownBy(() -> resize.accept("1Gi")).hasMessageContaining("a pool cannot shrink");
        }
    }

    @Test
    void aVolumeKeepsItsParityAndTheReplicasThatGoWithIt() {
        BlockVolumeSpec spec = SPEC.withParityScheme(new ParityScheme(4, 2));
        assertThatThrownBy(() -> volumes.create(BlockVolume.of("coded", spec.withReplicas(2))))
                .hasMessageContaining("replicas");
        VolumeRecord mirror = VolumeRecord.first("id", SPEC.sizeBytes());
        BlockVolume coded = volumes.updateStatus(volumes.create(BlockVolume.of("coded", spec))
                .withStatus(BlockVolumeStatus.NONE.withRecord(mirror.withParity(new Parity(4, 2, 0)))));

        assertThatThrownBy(() -> volumes.update(coded.withSpec(spec.withParity(""))))
                .hasMessageContaining("cannot be changed or removed");
        assertThatThrownBy(() ->
                        volumes.updateStatus(coded.withStatus(coded.status().withRecord(mirror))))
                .hasMessageContaining("must not erase");
        assertThat(volumes.update(coded.withSpec(spec.withHotBudget("2Gi")))
                        .getSpec()
                        .hotBudget())
                .isEqualTo("2Gi");
    }

    @Test
    void everyWriteIsACompareAndSet() {
        BlockVolume first = volumes.create(BlockVolume.of("contended", SPEC));
        BlockVolume second = volumes.updateStatus(first.withStatus(BlockVolumeStatus.NONE));
        BlockVolume unversioned = BlockVolume.of("contended", SPEC.withReplicas(2));

        assertFails(Reason.CONFLICT, () -> volumes.updateStatus(first.withStatus(BlockVolumeStatus.NONE)));
        assertFails(Reason.CONFLICT, () -> volumes.update(first.withSpec(SPEC.withReplicas(2))));
        assertFails(Reason.CONFLICT, () -> volumes.update(unversioned));
        assertFails(Reason.EXISTS, () -> volumes.create(unversioned));
        assertFails(Reason.INVALID, () -> volumes.update(second.withSpec(SPEC.withReplicas(9))));
        assertThat(volumes.get("contended").orElseThrow().getSpec()).isEqualTo(SPEC);

        remove("contended");
        assertThat(volumes.get("contended")).isEmpty();
        assertThat(volumes.delete("contended")).isFalse();
        assertFails(Reason.NOT_FOUND, () -> volumes.updateStatus(second));
    }

    @Test
    void aWatchBeginsWithWhatExists() {
        volumes.create(BlockVolume.of("watched", SPEC));
        Heard early = new Heard();
        Heard late = new Heard();
        try (var _ = volumes.watch(early)) {
            assertThat(early.news).containsExactly("watched 1");
            volumes.edit("watched", volume -> volume.withSpec(SPEC.withReplicas(2)));
            Wait.on("the change").until(() -> early.news.contains("watched 2"));
            try (var _ = volumes.watch(late)) {
                assertThat(late.news).containsExactly("watched 2");
                remove("watched");
                Wait.on("the removal").until(() -> late.news.contains("watched gone"));
            }
        }
        assertThat(early.news).endsWith("watched gone");
    }

    @Test
    void kubectlDescribesEvents() {
        BlockVolume volume = volumes.create(BlockVolume.of("described", SPEC));
        plane.store().publish(volume, Event.warning("Waiting", "no pool has room"));

        Wait.on("the event")
                .untilAsserted(() -> assertThat(plane.kubectl("describe", "blockvolume/described")
                                .ok())
                        .contains("no pool has room"));
        remove("described");
    }

    private static void remove(String name) {
        volumes.edit(name, live -> {
            BlockVolume copy = live.withSpec(live.getSpec());
            copy.getMetadata().setFinalizers(List.of());
            return copy;
        });
        assertThat(volumes.delete(name)).isTrue();
    }

    /** Tries out a pod made from the workload's template. */
    private static Exec admit(String workload) {
        String spec = plane.kubectl("get", "-n", NAMESPACE, workload, "-o", "jsonpath={.spec.template.spec}")
                .ok();
        return plane.kubectl("create", "-n", NAMESPACE, "--dry-run=server", "-f", "-")
                .input("{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"a\"}, \"spec\": " + spec
                        + "}");
    }

    private static boolean may(String account, Object... action) {
        String answer = plane.kubectl("auth", "can-i", "-A", "--as=system:serviceaccount:stowage:" + account)
                .args(action)
                .run()
                .out()
                .strip();
        assertThat(answer).isIn("yes", "no");
        return answer.equals("yes");
    }

    private static void assertFails(Reason reason, ThrowingCallable call) {
        assertThatExceptionOfType(StoreException.class)
                .isThrownBy(call)
                .extracting(StoreException::reason)
                .isEqualTo(reason);
    }

    private static final class Heard implements Watcher<BlockVolume> {
        final List<String> news = new CopyOnWriteArrayList<>();

        @Override
        public void changed(BlockVolume volume) {
            news.add(volume.name() + " " + volume.getSpec().replicas());
        }

        @Override
        public void removed(String name) {
            news.add(name + " gone");
        }
    }
}

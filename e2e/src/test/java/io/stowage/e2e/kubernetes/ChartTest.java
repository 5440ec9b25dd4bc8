package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.CHART;
import static io.stowage.e2e.kubernetes.Manifests.YAML;
import static io.stowage.e2e.kubernetes.Manifests.objects;
import static io.stowage.e2e.kubernetes.Manifests.render;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.operator.kubernetes.PoolRule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Helm makes of the chart, without a cluster. */
@Tag(Tags.KUBERNETES)
class ChartTest {
    @Test
    void passesHelmsLinter() {
        assertThat(Exec.of("helm", "lint", "--strict", CHART).ok()).contains("0 chart(s) failed");
    }

    @Test
    void helmHasNothingToWarnAbout() {
        assertThat(render("").run().err()).isEmpty();
    }

    @Test
    void theSameValuesGiveTheSameOutput() throws IOException {
        for (String values : List.of(
                "", "{tls: {authority: cert-manager}, monitoring: {podMonitor: true, rules: true, dashboard: true}}")) {
            assertThat(render(values).ok()).isEqualTo(render(values).ok()).doesNotContain("kind: Secret");
        }
        try (Stream<Path> files = Files.walk(CHART.resolve("templates"))) {
            assertThat(files.filter(Files::isRegularFile).map(Exec::read))
                    .isNotEmpty()
                    .noneMatch(Pattern.compile("\\{\\{[^}]*\\b(lookup|gen[A-Z]\\w+|rand\\w+|now|uuidv4) ")
                            .asPredicate());
        }
    }

    @Test
    void aClassMayBeWrittenAsInAStorageClass() throws IOException {
        assertThat(objects("storageClasses: [{name: a, replicas: '2', fsType: XFS}]", "StorageClass"))
                .map(object -> object.get("parameters").toString())
                .containsExactly("{\"replicas\":\"2\",\"csi.storage.k8s.io/fstype\":\"xfs\"}");
    }

    @Test
    void theQuotaAdmitsEveryCriticalClassInUse() throws IOException {
        List<String> admitted = objects("", "ResourceQuota")
                .getFirst()
                .at("/spec/scopeSelector/matchExpressions/0/values")
                .valueStream()
                .map(JsonNode::asText)
                .toList();

        assertThat(Stream.concat(objects("", "DaemonSet").stream(), objects("", "Deployment").stream()))
                .map(object ->
                        object.at("/spec/template/spec/priorityClassName").asText())
                .filteredOn(name -> name.startsWith("system-"))
                .hasSameElementsAs(admitted);
    }

    @Test
    void theDefaultsMakeThreeClassesAndAFilePool() throws IOException {
        assertThat(objects("", "StorageClass"))
                .map(object -> object.at("/metadata/name").asText() + " "
                        + object.at("/parameters/replicas").asText())
                .containsExactly("stowage-1 1", "stowage-2 2", "stowage-3 3");
        assertThat(poolRules(""))
                .map(PoolRule::file)
                .containsExactly(new PoolRule.File("/var/lib/stowage/pools/default.img", "50%"));
    }

    @Test
    void theAgentSeesLaterMountsAtTheUsersOwnFolders() throws IOException {
        String values = "{node: {extraPoolDirs: [/mnt/a]}, backup: {volume: {hostPath: {path: /mnt/b}}}}";

        assertThat(objects(values, "DaemonSet")
                        .getFirst()
                        .at("/spec/template/spec/containers/0/volumeMounts")
                        .valueStream()
                        .filter(mount -> mount.path("mountPropagation").asText().equals("HostToContainer")))
                .map(mount -> mount.get("mountPath").asText())
                .containsExactly("/mnt/a", "/backups");
    }

    @Test
    void valuesSavedOnWindowsGiveTheSameOutput() {
        String values =
                "pools:\n  - name: a\n    file:\n      size: 1G\nstorageClasses:\n  - name: a\n    replicas: 2\n";

        assertThat(render("\uFEFF" + values.replace("\n", "\r\n").replace("2", "\"2\""))
                        .ok())
                .isEqualTo(render(values).ok())
                .contains("1G");
    }

    @Test
    void withoutTheDrainGuardAndNfsTheOperatorHasNoRightToPods() throws IOException {
        assertThat(render("drainGuard: false").ok()).doesNotContain("drain-guard", "poddisruptionbudgets");
        assertThat(objects("{drainGuard: false, nfs: {enabled: false}}", "Role"))
                .filteredOn(role -> role.at("/metadata/name").asText().equals("stowage-operator"))
                .hasSize(1)
                .noneMatch(role -> role.toString().contains("\"pods\""));
    }

    @Test
    void guardsAndHooksTakeNoOtherPodsPlace() throws IOException {
        List<JsonNode> all = Manifests.parse(render("").ok());
        List<JsonNode> pods = all.stream()
                .flatMap(object -> Stream.of(object.path("template"), object.at("/spec/template")))
                .filter(pod -> pod.at("/metadata/labels").toString().matches(".*(drain-guard|pre-pull).*"))
                .toList();

        assertThat(pods)
                .hasSize(3)
                .allSatisfy(pod -> assertThat(all)
                        .filteredOn(object -> object.has("preemptionPolicy")
                                && object.at("/metadata/name").equals(pod.at("/spec/priorityClassName")))
                        .singleElement()
                        .satisfies(priority -> {
                            assertThat(priority.get("preemptionPolicy").asText())
                                    .isEqualTo("Never");
                            assertThat(priority.get("value").asInt())
                                    .as("not critical")
                                    .isLessThan(2_000_000_000);
                        }));
    }

    @Test
    void theImageIsPulledWhereTheAgentsRunUnlessThatIsTurnedOff() throws IOException {
        String values = "{node: {nodeSelector: {disks: fast}}, prePull: {extraEnv: [{name: A, value: b}]}}";
        List<JsonNode> daemonSets = objects(values, "DaemonSet");

        assertThat(daemonSets).hasSize(2);
        for (String field : List.of("nodeSelector", "tolerations", "containers/0/image")) {
            assertThat(daemonSets.getLast().at("/spec/template/spec/" + field))
                    .isEqualTo(daemonSets.getFirst().at("/spec/template/spec/" + field));
        }
        assertThat(objects(values, "Job").getFirst().findValuesAsText("name")).contains("A");
        assertThat(render("prePull: {enabled: false}").ok()).doesNotContain("pre-pull");
    }

    @Test
    void namingDisksReplacesTheFilePool() throws IOException {
        String values =
                "pools: [{name: ssd, nodeSelector: {fast: 'true'}, devices: [/dev/disk/by-id/nvme-*], ephemeral: true}]";

        assertThat(poolRules(values))
                .containsExactly(new PoolRule(
                        "ssd", Map.of("fast", "true"), null, List.of("/dev/disk/by-id/nvme-*"), Map.of(), 0, true));
    }

    @Test
    void nodePodsRunEverywhereWithoutACpuLimit() throws IOException {
        JsonNode pod = objects("{kubeletDir: /var/lib/k0s/kubelet/, node: {ports: {iscsi: 3261}}}", "DaemonSet")
                .getFirst()
                .at("/spec/template/spec");

        assertThat(pod.get("hostNetwork").asBoolean()).isTrue();
        assertThat(pod.get("priorityClassName").asText()).isEqualTo("system-node-critical");
        assertThat(pod.get("tolerations")).hasToString("[{\"operator\":\"Exists\"}]");
        assertThat(pod.get("containers"))
                .allMatch(container -> container.at("/resources/limits/cpu").isMissingNode());
        assertThat(pod.toString())
                .contains("\"--iscsi-port=3261\"", "\"--kubelet-dir=/var/lib/k0s/kubelet\"")
                .doesNotContain("/var/lib/kubelet");
    }

    @ParameterizedTest
    @CsvSource({"auto, true, true", "auto, false, false", "true, false, true", "false, true, false"})
    void theSnapshotSidecarFollowsTheClustersDefinitions(String enabled, boolean defined, boolean expected) {
        String manifests = render("snapshots: {enabled: " + enabled + "}")
                .args("--api-versions", defined ? "snapshot.storage.k8s.io/v1" : "example.com/v1")
                .ok();

        assertThat(List.of("csi-snapshotter:", "kind: VolumeSnapshotClass", "volumesnapshotcontents"))
                .allMatch(part -> manifests.contains(part) == expected);
        assertThat(manifests).contains("csi-resizer:", "allowVolumeExpansion: true");
    }

    @ParameterizedTest
    @CsvSource({"auto, v1, true", "auto, v1beta2, false", "true, v1beta2, true", "false, v1, false"})
    void groupSnapshotsFollowTheClustersDefinitions(String groups, String version, boolean expected) {
        String manifests = render("snapshots: {enabled: true, groups: " + groups + "}")
                .args("--api-versions", "groupsnapshot.storage.k8s.io/" + version)
                .ok();

        assertThat(List.of(
                        "CSIVolumeGroupSnapshot=true", "kind: VolumeGroupSnapshotClass", "volumegroupsnapshotcontents"))
                .allMatch(part -> manifests.contains(part) == expected);
    }

    @Test
    void theMetadataSidecarComesWithItsServiceAndRights() throws IOException {
        String values =
                "{networkPolicies: {enabled: true}, snapshots: {enabled: true, metadata: {enabled: true, caCert: '-----BEGIN CERTIFICATE-----'}}}";

        assertThat(Manifests.parse(render(values).ok()))
                .filteredOn(object -> object.at("/metadata/name").asText().equals("stowage-snapshot-metadata"))
                .map(object -> object.get("kind").asText())
                .containsExactlyInAnyOrder("Service", "NetworkPolicy");
        assertThat(objects(values, "SnapshotMetadataService")
                        .getFirst()
                        .at("/spec/caCert")
                        .asText())
                .asBase64Decoded()
                .asString()
                .startsWith("-----BEGIN");
        assertThat(Manifests.parse(render(values).ok()).toString())
                .contains("csi-snapshot-metadata:", "\"mountPath\":\"/tls\"", "subjectaccessreviews");
        assertThat(render("").ok()).doesNotContain("snapshot-metadata", "subjectaccessreviews");
        assertThat(render("snapshots: {enabled: true, metadata: {enabled: true}}")
                        .run()
                        .refusal())
                .contains("snapshots.metadata.caCert");
        assertThat(render("snapshots: {metadata: {enabled: true}}").run().refusal())
                .contains("needs VolumeSnapshots");
    }

    @Test
    void numbersInParametersBecomeText() throws IOException {
        String parameters = "parameters: {iopsLimit: 1000000, bandwidthLimit: 100Mi, locality: true}";
        String values = "{volumeAttributesClasses: [{name: a, %s}], storageClasses: [{name: a, replicas: 1, %s}]}"
                .formatted(parameters, parameters);

        for (String kind : List.of("VolumeAttributesClass", "StorageClass")) {
            assertThat(objects(values, kind).getFirst().get("parameters").toString())
                    .contains("\"iopsLimit\":\"1000000\"", "\"bandwidthLimit\":\"100Mi\"", "\"locality\":\"true\"");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            pool: []                                                                     | 'pool' not allowed
            pools: [{name: a}]                                                           | /pools/0
            pools: [{name: a, file: {size: 1Gi}, devices: [/dev/disk/by-id/x]}]          | /pools/0
            pools: [{name: a, file: {size: 10GB}}]                                       | /pools/0/file/size
            pools: [{name: a, file: {size: 101%}}]                                       | /pools/0/file/size
            pools: [{name: a, devices: [/dev/sdb]}]                                      | /pools/0/devices/0
            pools: [{name: a, devices: [/dev/disk/by-id/x], wipe: true}]                 | 'wipe' not allowed
            pools: [{name: a, file: {size: 1Gi}}, {name: a, file: {size: 2Gi}}]          | names in pools must differ
            storageClasses: [{name: a, replicas: 0}]                                     | /storageClasses/0/replicas
            storageClasses: [{name: a, replicas: three}]                                 | /storageClasses/0/replicas
            volumeAttributesClasses: [{name: a, parameters: {}}]                         | /volumeAttributesClasses/0
            snapshots: {enabled: maybe}                                                  | /snapshots/enabled
            kubeletDir: var/lib/kubelet                                                  | /kubeletDir
            deleteStuckPodsAfter: true                                                   | /deleteStuckPodsAfter
            image: {repository: 'example.com/stowage:1'}                                 | /image/repository
            node: {ports: {iscsi: 70000}}                                                | /node/ports/iscsi
            node: {ports: {iscsi: '3261'}}                                               | got string, want integer
            node: {ports: {iscsi: 9460}}                                                 | node.ports must differ
            node: {agent: {extraEnv: [{name: A, value: 1}]}}                             | /node/agent/extraEnv/0/value
            operator: {podLabels: {a: 'b c'}}                                            | /operator/podLabels/a
            networkPolicies: {nodeCidrs: [10.0.0.1]}                                     | /networkPolicies/nodeCidrs/0
            rebalance: true                                                              | /rebalance
            node: {stateDir: /run/stowage/}                                              | must differ
            """)
    void refusesByName(String values, String message) {
        assertThat(render(values).run().refusal()).contains(message);
    }

    @Test
    void theManualNamesEveryValue() throws IOException {
        String manual = Exec.read(Repo.root().resolve("docs/operate/chart.md"));

        assertThat(valueNames("", YAML.readTree(CHART.resolve("values.yaml").toFile())))
                .isNotEmpty()
                .allSatisfy(name -> assertThat(manual).contains("`" + name + "`"));
    }

    private static Stream<String> valueNames(String prefix, JsonNode values) {
        return values.propertyStream().flatMap(entry -> {
            String name = prefix + entry.getKey();
            boolean leaf = entry.getValue().isEmpty() || entry.getValue().isArray() || name.endsWith(".resources");
            return leaf ? Stream.of(name) : valueNames(name + ".", entry.getValue());
        });
    }

    private static List<PoolRule> poolRules(String values) throws IOException {
        return objects(values, "Deployment").stream()
                .flatMap(object ->
                        object.at("/spec/template/spec/containers/0/args").valueStream())
                .map(JsonNode::asText)
                .filter(argument -> argument.startsWith("--pool-rule="))
                .map(argument -> PoolRule.parse(argument.split("=", 2)[1]))
                .toList();
    }
}

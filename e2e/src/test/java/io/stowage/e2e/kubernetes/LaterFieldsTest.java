package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.grpc.ManagedChannel;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.VolumeRecord;
import io.stowage.csi.Endpoints;
import io.stowage.csi.controller.CsiController;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.ControllerModifyVolumeRequest;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.release.Fixtures;
import io.stowage.operator.gateway.Commits;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Writes to an API server on which a later version has added a field to every object, and a value to every enum. */
@Tag(Tags.KUBERNETES)
class LaterFieldsTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String LATER = "later";

    @TempDir
    static Path dir;

    private static ControlPlane plane;

    @BeforeAll
    static void installALaterVersion() throws IOException {
        plane = new ControlPlane(dir.resolve("plane"));
        Map<String, JsonNode> schemas = new HashMap<>();
        try (Stream<Path> files = Files.list(Repo.root().resolve("crds"))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".yaml")).toList()) {
                JsonNode definition = new YAMLMapper().readTree(file.toFile());
                JsonNode schema = definition.at("/spec/versions/0/schema/openAPIV3Schema");
                extend(schema);
                schemas.put(definition.at("/spec/names/kind").asText(), schema);
                plane.apply(definition.toString());
            }
        }
        plane.awaitDefinitions();

        ObjectNode list = JSON.createObjectNode().put("apiVersion", "v1").put("kind", "List");
        for (Path file : Fixtures.all().getLast().unpackResources(dir.resolve("fixtures"))) {
            JsonNode resource = JSON.readTree(file.toFile());
            resource.withObject("/metadata").retain("name", "labels", "annotations");
            fill(resource, schemas.get(resource.get("kind").asText()));
            list.withArray("items").add(resource);
        }
        Path file = Files.writeString(dir.resolve("list.json"), list.toString());
        plane.kubectl("create", "--validate=strict", "-f", file).ok();
        plane.kubectl("replace", "--validate=strict", "--subresource=status", "-f", file)
                .ok();
    }

    @AfterAll
    static void stop() {
        plane.close();
    }

    private static void extend(JsonNode schema) {
        if (schema.get("properties") instanceof ObjectNode properties) {
            properties.forEach(LaterFieldsTest::extend);
            properties.putObject(LATER).put("type", "string");
        } else if (schema.has("items")) {
            extend(schema.get("items"));
        } else if (schema.get("enum") instanceof ArrayNode values) {
            values.add(LATER);
        }
    }

    private static void fill(JsonNode value, JsonNode schema) {
        if (value instanceof ObjectNode object && schema.has("properties")) {
            schema.get("properties").forEachEntry((name, field) -> {
                if (field.has("enum")) {
                    object.put(name, LATER);
                } else {
                    fill(object.path(name), field);
                }
            });
            object.put(LATER, LATER);
        } else if (value.isArray()) {
            value.forEach(element -> fill(element, schema.get("items")));
        }
    }

    @ParameterizedTest
    @FieldSource("io.stowage.resources.ResourceKind#ALL")
    <S, U, T extends CustomResource<S, U>> void updatesOfEveryKindKeepThem(ResourceKind<S, U, T> kind) {
        // A store of its own has seen no document yet, as an operator that writes from its watch.
        try (KubernetesStore store = ControlPlane.connect(plane.kubeconfig())) {
            Resources<T> resources = store.resources(kind);
            assertThat(resources.list()).isNotEmpty().allSatisfy(resource -> {
                String name = resource.getMetadata().getName();
                List<String> before = laterValues(resource.getKind(), name);

                resource.getMetadata().setLabels(Map.of("touched", "yes"));
                resources.updateStatus(resources.update(resource));

                assertThat(laterValues(resource.getKind(), name)).isEqualTo(before);
                assertThat(resources.get(name).orElseThrow().getMetadata().getLabels())
                        .containsKey("touched");
            });
        }
    }

    @Test
    void aCommitKeepsThemInTheRecordAndItsLists() {
        List<String> before = laterValues("BlockVolume", "data");
        assertThat(before).anyMatch(value -> value.startsWith("/status/record/snapshots/2/"));
        VolumeRecord record = volume().status().record();

        CommitRequest request = CommitRequest.newBuilder()
                .setNode(record.attachment().node())
                .setVolumeName("data")
                .setVolumeId(record.volumeId())
                .setExpectedEpoch(record.epoch())
                .setAttachmentId(record.attachment().id())
                .setIncarnation("next")
                .addAllInSyncReplicaIds(
                        record.members().stream().map(Member::replicaId).toList())
                .build();
        Commits.commit(plane.store().volumes(), request, InstantSource.system());

        assertThat(volume().status().record().incarnation()).isEqualTo("next");
        assertThat(laterValues("BlockVolume", "data")).isEqualTo(before);
    }

    @Test
    void theCsiControllerKeepsThem() throws IOException {
        List<String> before = laterValues("BlockVolume", "data");
        Path socket = dir.resolve("csi.sock");
        Config config = Config.fromKubeconfig(plane.kubeconfig().toFile());
        try (Endpoints endpoints = new Endpoints();
                var _ = new CsiController(
                        new KubernetesClientBuilder().withConfig(config).build(),
                        KubernetesStore.connect(config),
                        endpoints,
                        socket,
                        "test")) {
            ManagedChannel channel = UnixSockets.connect(socket);
            try {
                ControllerGrpc.newBlockingStub(channel)
                        .controllerModifyVolume(ControllerModifyVolumeRequest.newBuilder()
                                .setVolumeId("data")
                                .putAttributeClassParameters("iopsLimit", "1234")
                                .build());
            } finally {
                channel.shutdownNow();
            }
        }

        assertThat(volume().getSpec().iopsLimit()).isEqualTo(1234);
        assertThat(laterValues("BlockVolume", "data")).isEqualTo(before);
    }

    @Test
    void theCommandKeepsThem() {
        List<String> before = laterValues("StoragePool", "node-1");

        plane.stowage("pool", "cordon", "node-1").ok();

        assertThat(plane.store().pools().get("node-1").orElseThrow().getSpec().cordoned())
                .isTrue();
        assertThat(laterValues("StoragePool", "node-1")).isEqualTo(before);
    }

    private static BlockVolume volume() {
        return plane.store().volumes().get("data").orElseThrow();
    }

    private static List<String> laterValues(String kind, String name) {
        JsonNode stored = JSON.valueToTree(plane.client()
                .genericKubernetesResources("stowage.io/v1alpha1", kind)
                .withName(name)
                .require());
        List<String> values = Fixtures.values("", stored)
                .filter(value -> value.endsWith("\"" + LATER + "\""))
                .sorted()
                .toList();
        assertThat(values).as("%s %s", kind, name).contains("/spec/later = \"later\"", "/status/later = \"later\"");
        return values;
    }
}

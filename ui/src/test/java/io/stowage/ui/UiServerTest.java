package io.stowage.ui;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesCluster;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Retention;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.VolumeSelector;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.local.MemoryStore;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The server over real HTTP, on resources in memory. */
class UiServerTest {
    private record Answer(int status, String headers, String body) {
        JsonNode json() throws IOException {
            return new ObjectMapper().readTree(body);
        }

        List<String> names() throws IOException {
            return json().get("items").findValuesAsText("name");
        }
    }

    private final MemoryStore store = new MemoryStore();
    private final Cluster cluster = new KubernetesCluster(store);
    private UiServer server;

    @BeforeEach
    void start() throws IOException {
        server = serve(false);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/", "/app.js", "/app.css", "/api/v1/volumes", "/api/v1/cluster"})
    void answersOnlyWithTheToken(String path) throws IOException {
        assertThat(send("GET " + path, "", "Host: localhost").status()).isEqualTo(401);
        assertThat(send("GET " + path + "?token=" + "0".repeat(64), "", "Host: localhost")
                        .status())
                .isEqualTo(401);
        assertThat(send("GET " + path + "?token=" + token(), "", "Host: localhost")
                        .status())
                .isEqualTo(200);
        assertThat(get(path).status()).isEqualTo(200);
    }

    @Test
    void refusesOtherHostsAndOriginsEvenWithTheToken() throws IOException {
        String request = "GET /api/v1/volumes?token=" + token();
        assertThat(send(request, "", "Host: localhost.example.com").status()).isEqualTo(403);
        assertThat(send(request, "").status()).isEqualTo(403);
        for (String origin : List.of("http://example.com", "http://localhost:81", "null")) {
            assertThat(send(request, "", "Host: localhost:80", "Origin: " + origin)
                            .status())
                    .as(origin)
                    .isEqualTo(403);
        }
        assertThat(send(request, "", "Host: localhost:80", "Origin: http://localhost:80")
                        .status())
                .isEqualTo(200);
    }

    @Test
    void thePageCannotBeFramedAndKeepsItsTokenToItself() throws IOException {
        assertThat(get("/").headers())
                .contains("frame-ancestors 'none'", "default-src 'none'", "no-referrer", "no-store")
                .doesNotContainIgnoringCase("set-cookie")
                .doesNotContainIgnoringCase("access-control-allow");
        try (UiServer other = serve(false)) {
            assertThat(other.url()).doesNotContain(token());
        }
    }

    @Test
    void searchesSortsAndPagesTenThousandVolumes() throws IOException {
        for (int at = 0; at < 10_000; at++) {
            add("pvc-%04d".formatted(at), (at + 1L) << 20, "team-" + at % 4 + "/claim-" + at);
        }
        await().atMost(Duration.ofMinutes(2))
                .until(() -> get("/api/v1/volumes").json().path("total").asInt() == 10_000);

        JsonNode first = get("/api/v1/volumes").json();
        assertThat(first.get("items")).hasSize(50);
        assertThat(first.get("namespaces").valueStream().map(JsonNode::asText))
                .containsExactly("team-0", "team-1", "team-2", "team-3");
        assertThat(get("/api/v1/volumes?sort=-size&offset=2&limit=2").names()).containsExactly("pvc-9997", "pvc-9996");
        assertThat(get("/api/v1/volumes?search=CLAIM-999+team-3&sort=size").names())
                .containsExactly("pvc-0999", "pvc-9991", "pvc-9995", "pvc-9999");
        assertThat(get("/api/v1/volumes?namespace=team-1")
                        .json()
                        .get("matching")
                        .asInt())
                .isEqualTo(2500);
        assertThat(get("/api/v1/volumes?phase=Healthy").names()).isEmpty();
        assertThat(get("/api/v1/volumes?offset=99999").json().get("offset").asInt())
                .isEqualTo(9950);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "volumes?sort=colour | 400 | sort must be one of age, name",
                "volumes?limit=1001 | 400 | limit must be from 1 to 1000",
                "volumes?offset=-1 | 400 | offset must be from 0",
                "volumes/absent | 404 | there is no volume absent",
                "actions/delete-volume | 404 | the API has no",
            })
    void namesWhatIsWrongWithARequest(String path, int status, String words) throws IOException {
        Answer answer = get("/api/v1/" + path);
        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.body()).contains(words);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "[] | must be a JSON object",
                "null | must be a JSON object",
                "{\"name\":null} | must be a JSON object",
                "{\"size\":\"1Gi\"} | name is missing",
                "{\"name\":\"a\",\"size\":\"big\"} | is not a size",
                "{\"name\":\"a\",\"size\":\"1Gi\",\"replicas\":\"many\"} | replicas must be a whole number",
                "{\"name\":\"a\",\"size\":\"1Gi\",\"shared\":\"yes\"} | shared must be true or false",
            })
    void namesWhatIsWrongWithAnAction(String body, String words) throws IOException {
        Answer answer = post("create-volume", body);
        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.body()).contains(words);
    }

    @Test
    void refusesALongBody() throws IOException {
        assertThat(post("create-volume", " ".repeat(16_385)).body()).contains("at most 16384 bytes");
    }

    @Test
    void deletesOnlyOnceTheNameIsTyped() throws IOException {
        add("data", 1 << 20, "");
        assertThat(post("delete-volume/plan", "{\"volume\":\"data\"}")
                        .json()
                        .get("nameToType")
                        .asText())
                .isEqualTo("data");
        assertThat(post("delete-volume", "{\"volume\":\"data\"}").body()).contains("nothing was changed");
        assertThat(post("delete-volume", "{\"volume\":\"data\",\"confirm\":\"date\"}")
                        .status())
                .isEqualTo(400);
        assertThat(get("/api/v1/jobs").json().get("items")).isEmpty();
        assertThat(store.volumes().get("data")).isPresent();

        assertThat(post("delete-volume", "{\"volume\":\"data\",\"confirm\":\"data\"}")
                        .status())
                .isEqualTo(202);
        await().atMost(Duration.ofMinutes(2))
                .until(() -> store.volumes().get("data").isEmpty());
    }

    @Test
    void sparesAVolumeThatTookTheNameAfterThePlanWasShown() throws IOException {
        add("data", 1 << 20, "");
        String uids = post("delete-volume/plan", "{\"volume\":\"data\"}")
                .json()
                .get("uids")
                .asText();
        store.volumes().delete("data");
        add("data", 2 << 20, "");

        Answer answer = post("delete-volume", "{\"volume\":\"data\",\"confirm\":\"data\",\"uids\":\"" + uids + "\"}");
        assertThat(answer.status()).isEqualTo(409);
        assertThat(answer.body()).contains("another has its name");
        assertThat(get("/api/v1/jobs").json().get("items")).isEmpty();
    }

    @Test
    void aHealthyVolumeWithLostBlocksComesFirstAndSaysSo() throws IOException {
        addWithStatus("a-sound", BlockVolumeStatus.Phase.HEALTHY, 0);
        addWithStatus("b-degraded", BlockVolumeStatus.Phase.DEGRADED, 0);
        addWithStatus("c-damaged", BlockVolumeStatus.Phase.HEALTHY, 3);

        Answer list = get("/api/v1/volumes");
        assertThat(list.names()).containsExactly("c-damaged", "b-degraded", "a-sound");
        assertThat(list.json().findValuesAsText("severity")).containsExactly("critical", "warning", "");
        assertThat(list.json().at("/items/0/message").asText()).contains("without a good copy");
    }

    @Test
    void aReadOnlyServerRefusesActions() throws IOException {
        add("data", 1 << 20, "");
        assertThat(get("/api/v1/cluster").json().get("actions").valueStream().map(JsonNode::asText))
                .contains("delete-volume");
        server.close();
        server = serve(true);
        Answer answer = post("delete-volume", "{\"volume\":\"data\",\"confirm\":\"data\"}");
        assertThat(answer.status()).isEqualTo(403);
        assertThat(answer.body()).contains("--read-only");
        assertThat(get("/api/v1/cluster").json().get("actions")).isEmpty();
        assertThat(get("/api/v1/volumes").names()).containsExactly("data");
    }

    @Test
    void aPolicyOnKubernetesCannotMakeItReadAFileOfThisMachine(@TempDir Path dir) throws IOException {
        BackupPlace place = new BackupPlace(
                "s3://bucket",
                "http://127.0.0.1:" + URI.create(server.url()).getPort(),
                "",
                "",
                dir.resolve("credentials").toString());
        store.resources(ResourceKind.POLICY)
                .create(BackupPolicy.of(
                        "daily", new BackupPolicySpec(VolumeSelector.ALL, "1d", Retention.DEFAULT, place, "")));

        assertThat(get("/api/v1/policies/daily/backups").body()).contains("cannot read a file of this machine");
    }

    private UiServer serve(boolean readOnly) throws IOException {
        return UiServer.start(
                new UiSettings(0, "test", false, readOnly, "stowage", Duration.ofMinutes(1)), () -> cluster);
    }

    /** Without the finalizer, which only a control plane would take off. */
    private void add(String name, long sizeBytes, String claim) {
        BlockVolume volume = BlockVolume.of(name, BlockVolumeSpec.of(sizeBytes, 1));
        volume.getMetadata().setFinalizers(List.of());
        BackupMarks.set(volume, BackupMarks.CLAIM, claim);
        store.volumes().create(volume);
    }

    private void addWithStatus(String name, BlockVolumeStatus.Phase phase, long lostBlocks) {
        BlockVolume volume = store.volumes().create(BlockVolume.of(name, BlockVolumeSpec.of(1 << 20, 2)));
        store.volumes()
                .updateStatus(volume.withStatus(volume.status()
                        .with()
                        .phase(phase)
                        .inSyncReplicas(phase == BlockVolumeStatus.Phase.HEALTHY ? 2 : 1)
                        .scrub(new ScrubStatus("", "", "", 0, 0, lostBlocks))
                        .build()));
    }

    private String token() {
        return server.url().substring(server.url().indexOf('=') + 1);
    }

    private Answer get(String path) throws IOException {
        return send("GET " + path, "", "Host: 127.0.0.1", "Authorization: Bearer " + token());
    }

    private Answer post(String action, String body) throws IOException {
        return send("POST /api/v1/actions/" + action, body, "Host: 127.0.0.1", "Authorization: Bearer " + token());
    }

    /** On a plain socket, since the JDK's clients choose Host themselves. */
    private Answer send(String request, String body, String... headers) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.ofLiteral("127.0.0.1"), URI.create(server.url()).getPort())) {
            String head = Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining());
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\n" + head + "Connection: close\r\nContent-Length: " + body.length()
                                    + "\r\n\r\n" + body)
                            .getBytes(StandardCharsets.UTF_8));
            String[] parts =
                    new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8).split("\r\n\r\n", 2);
            return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
        }
    }
}

package io.stowage.e2e.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.stowage.cli.Main;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.InProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ways to reach a bucket, against a real MinIO under a private authority. */
@Tag(Minio.TAG)
class BucketAccessTest {
    @TempDir
    static Path dir;

    private static Minio minio;
    private static String keys;

    @BeforeAll
    static void start() throws Exception {
        minio = new Minio(dir, true);
        keys = Files.readString(minio.fullAccess());
        minio.put("manifests/data/" + UUID.randomUUID() + "/daily/20261201-000000-000", "rot");
    }

    @AfterAll
    static void stop() {
        minio.close();
    }

    private static Exec.Result list(String endpoint, Path credentials) {
        String[] line = {
            "backup",
            "list",
            "--from",
            "s3://" + Minio.BUCKET + "@us-east-1/",
            "--endpoint",
            endpoint,
            "--credentials-file",
            credentials.toString()
        };
        return InProcess.run(Main.commandLine(line), line);
    }

    private static Exec.Result list(String endpoint, String credentials) throws IOException {
        return list(endpoint, Files.writeString(dir.resolve("credentials"), credentials));
    }

    @Test
    void aPrivateAuthorityIsNamedInTheCredentialsOrHeldByTheSecret() throws IOException {
        String endpoint = "127.0.0.1:" + minio.port;
        assertThat(list(endpoint, keys).refusal())
                .contains("not trusted", "AWS_CA_BUNDLE")
                .doesNotContain("Exception");
        assertThat(list(endpoint, keys + "AWS_CA_BUNDLE=none.crt").refusal()).contains("AWS_CA_BUNDLE", "none.crt");
        assertThat(list(endpoint, keys + "AWS_CA_BUNDLE=full.env").refusal()).contains("not certificates in PEM");
        assertThat(list(endpoint, keys + "AWS_CA_BUNDLE=" + minio.authority()).ok())
                .contains("daily");

        Path secret = Files.createDirectory(dir.resolve("secret"));
        for (String line : keys.lines().toList()) {
            Files.writeString(
                    secret.resolve(line.substring(0, line.indexOf('='))), line.substring(line.indexOf('=') + 1));
        }
        Files.writeString(
                secret.resolve("ca.crt"),
                "\uFEFF" + Files.readString(minio.authority()).replace("\n", "\r\n"));
        assertThat(list(endpoint, secret).ok()).contains("daily");
    }

    @Test
    void aProxyCarriesEitherAddressingStyle() throws IOException {
        try (Relay proxy = new Relay(minio.port)) {
            String settings = keys + "AWS_CA_BUNDLE=ca.crt\nhttps_proxy=" + proxy.endpoint() + "\n";
            assertThat(list("127.0.0.1:" + minio.port, settings + "NO_PROXY=.example.com, 127.0.0.1")
                            .ok())
                    .contains("daily");
            assertThat(proxy.requests).isEmpty();

            assertThat(list(Minio.DOMAIN, settings).ok()).contains("daily");
            assertThat(list(Minio.DOMAIN, settings + "VIRTUAL_HOSTED_STYLE=true")
                            .ok())
                    .contains("daily");
            assertThat(proxy.requests)
                    .containsExactlyInAnyOrder(
                            "CONNECT " + Minio.DOMAIN + ":443 HTTP/1.1",
                            "CONNECT " + Minio.BUCKET + "." + Minio.DOMAIN + ":443 HTTP/1.1");
        }
    }

    /** MinIO has no issuer to check a token with, so a stand-in takes it and hands out MinIO's own temporary keys. */
    @Test
    void aTokenIsExchangedForKeysWhenAskedFor() throws Exception {
        byte[] answer = minio.assumeReadOnlyRole()
                .replace("AssumeRoleRes", "AssumeRoleWithWebIdentityRes")
                .getBytes(UTF_8);
        List<String> asked = new CopyOnWriteArrayList<>();
        HttpServer sts =
                HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", exchange -> {
                    try (exchange) {
                        asked.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                        exchange.sendResponseHeaders(200, answer.length);
                        exchange.getResponseBody().write(answer);
                    }
                });
        sts.start();
        try {
            Files.writeString(dir.resolve("token"), "the-token");
            assertThat(list("127.0.0.1:" + minio.port, """
                    AWS_CA_BUNDLE=ca.crt
                    AWS_ROLE_ARN=arn:aws:iam::1:role/backups
                    AWS_WEB_IDENTITY_TOKEN_FILE=token
                    AWS_ENDPOINT_URL_STS=http://127.0.0.1:%d
                    """.formatted(
                                            sts.getAddress().getPort()))
                            .ok())
                    .contains("daily");
            assertThat(asked).singleElement().asString().contains("WebIdentityToken=the-token", "role%2Fbackups");
        } finally {
            sts.stop(0);
        }
    }
}

package io.stowage.e2e.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import org.awaitility.Awaitility;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/** A real MinIO on loopback, with one bucket. */
public final class Minio implements AutoCloseable {
    public static final String TAG = "minio";
    public static final String BUCKET = "backups";
    public static final String SECRET_KEY = "root-" + UUID.randomUUID();

    /** Its name for addressing by host. It is never looked up: only a {@link Relay} as a proxy leads there. */
    static final String DOMAIN = "s3.localhost";

    private static final String ACCESS_KEY = "stowage-test";
    private static final String READ_ONLY = """
  {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"],
   "Resource": ["arn:aws:s3:::backups", "arn:aws:s3:::backups/*"]}]}""";

    /** MinIO refuses its console's default port, even with the console off. */
    private static final int CONSOLE_PORT = 13333;

    public final int port = IntStream.generate(() -> Ports.free(1))
            .filter(free -> free != CONSOLE_PORT)
            .findFirst()
            .orElseThrow();
    private final Path dir;
    private final boolean tls;
    private final HttpClient http;
    private Exec.Running server;

    public Minio(Path dir) throws IOException {
        this(dir, false);
    }

    /** With TLS, its certificate is from a private {@link #authority}. */
    Minio(Path dir, boolean tls) throws IOException {
        this.dir = Files.createDirectories(dir);
        this.tls = tls;
        HttpClient.Builder client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
        http = (tls ? client.sslContext(makeCertificates()) : client).build();
        start();
    }

    Path authority() {
        return dir.resolve("ca.crt");
    }

    long pid() {
        return server.process().pid();
    }

    /** Of the first thousand objects. */
    long bytes(String prefix) throws IOException, InterruptedException {
        return elements(listing(prefix), "Size").stream()
                .mapToLong(Long::parseLong)
                .sum();
    }

    private String listing(String prefix) throws IOException, InterruptedException {
        return call("s3", "GET", "/" + BUCKET + "?list-type=2&prefix=" + prefix, "")
                .body();
    }

    private SSLContext makeCertificates() throws IOException {
        Path certs = Files.createDirectories(dir.resolve("certs"));
        Object[] request = {
            "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 2
        };
        Exec.of(request)
                .args("-subj", "/CN=private authority", "-keyout", dir.resolve("ca.key"), "-out", authority())
                .ok();
        Exec.of(request)
                .args(
                        "-subj",
                        "/CN=minio",
                        "-CA",
                        authority(),
                        "-CAkey",
                        dir.resolve("ca.key"),
                        "-addext",
                        "basicConstraints=CA:FALSE",
                        "-addext",
                        "subjectAltName=IP:127.0.0.1,DNS:" + DOMAIN + ",DNS:*." + DOMAIN,
                        "-keyout",
                        certs.resolve("private.key"),
                        "-out",
                        certs.resolve("public.crt"))
                .ok();
        return ((JdkSslContext) SslContextBuilder.forClient()
                        .sslProvider(SslProvider.JDK)
                        .trustManager(authority().toFile())
                        .build())
                .context();
    }

    void start() {
        server = Exec.of(
                        "minio",
                        "server",
                        "--quiet",
                        "--address",
                        "127.0.0.1:" + port,
                        "--certs-dir",
                        dir.resolve("certs"),
                        dir.resolve("data"))
                .env("HOME", dir)
                .env("MINIO_ROOT_USER", ACCESS_KEY)
                .env("MINIO_ROOT_PASSWORD", SECRET_KEY)
                .env("MINIO_UPDATE", "off")
                .env("MINIO_DOMAIN", DOMAIN)
                .env("MINIO_BROWSER", "off")
                .start();
        try {
            Awaitility.await("MinIO")
                    .atMost(Duration.ofMinutes(2))
                    .ignoreExceptions()
                    .until(
                            () -> call("s3", "PUT", "/" + BUCKET, "").statusCode(),
                            status -> status == 200 || status == 409);
        } catch (RuntimeException e) {
            String output = server.output();
            close();
            throw new AssertionError(output, e);
        }
    }

    void kill() {
        server.process().destroyForcibly().onExit().join();
    }

    public Path fullAccess() throws IOException {
        return Files.writeString(
                dir.resolve("full.env"),
                "AWS_ACCESS_KEY_ID=" + ACCESS_KEY + "\nAWS_SECRET_ACCESS_KEY=" + SECRET_KEY + "\n");
    }

    /** Temporary keys, which the server allows only to list and to read. */
    Path readOnlyAccess() throws IOException, InterruptedException {
        String answer = assumeReadOnlyRole();
        return Files.writeString(
                dir.resolve("read-only.env"),
                "AWS_ACCESS_KEY_ID=%s\nAWS_SECRET_ACCESS_KEY=%s\nAWS_SESSION_TOKEN=%s\n"
                        .formatted(
                                element(answer, "AccessKeyId"),
                                element(answer, "SecretAccessKey"),
                                element(answer, "SessionToken")));
    }

    /** The answer of its STS. */
    String assumeReadOnlyRole() throws IOException, InterruptedException {
        return call(
                        "sts",
                        "POST",
                        "/",
                        "Action=AssumeRole&Version=2011-06-15&DurationSeconds=43200&Policy="
                                + URLEncoder.encode(READ_ONLY, StandardCharsets.UTF_8))
                .body();
    }

    /** The first thousand. */
    List<String> keys(String prefix) throws IOException, InterruptedException {
        return elements(listing(prefix), "Key");
    }

    void put(String key, String content) throws IOException, InterruptedException {
        assertThat(call("s3", "PUT", "/" + BUCKET + "/" + key, content).statusCode())
                .isEqualTo(200);
    }

    private static String element(String xml, String name) {
        assertThat(xml).contains(name);
        return elements(xml, name).getFirst();
    }

    private static List<String> elements(String xml, String name) {
        return Pattern.compile("<" + name + ">([^<]*)<")
                .matcher(xml)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private HttpResponse<String> call(String service, String method, String path, String body)
            throws IOException, InterruptedException {
        URI uri = URI.create((tls ? "https" : "http") + "://127.0.0.1:" + port + path);
        SdkHttpRequest plain = SdkHttpRequest.builder()
                .uri(uri)
                .method(SdkHttpMethod.fromValue(method))
                .putHeader("Content-Type", service.equals("sts") ? "application/x-www-form-urlencoded" : "text/plain")
                .build();
        SdkHttpRequest signed = AwsV4HttpSigner.create()
                .sign(signing -> signing.request(plain)
                        .payload(ContentStreamProvider.fromUtf8String(body))
                        .identity(AwsCredentialsIdentity.create(ACCESS_KEY, SECRET_KEY))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                        .putProperty(AwsV4HttpSigner.REGION_NAME, "us-east-1"))
                .request();
        HttpRequest.Builder request = HttpRequest.newBuilder(uri)
                .timeout(Duration.ofMinutes(1))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        signed.forEachHeader((name, values) -> {
            if (!name.equals("Host")) {
                request.header(name, values.getFirst());
            }
        });
        return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() {
        server.close();
        http.close();
    }
}

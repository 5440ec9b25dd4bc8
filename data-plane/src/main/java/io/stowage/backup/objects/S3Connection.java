package io.stowage.backup.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.stowage.backup.objects.Credentials.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Optional;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.retry.RetryMode;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.http.apache.ProxyConfiguration;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.auth.StsWebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/** A client for one S3 server. Endpoint, region, proxy and credentials are all given, so the SDK looks nowhere else for them. */
final class S3Connection implements AutoCloseable {
    /** Where the chart mounts the token of {@code backup.tokenAudience}. */
    private static final String TOKEN_FILE_DEFAULT = "/etc/stowage/backup-identity/token";

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(30);

    /** Seven packs of 8 MiB arrive in this time over a link of 2 Mbit/s. */
    private static final Duration ATTEMPT_TIMEOUT = Duration.ofMinutes(5);

    private static final int CONNECTIONS_MAX = 40;

    final S3Client client;
    private final Deque<SdkAutoCloseable> parts = new ArrayDeque<>();
    private final Credentials settings;
    private final Region region;

    S3Connection(URI endpoint, String region, Credentials settings) throws IOException {
        this.settings = settings;
        this.region = Region.of(region);
        try {
            client = own(configured(S3Client.builder(), endpoint)
                    .credentialsProvider(settings.usesWorkloadIdentity() ? webIdentity(endpoint) : keys())
                    .forcePathStyle(!virtualHosted(endpoint))
                    // Not every S3 server knows the newer checksums and chunked signing. All check Content-MD5.
                    .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                    .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                    .build());
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private <B extends AwsClientBuilder<B, ?> & AwsSyncClientBuilder<B, ?>> B configured(B builder, URI endpoint)
            throws IOException {
        ProfileFile noProfiles = ProfileFile.builder()
                .type(ProfileFile.Type.CONFIGURATION)
                .content(InputStream.nullInputStream())
                .build();
        ApacheHttpClient.Builder http = ApacheHttpClient.builder()
                .proxyConfiguration(proxy(endpoint))
                .maxConnections(CONNECTIONS_MAX)
                // Waiting for "100 Continue" would add a round trip to each upload.
                .expectContinueEnabled(false)
                .useIdleConnectionReaper(false)
                .connectionTimeout(CONNECT_TIMEOUT)
                .socketTimeout(SILENCE_TIMEOUT);
        String authorities = settings.authorities();
        if (!authorities.isEmpty()) {
            TrustManager[] trust = trusting(authorities);
            http.tlsTrustManagersProvider(() -> trust);
        }
        return builder.endpointOverride(endpoint)
                .region(region)
                .defaultsMode(DefaultsMode.STANDARD)
                .dualstackEnabled(false)
                .fipsEnabled(false)
                .overrideConfiguration(all -> all.defaultProfileFile(noProfiles)
                        .retryStrategy(RetryMode.STANDARD)
                        .apiCallAttemptTimeout(ATTEMPT_TIMEOUT))
                .httpClient(own(http.build()));
    }

    private AwsCredentialsProvider keys() {
        String id = settings.get(Name.AWS_ACCESS_KEY_ID);
        String secret = settings.get(Name.AWS_SECRET_ACCESS_KEY);
        String token = settings.get(Name.AWS_SESSION_TOKEN);
        return StaticCredentialsProvider.create(
                token.isEmpty()
                        ? AwsBasicCredentials.create(id, secret)
                        : AwsSessionCredentials.create(id, secret, token));
    }

    /** A server other than Amazon's is taken to give out its own temporary keys, as MinIO and Ceph do. */
    private AwsCredentialsProvider webIdentity(URI endpoint) throws IOException {
        Path token = settings.file(Name.AWS_WEB_IDENTITY_TOKEN_FILE, TOKEN_FILE_DEFAULT);
        URI usual = isAmazon(endpoint) ? URI.create("https://sts." + region.id() + ".amazonaws.com") : endpoint;
        StsClient sts = own(configured(
                        StsClient.builder(),
                        address(Name.AWS_ENDPOINT_URL_STS, "https").orElse(usual))
                .credentialsProvider(AnonymousCredentialsProvider.create())
                .build());
        return own(StsWebIdentityTokenFileCredentialsProvider.builder()
                .stsClient(sts)
                .roleArn(settings.get(Name.AWS_ROLE_ARN))
                .roleSessionName("stowage")
                .webIdentityTokenFile(token)
                .build());
    }

    private boolean virtualHosted(URI endpoint) throws IOException {
        return switch (settings.get(Name.VIRTUAL_HOSTED_STYLE).toLowerCase(Locale.ROOT)) {
            case "" -> isAmazon(endpoint);
            case "true" -> true;
            case "false" -> false;
            default -> throw settings.invalid(Name.VIRTUAL_HOSTED_STYLE, "must be true or false");
        };
    }

    private static boolean isAmazon(URI endpoint) {
        return String.valueOf(endpoint.getHost()).endsWith(".amazonaws.com");
    }

    private ProxyConfiguration proxy(URI endpoint) throws IOException {
        ProxyConfiguration.Builder proxy =
                ProxyConfiguration.builder().useSystemPropertyValues(false).useEnvironmentVariableValues(false);
        String host = "." + String.valueOf(endpoint.getHost()).toLowerCase(Locale.ROOT);
        boolean direct = Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(settings.get(Name.NO_PROXY).toLowerCase(Locale.ROOT))
                .anyMatch(entry -> entry.equals("*") || host.endsWith("." + entry.replaceFirst("^\\*?\\.", "")));
        Optional<URI> server = direct
                ? Optional.empty()
                : address("https".equals(endpoint.getScheme()) ? Name.HTTPS_PROXY : Name.HTTP_PROXY, "http");
        server.ifPresent(uri -> {
            proxy.endpoint(URI.create(
                    uri.getScheme() + "://" + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort())));
            if (uri.getUserInfo() != null) {
                String[] user = uri.getUserInfo().split(":", 2);
                proxy.username(user[0]).password(user.length > 1 ? user[1] : "");
            }
        });
        return proxy.build();
    }

    /** The error quotes no address, since it may hold a password. */
    private Optional<URI> address(Name name, String schemeIfNone) throws IOException {
        String text = settings.get(name);
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(
                            new URI(text.contains("://") ? text : schemeIfNone + "://" + text).parseServerAuthority());
        } catch (URISyntaxException _) {
            throw settings.invalid(name, "must be an address such as http://HOST:PORT");
        }
    }

    private TrustManager[] trusting(String pem) throws IOException {
        try {
            KeyStore anchors = KeyStore.getInstance(KeyStore.getDefaultType());
            anchors.load(null, null);
            for (Certificate certificate : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
                anchors.setCertificateEntry("authority-" + anchors.size(), certificate);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(anchors);
            return factory.getTrustManagers();
        } catch (GeneralSecurityException e) {
            throw new IOException(
                    "the authorities that " + settings.origin() + " names are not certificates in PEM", e);
        }
    }

    private <T extends SdkAutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    @Override
    public void close() {
        parts.forEach(SdkAutoCloseable::close);
    }
}

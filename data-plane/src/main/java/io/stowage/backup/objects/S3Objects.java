package io.stowage.backup.objects;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.retry.RetryMode;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.ProxyConfiguration;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.utils.Md5Utils;

/** Objects in a bucket. Endpoint, region and credentials are all given, so the SDK looks nowhere else for them. */
final class S3Objects implements ObjectStore {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration ATTEMPT_TIMEOUT = Duration.ofMinutes(2);

    private final S3Client client;
    private final URI endpoint;
    private final String bucket;
    private final String root;

    private S3Objects(S3Client client, URI endpoint, String bucket, String root) {
        this.client = client;
        this.endpoint = endpoint;
        this.bucket = bucket;
        this.root = root;
    }

    /** The root is empty, or ends in a slash. */
    static ObjectStore open(URI endpoint, String region, String bucket, String root, Credentials keys) {
        ProfileFile noProfiles = ProfileFile.builder()
                .type(ProfileFile.Type.CONFIGURATION)
                .content(InputStream.nullInputStream())
                .build();
        ProxyConfiguration noProxy = ProxyConfiguration.builder()
                .useSystemPropertyValues(false)
                .useEnvironmentVariablesValues(false)
                .build();
        boolean amazon = String.valueOf(endpoint.getHost()).endsWith(".amazonaws.com");
        S3Client client = S3Client.builder()
                .endpointOverride(endpoint)
                .region(Region.of(region))
                .credentialsProvider(StaticCredentialsProvider.create(
                        keys.sessionToken().isEmpty()
                                ? AwsBasicCredentials.create(keys.accessKey(), keys.secretKey())
                                : AwsSessionCredentials.create(
                                        keys.accessKey(), keys.secretKey(), keys.sessionToken())))
                .defaultsMode(DefaultsMode.STANDARD)
                .dualstackEnabled(false)
                .fipsEnabled(false)
                .forcePathStyle(!amazon)
                // Not every S3 server knows the newer checksums and chunked signing. All check Content-MD5.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .overrideConfiguration(settings -> settings.defaultProfileFile(noProfiles)
                        .retryStrategy(RetryMode.STANDARD)
                        .apiCallAttemptTimeout(ATTEMPT_TIMEOUT))
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .proxyConfiguration(noProxy)
                        .connectionTimeout(CONNECT_TIMEOUT)
                        .socketTimeout(SILENCE_TIMEOUT))
                .build();
        return new S3Objects(client, endpoint, bucket, root);
    }

    @Override
    public void put(String key, byte[] content) throws IOException {
        String md5 = Base64.getEncoder().encodeToString(Md5Utils.computeMD5Hash(content));
        try {
            client.putObject(
                    request -> request.bucket(bucket).key(root + key).contentMD5(md5),
                    RequestBody.fromContentProvider(
                            () -> new ByteArrayInputStream(content), content.length, "application/octet-stream"));
        } catch (SdkException e) {
            throw failure("write", key, e);
        }
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        try (var in = client.getObject(request -> request.bucket(bucket).key(root + key))) {
            byte[] content = in.readNBytes(bytesMax);
            long promised = Objects.requireNonNullElse(in.response().contentLength(), 0L);
            if (content.length == bytesMax) {
                in.abort();
            } else if (content.length < promised) {
                // A connection that broke must not pass for a damaged object.
                throw new IOException("the answer was cut short");
            }
            return Optional.of(content);
        } catch (NoSuchKeyException _) {
            return Optional.empty();
        } catch (SdkException | IOException e) {
            throw failure("read", key, e);
        }
    }

    @Override
    public void delete(String key) throws IOException {
        try {
            client.deleteObject(request -> request.bucket(bucket).key(root + key));
        } catch (SdkException e) {
            throw failure("delete", key, e);
        }
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        try {
            for (ListObjectsV2Response page : client.listObjectsV2Paginator(
                    request -> request.bucket(bucket).prefix(root + prefix))) {
                for (S3Object object : page.contents()) {
                    visitor.visit(object.key().substring(root.length()));
                }
            }
        } catch (SdkException e) {
            throw failure("list", prefix, e);
        }
    }

    /** Leaves out the request's id, so that a repeated failure has the same text and is logged once. */
    private IOException failure(String verb, String key, Exception error) {
        Throwable cause = error;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        String why = error instanceof S3Exception refusal
                        && refusal.awsErrorDetails().errorCode() != null
                ? refusal.awsErrorDetails().errorCode() + ": "
                        + refusal.awsErrorDetails().errorMessage()
                : cause.getClass().getSimpleName() + ": " + cause.getMessage();
        return new IOException("cannot " + verb + " " + describe(key) + " at " + endpoint + ": " + why, error);
    }

    @Override
    public String describe(String key) {
        return "s3://" + bucket + "/" + root + key;
    }

    @Override
    public void close() {
        client.close();
    }
}

package io.stowage.backup.objects;

import com.google.common.base.Throwables;
import com.google.common.io.ByteSource;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.utils.FunctionalUtils;
import software.amazon.awssdk.utils.Md5Utils;

/** Objects in a bucket. */
final class S3Objects implements ObjectStore {
    /** A listing is each job's first request. So a server that is silent is reported within this time. */
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(30);

    private static final int RANGE_NOT_SATISFIABLE = 416;

    private final S3Connection connection;
    private final S3Client client;
    private final URI endpoint;
    private final String bucket;
    private final String root;

    /** The root is empty, or ends in a slash. */
    S3Objects(S3Connection connection, URI endpoint, String bucket, String root) {
        this.connection = connection;
        this.client = connection.client;
        this.endpoint = endpoint;
        this.bucket = bucket;
        this.root = root;
    }

    @Override
    public void put(String key, ByteSource content) throws IOException {
        String md5 = Base64.getEncoder().encodeToString(Md5Utils.computeMD5Hash(content.openStream()));
        try {
            client.putObject(
                    request -> request.bucket(bucket).key(root + key).contentMD5(md5),
                    RequestBody.fromContentProvider(
                            () -> FunctionalUtils.invokeSafely(content::openStream),
                            content.size(),
                            "application/octet-stream"));
        } catch (SdkException e) {
            throw failure("write", key, e);
        }
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        return get(key, bytesMax, null, byte[]::new).map(ByteBuffer::array);
    }

    @Override
    public Optional<ByteBuffer> get(String key, byte[] workspace) throws IOException {
        return get(key, workspace.length, null, _ -> workspace);
    }

    @Override
    public Optional<byte[]> getStart(String key, int bytes) throws IOException {
        return get(key, bytes, "bytes=0-" + (bytes - 1), byte[]::new).map(ByteBuffer::array);
    }

    private Optional<ByteBuffer> get(String key, int bytesMax, @Nullable String range, IntFunction<byte[]> room)
            throws IOException {
        try (var in = client.getObject(
                request -> request.bucket(bucket).key(root + key).range(range))) {
            Long promised = in.response().contentLength();
            if (promised == null) {
                return Optional.of(ByteBuffer.wrap(in.readNBytes(bytesMax)));
            }
            int length = (int) Math.min(promised, bytesMax);
            byte[] content = room.apply(length);
            // A connection that broke must not pass for a damaged object.
            if (in.readNBytes(content, 0, length) < length) {
                throw new IOException("the answer was cut short");
            }
            if (promised > bytesMax) {
                in.abort();
            }
            return Optional.of(ByteBuffer.wrap(content, 0, length));
        } catch (NoSuchKeyException _) {
            return Optional.empty();
        } catch (S3Exception e) {
            if (e.statusCode() == RANGE_NOT_SATISFIABLE) {
                return Optional.of(ByteBuffer.allocate(0));
            }
            throw failure("read", key, e);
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
            for (ListObjectsV2Response page : client.listObjectsV2Paginator(request -> request.bucket(bucket)
                    .prefix(root + prefix)
                    .overrideConfiguration(call -> call.apiCallTimeout(LIST_TIMEOUT)))) {
                for (S3Object object : page.contents()) {
                    if (!visitor.visit(object.key().substring(root.length()))) {
                        return;
                    }
                }
            }
        } catch (SdkException e) {
            throw failure("list", prefix, e);
        }
    }

    @Override
    public List<String> directories(String prefix) throws IOException {
        try {
            return client
                    .listObjectsV2Paginator(request ->
                            request.bucket(bucket).prefix(root + prefix).delimiter("/"))
                    .commonPrefixes()
                    .stream()
                    .map(found -> found.prefix()
                            .substring((root + prefix).length(), found.prefix().length() - 1))
                    .toList();
        } catch (SdkException e) {
            throw failure("list", prefix, e);
        }
    }

    /** Leaves out the request's id, so that a repeated failure has the same text and is logged once. */
    private IOException failure(String verb, String key, Exception error) {
        return new IOException("cannot " + verb + " " + describe(key) + " at " + endpoint + ": " + why(error), error);
    }

    private static String why(Exception error) {
        List<Throwable> causes = Throwables.getCausalChain(error);
        Throwable root = causes.getLast();
        if (error instanceof AwsServiceException refusal
                && refusal.awsErrorDetails().errorCode() != null) {
            return refusal.awsErrorDetails().errorCode() + ": "
                    + refusal.awsErrorDetails().errorMessage();
        }
        if (causes.stream()
                .anyMatch(cause ->
                        cause instanceof CertPathBuilderException || cause instanceof CertPathValidatorException)) {
            return "its certificate is not trusted (" + root.getMessage()
                    + "). For a private authority, set AWS_CA_BUNDLE in the credentials, or add ca.crt to their Secret";
        }
        if (error instanceof ApiCallTimeoutException || root instanceof SocketTimeoutException) {
            return "it does not answer";
        }
        return String.valueOf(root.getMessage());
    }

    @Override
    public String describe(String key) {
        return "s3://" + bucket + "/" + root + key;
    }

    @Override
    public void close() {
        connection.close();
    }
}

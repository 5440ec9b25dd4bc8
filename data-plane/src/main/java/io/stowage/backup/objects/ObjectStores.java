package io.stowage.backup.objects;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;

/** Opens the store at a URL that the control plane or the command has already validated. */
public final class ObjectStores {
    private static final String S3 = "s3://";
    private static final String REGION_DEFAULT = "us-east-1";

    private ObjectStores() {}

    /** Supplies the credentials. It is not called for a directory. */
    public interface Keys {
        Credentials get() throws IOException;
    }

    /**
     * Sends no request yet.
     *
     * @param url {@code s3://BUCKET/PREFIX}, or the path of a directory
     * @param endpoint empty for Amazon's in the region
     */
    public static ObjectStore open(String url, String endpoint, String region, Keys keys) throws IOException {
        if (!url.startsWith(S3)) {
            return new DirectoryObjects(Path.of(url).toAbsolutePath().normalize());
        }
        String path = (url.substring(S3.length()) + "/").replaceAll("/+", "/");
        int slash = path.indexOf('/');
        String signedRegion = region.isEmpty() ? REGION_DEFAULT : region;
        URI server = URI.create(endpoint.isEmpty() ? "https://s3." + signedRegion + ".amazonaws.com" : endpoint);
        return new S3Objects(
                new S3Connection(server, signedRegion, keys.get()),
                server,
                path.substring(0, slash),
                path.substring(slash + 1));
    }
}

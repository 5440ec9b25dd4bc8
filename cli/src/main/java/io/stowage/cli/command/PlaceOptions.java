package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.backup.RestoredClaims;
import io.stowage.backup.Credentials;
import io.stowage.backup.ObjectStores;
import io.stowage.backup.Repository;
import io.stowage.crds.BackupPlace;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** How to reach a bucket, as a mixin. Keys are never options, since other users can see a command's arguments. */
public final class PlaceOptions {
    @Option(names = "--endpoint", paramLabel = "URL", description = "The S3 server. Default: Amazon's.")
    String endpoint = "";

    @Option(names = "--region", paramLabel = "NAME", description = "The bucket's region. Default: us-east-1.")
    String region = "";

    @Option(
            names = "--secret",
            paramLabel = "NAME",
            description = "On Kubernetes: the Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    String secret = "";

    @Option(
            names = "--credentials-file",
            paramLabel = "FILE",
            description = "A file with a line NAME=VALUE for each of those two.")
    String credentialsFile = "";

    @Option(names = "--stowage-namespace", paramLabel = "NAME", description = "Where the Secret is. Default: stowage.")
    String namespace = "stowage";

    /** Opens a cluster only when asked. */
    public interface Clusters {
        Cluster connect() throws IOException;
    }

    public boolean given() {
        return !(endpoint + region + secret + credentialsFile).isEmpty();
    }

    public BackupPlace place(String url) {
        BackupPlace place = new BackupPlace(
                url.contains("://") ? url : absolute(url), endpoint, region, secret, absolute(credentialsFile));
        UserError.check(place::validate);
        return place;
    }

    /** Refuses credentials that the cluster's agents could not read. */
    public static void requireUsableIn(Cluster cluster, BackupPlace place) {
        boolean kubernetes = cluster instanceof KubernetesCluster;
        if (place.bucket() && kubernetes == place.secretName().isEmpty()) {
            throw new UserError(
                    kubernetes
                            ? "agents on Kubernetes cannot read a file of this machine; use --secret"
                            : "a local cluster has no Secrets; use --credentials-file");
        }
    }

    /** From this machine, not through an agent. */
    public Repository open(BackupPlace place, Clusters clusters) throws IOException {
        return new Repository(ObjectStores.open(place.url(), place.endpoint(), place.region(), () -> {
            if (place.secretName().isEmpty()) {
                return Credentials.read(Path.of(place.credentialsFile()));
            }
            try (Cluster cluster = clusters.connect()) {
                return new RestoredClaims(cluster, "--secret").credentials(namespace, place.secretName());
            }
        }));
    }

    private static String absolute(String path) {
        return path.isEmpty() ? "" : Path.of(path).toAbsolutePath().normalize().toString();
    }
}

package io.stowage.admin.backup;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.UserError;
import io.stowage.backup.Repository;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.ObjectStores;
import io.stowage.crds.BackupPlace;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** Opens the bucket or directory that holds backups, and checks that a cluster's agents could open it too. */
public final class BackupPlaces {
    /** Connects only when called, so that backups can be read while there is no cluster. */
    public interface ClusterConnector {
        Cluster connect() throws IOException;
    }

    private BackupPlaces() {}

    /** Refuses credentials that the cluster's agents could not read. */
    public static void requireUsableIn(Cluster cluster, BackupPlace place) {
        boolean kubernetes = cluster instanceof KubernetesCluster;
        if (place.bucket() && kubernetes == place.secretName().isEmpty()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    kubernetes
                            ? "agents on Kubernetes cannot read a file of this machine; use --secret"
                            : "a local cluster has no Secrets; use --credentials-file");
        }
    }

    /** Opens the place from this machine, not through an agent. The cluster is needed only to read a Secret. */
    public static Repository open(BackupPlace place, String secretNamespace, ClusterConnector connector)
            throws IOException {
        return new Repository(ObjectStores.open(place.url(), place.endpoint(), place.region(), () -> {
            if (place.secretName().isEmpty()) {
                return Credentials.read(Path.of(place.credentialsFile()));
            }
            try (Cluster cluster = connector.connect()) {
                return readSecret(
                        KubernetesApi.requireClient(cluster, "--secret"), secretNamespace, place.secretName());
            }
        }));
    }

    private static Credentials readSecret(KubernetesClient client, String namespace, String name) throws IOException {
        Secret secret = KubernetesApi.call(() ->
                        client.secrets().inNamespace(namespace).withName(name).get())
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND,
                        "there is no Secret " + name + " in the namespace " + namespace + "; see --stowage-namespace"));
        Map<String, String> values = new HashMap<>();
        secret.getData()
                .forEach((key, value) ->
                        values.put(key, new String(Base64.getDecoder().decode(value), StandardCharsets.UTF_8)));
        return Credentials.of(values, "the Secret " + name);
    }
}

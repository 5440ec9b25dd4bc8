package io.stowage.admin.backup;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.UserError;
import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.LimitedObjects;
import io.stowage.backup.objects.ObjectStore;
import io.stowage.backup.objects.ObjectStores;
import io.stowage.backup.objects.SecretFiles;
import io.stowage.crds.BackupPlace;
import io.stowage.protocol.Features;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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
        if (place.hasKey() && kubernetes == place.keySecretName().isEmpty()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    kubernetes
                            ? "agents on Kubernetes cannot read a file of this machine; use --key-secret"
                            : "a local cluster has no Secrets; use --key-file");
        }
        if (place.hasKey()) {
            requireKeysAreHeeded(cluster);
        }
        if (place.bucket() && kubernetes == place.secretName().isEmpty()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    kubernetes
                            ? "agents on Kubernetes cannot read a file of this machine; use --secret"
                            : "a local cluster has no Secrets; use --credentials-file");
        }
    }

    /** A control plane of 0.1.0 would drop the key, and have the data sent in the clear. */
    private static void requireKeysAreHeeded(Cluster cluster) {
        cluster.store().pools().list().stream()
                .filter(pool -> pool.status().connected())
                .map(pool -> pool.status().agent())
                .filter(Objects::nonNull)
                .flatMap(agent -> Features.refusal(
                        "a key", List.of(Features.BACKUP_FORMAT_2), "the control plane", agent.gatewayFeatures())
                        .stream())
                .findFirst()
                .ifPresent(refusal -> {
                    throw new UserError(ErrorKind.CONFLICT, refusal);
                });
    }

    /** Opens the place from this machine, not through an agent. The cluster is needed only to read a Secret. */
    public static Repository open(BackupPlace place, String secretNamespace, ClusterConnector connector)
            throws IOException {
        return open(place, keyring(place, secretNamespace, connector), secretNamespace, connector);
    }

    public static Repository open(
            BackupPlace written, Keyring keyring, String secretNamespace, ClusterConnector connector)
            throws IOException {
        BackupPlace place = written.normalized();
        ObjectStore store = ObjectStores.open(
                place.url(),
                place.endpoint(),
                place.region(),
                () -> place.secretName().isEmpty()
                        ? Credentials.read(Path.of(place.credentialsFile()))
                        : Credentials.of(
                                readSecret(connector, secretNamespace, place.secretName(), "--secret"),
                                "the Secret " + place.secretName()));
        long limit = place.bytesPerSecondLimit();
        return new Repository(limit == 0 ? store : new LimitedObjects(store, new LimitedObjects.Limit(limit)), keyring);
    }

    public static Keyring keyring(BackupPlace place, String secretNamespace, ClusterConnector connector)
            throws IOException {
        if (place.keySecretName().isEmpty()) {
            return place.keyFile().isEmpty() ? Keyring.NONE : Keyring.read(Path.of(place.keyFile()));
        }
        return Keyring.of(
                readSecret(connector, secretNamespace, place.keySecretName(), "--key-secret"),
                "the Secret " + place.keySecretName());
    }

    private static Map<String, String> readSecret(
            ClusterConnector connector, String namespace, String name, String option) throws IOException {
        try (Cluster cluster = connector.connect()) {
            KubernetesClient client = KubernetesApi.requireClient(cluster, option);
            Secret secret = KubernetesApi.call(() -> client.secrets()
                            .inNamespace(namespace)
                            .withName(name)
                            .get())
                    .orElseThrow(() -> new UserError(
                            ErrorKind.NOT_FOUND,
                            "there is no Secret " + name + " in the namespace " + namespace
                                    + "; see --stowage-namespace"));
            Map<String, String> values = new HashMap<>();
            for (Map.Entry<String, String> entry : secret.getData().entrySet()) {
                if (Credentials.ENTRIES.contains(entry.getKey())
                        || Keyring.ENTRIES.contains(entry.getKey())
                        || entry.getKey().endsWith(".pem")
                        || entry.getKey().endsWith(".crt")) {
                    values.put(
                            entry.getKey(),
                            SecretFiles.text(
                                    Base64.getDecoder().decode(entry.getValue()),
                                    entry.getKey() + " in the Secret " + name));
                }
            }
            return values;
        }
    }
}

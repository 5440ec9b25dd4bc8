package io.stowage.ui.live;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.backup.BackupEntry;
import io.stowage.admin.backup.BackupOperations;
import io.stowage.admin.backup.BackupPlaces;
import io.stowage.backup.Repository;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.resources.ResourceStore;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Reads the backups in a policy's destination, from this machine. */
public final class PolicyBackups {
    public static final int BACKUPS_MAX = 100;

    /** Opening a destination closes the cluster that its Secret came from. */
    private record Borrowed(Cluster owner) implements Cluster {
        @Override
        public ResourceStore store() {
            return owner.store();
        }

        @Override
        public void requireControlPlane() {
            owner.requireControlPlane();
        }

        @Override
        public void requireNode(String node) {
            owner.requireNode(node);
        }

        @Override
        public void close() {
            // The server goes on using it.
        }
    }

    private final Supplier<Cluster> source;
    private final String secretNamespace;

    public PolicyBackups(Supplier<Cluster> source, String secretNamespace) {
        this.source = source;
        this.secretNamespace = secretNamespace;
    }

    public static BackupPlace destinationOf(BackupPolicy policy) {
        return Optional.ofNullable(policy.getSpec().destination())
                .orElseThrow(() -> new UserError(
                        ErrorKind.INVALID, "policy " + policy.name() + " has no destination, so it makes no backups"));
    }

    /** Newest first. With an empty name, those of all volumes. */
    public List<BackupEntry> newest(BackupPolicy policy, String volume) throws IOException {
        BackupPlace place = destinationOf(policy);
        Cluster cluster = source.get();
        // Merely looking at a policy on Kubernetes must not open the files of this machine that it names.
        BackupPlaces.requireUsableIn(cluster, place);
        if (!place.bucket() && !(cluster instanceof ProcessCluster)) {
            throw new UserError(ErrorKind.UNAVAILABLE, "only the agents see the folder " + place.url());
        }
        try (Repository repository = open(place)) {
            return new BackupOperations(repository).newest(policy.name(), volume, BACKUPS_MAX);
        }
    }

    public Repository open(BackupPlace place) throws IOException {
        return BackupPlaces.open(place, secretNamespace, () -> new Borrowed(source.get()));
    }
}

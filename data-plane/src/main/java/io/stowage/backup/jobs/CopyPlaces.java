package io.stowage.backup.jobs;

import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.ObjectStore;
import io.stowage.backup.objects.ObjectStores;
import io.stowage.protocol.v1.CopyPlace;
import java.io.IOException;
import java.nio.file.Path;

/** Opens the place of a job, with the credentials and the key that this node has now. */
record CopyPlaces(CopyPorts ports, CopyLimits limits) {
    private interface Reader<T> {
        T read(Path path) throws IOException;
    }

    /** The jobs of one owner, a policy or a source of restores, share the place's limit on bandwidth. */
    Repository open(CopyPlace place, String owner) throws IOException {
        if (isDirectory(place) && !Path.of(place.getUrl()).normalize().startsWith(ports.directoriesRoot())) {
            throw new IOException("a folder of backups must be under " + ports.directoriesRoot()
                    + ", where the chart mounts backup.volume");
        }
        Keyring keyring = (place.getKeySecretName() + place.getKeyFile()).isEmpty()
                ? Keyring.NONE
                : read(place.getKeySecretName(), place.getKeyFile(), Keyring::read);
        ObjectStore store = ObjectStores.open(
                place.getUrl(),
                place.getEndpoint(),
                place.getRegion(),
                () -> read(place.getSecretName(), place.getCredentialsFile(), Credentials::read));
        return new Repository(
                limits.limited(store, owner, place.getBytesPerSecondMax()), keyring, limits.newTransfers());
    }

    /** Call it before a backup. */
    void admit(CopyPlace place) throws IOException {
        if (isDirectory(place)) {
            ports.knownDirectories().admit(Path.of(place.getUrl()));
        }
    }

    private static boolean isDirectory(CopyPlace place) {
        return place.getUrl().startsWith("/");
    }

    private <T> T read(String secretName, String file, Reader<T> reader) throws IOException {
        if (secretName.isEmpty()) {
            return reader.read(Path.of(file));
        }
        try {
            return reader.read(ports.secretsDir().resolve(secretName));
        } catch (IOException e) {
            throw new IOException(
                    "cannot use the Secret " + secretName
                            + ", which must be in Stowage's namespace and in the chart's backup.secrets: "
                            + CopyCalls.describe(e),
                    e);
        }
    }
}

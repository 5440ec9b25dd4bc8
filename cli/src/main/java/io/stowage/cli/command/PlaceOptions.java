package io.stowage.cli.command;

import io.stowage.admin.UserError;
import io.stowage.admin.backup.BackupPlaces;
import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.crds.BackupPlace;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** How to reach a bucket, as a mixin. Keys are never options, since other users can see a command's arguments. */
final class PlaceOptions {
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
            description = "A file with the lines AWS_ACCESS_KEY_ID=... and AWS_SECRET_ACCESS_KEY=...")
    String credentialsFile = "";

    @Option(
            names = "--key-secret",
            paramLabel = "NAME",
            description = "On Kubernetes: the Secret whose entry named key encrypts the backups.")
    String keySecret = "";

    @Option(
            names = "--key-file",
            paramLabel = "FILE",
            description = "A file with the key that encrypts the backups: 64 hex digits, or a passphrase.")
    String keyFile = "";

    @Option(
            names = "--bandwidth-limit",
            paramLabel = "SIZE",
            description = "The most bytes that a node transfers in a second, such as 50Mi. Default: no limit.")
    String bandwidthLimit = "";

    @Option(
            names = "--stowage-namespace",
            paramLabel = "NAME",
            description = "Where the Secrets are. Default: stowage.")
    String namespace = "stowage";

    /** Whether any option says how to reach a bucket. */
    boolean given() {
        return !(endpoint + region + secret + credentialsFile).isEmpty();
    }

    boolean anyGiven() {
        return given() || !(keySecret + keyFile + bandwidthLimit).isEmpty();
    }

    BackupPlace place(String url) {
        return adjust(new BackupPlace(
                url.contains("://") ? url : absolute(url), endpoint, region, secret, absolute(credentialsFile)));
    }

    /** The place with the key and the limit that were given. */
    BackupPlace adjust(BackupPlace known) {
        BackupPlace keyed = (keySecret + keyFile).isEmpty()
                ? known
                : known.withKeySecretName(keySecret).withKeyFile(absolute(keyFile));
        BackupPlace place = bandwidthLimit.isEmpty() ? keyed : keyed.withBandwidthLimit(bandwidthLimit);
        UserError.check(place::validate);
        return place;
    }

    Repository open(BackupPlace place, BackupPlaces.ClusterConnector connector) throws IOException {
        return BackupPlaces.open(place, namespace, connector);
    }

    Repository open(BackupPlace place, Keyring keyring, BackupPlaces.ClusterConnector connector) throws IOException {
        return BackupPlaces.open(place, keyring, namespace, connector);
    }

    Keyring keyring(BackupPlace place, BackupPlaces.ClusterConnector connector) throws IOException {
        return BackupPlaces.keyring(place, namespace, connector);
    }

    private static String absolute(String path) {
        return path.isEmpty() ? "" : Path.of(path).toAbsolutePath().normalize().toString();
    }
}

package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.UserError;
import io.stowage.admin.backup.PolicyOperations;
import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.crds.BackupPlace;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * A command that reads backups. It needs no cluster if {@code --from} names a directory, or a bucket with {@code
 * --credentials-file}.
 */
abstract class BackupStoreCommand extends WaitingCommand {
    @Option(
            names = "--from",
            paramLabel = "URL",
            description = "Where the backups are: s3://BUCKET/PREFIX, or a folder.")
    String from = "";

    @Option(names = "--policy", paramLabel = "NAME", description = "Instead of --from: the destination of this policy.")
    String policy = "";

    @Mixin
    PlaceOptions access = new PlaceOptions();

    final BackupPlace place() throws IOException {
        if (from.isEmpty() == policy.isEmpty() || (from.isEmpty() && access.given())) {
            throw usageError("Give either --from, with its endpoint and credentials, or --policy");
        }
        if (policy.isEmpty()) {
            return access.place(from);
        }
        try (Cluster cluster = connect()) {
            return Optional.ofNullable(
                            new PolicyOperations(cluster).get(policy).getSpec().destination())
                    .map(access::adjust)
                    .orElseThrow(
                            () -> new UserError("policy " + policy + " has no destination, so it makes no backups"));
        }
    }

    final Keyring keyring(BackupPlace place) throws IOException {
        return access.keyring(place, this::connect);
    }

    final Repository open(BackupPlace place, Keyring keyring) throws IOException {
        return access.open(place, keyring, this::connect);
    }

    final Repository open(BackupPlace place) throws IOException {
        return access.open(place, this::connect);
    }
}

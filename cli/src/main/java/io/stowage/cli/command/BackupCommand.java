package io.stowage.cli.command;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.backup.BackupEntry;
import io.stowage.admin.backup.BackupOperations;
import io.stowage.backup.KeyFiles;
import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.backup.format.BackupName;
import io.stowage.cli.output.BackupViews;
import io.stowage.cli.output.OutputOption;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage backup}. */
@Command(
        description = "Copy volumes to a bucket or a folder, and bring them back.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            BackupPolicyCommand.class,
            BackupPolicyCommand.RunPolicyCommand.class,
            BackupCommand.ListBackupsCommand.class,
            BackupCommand.VerifyBackupCommand.class,
            BackupCommand.DeleteBackupCommand.class,
            BackupCommand.RotateKeyCommand.class,
            RestoreCommands.RestoreCommand.class,
            RestoreCommands.StandbyCommand.class,
            RestoreCommands.PromoteCommand.class,
            RestoreCommands.RestoreStatusCommand.class,
            RestoreCommands.CancelRestoreCommand.class
        })
public final class BackupCommand {
    @Command(name = "list", description = "List the complete backups, oldest first.")
    static final class ListBackupsCommand extends BackupStoreCommand {
        @Parameters(
                paramLabel = VolumeCompletion.LABEL,
                arity = "0..1",
                description = "Only those of this volume, or of NAMESPACE/CLAIM.")
        String volume = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            List<BackupEntry> entries;
            try (Repository repository = open(place())) {
                entries = new BackupOperations(repository).list(volume);
            }
            if (!entries.isEmpty() && entries.stream().allMatch(BackupEntry::locked)) {
                throw new UserError(entries.getFirst().problem());
            }
            output.print(out(), Map.of("items", entries), () -> BackupViews.backups(entries));
            entries.stream()
                    .map(BackupEntry::problem)
                    .filter(problem -> !problem.isEmpty())
                    .distinct()
                    .forEach(problem -> err().println("warning: " + problem));
        }
    }

    @Command(name = "verify", description = "Read a whole backup, and name each object that is damaged.")
    static final class VerifyBackupCommand extends BackupStoreCommand {
        @Parameters(
                paramLabel = VolumeCompletion.LABEL,
                description = "The name that the volume had, or its NAMESPACE/CLAIM.")
        String volume = "";

        @Option(names = "--backup", paramLabel = "ID", description = "Default: the newest.")
        String id = "";

        @Option(
                names = "--volume-id",
                paramLabel = "UUID",
                description = "Chooses among volumes that had the same name.")
        String volumeId = "";

        @Override
        void run() throws IOException {
            VolumeLookup.checkSyntax(volume);
            BackupPlace place = place();
            try (Repository repository = open(place)) {
                BackupOperations backups = new BackupOperations(repository);
                BackupOperations.BackedUpVolume found = backups.find(volume, volumeId);
                BackupOperations.Verification result = backups.verify(found.name(), found.volumeId(), id);
                if (place.hasKey() && !result.encrypted()) {
                    err().println("warning: backup " + result.backupId()
                            + " is not encrypted, so the key does not vouch for it");
                }
                result.problems().forEach(err()::println);
                if (!result.problems().isEmpty()) {
                    throw new UserError("backup " + result.backupId() + " of " + volume
                            + " is damaged, and so is each backup that shares those objects");
                }
                out().println("backup " + result.backupId() + " of " + volume + " is sound: "
                        + Sizes.approximate(result.dataBytes()) + " of data");
            }
        }
    }

    @Command(name = "delete", description = "Remove backups, and the objects that no other needs.")
    static final class DeleteBackupCommand extends BackupStoreCommand {
        @Parameters(
                paramLabel = VolumeCompletion.LABEL,
                description = "The name that the volume had, or its NAMESPACE/CLAIM.")
        String volume = "";

        @Option(names = "--backup", paramLabel = "ID", description = "The backup to remove.")
        String id = "";

        @Option(names = "--all", description = "Remove every backup of the volume, whichever policy made it.")
        boolean all;

        @Option(
                names = "--volume-id",
                paramLabel = "UUID",
                description = "Chooses among volumes that had the same name.")
        String volumeId = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            if (all != id.isEmpty()) {
                throw usageError("Give either --backup or --all");
            }
            VolumeLookup.checkSyntax(volume);
            try (Repository repository = open(place())) {
                BackupOperations backups = new BackupOperations(repository);
                BackupOperations.BackedUpVolume found = backups.find(volume, volumeId);
                List<BackupName> chosen = backups.checkDelete(found.name(), found.volumeId(), id);
                String what =
                        (chosen.size() == 1 ? "backup " + chosen.getFirst().id() : chosen.size() + " backups") + " of "
                                + found.name();
                // Backups know the claim that a volume was made for, which may have another volume by now.
                if (VolumeLookup.isClaim(volume) && volumeId.isEmpty() && confirmation.given()) {
                    throw usageError("With --yes, a claim needs --volume-id. That of " + found.name()
                            + ", which was made for " + volume + ", is " + found.volumeId());
                }
                confirmation.require("This removes " + what + " for good.", volume);
                boolean freed = backups.delete(chosen);
                out().println(
                                what + " deleted"
                                        + (freed
                                                ? ""
                                                : "; an unfinished backup or a restore keeps the space until the policy completes its next"));
            }
        }
    }

    @Command(name = "rotate-key", description = "Put all backups in a place under a new key. No data is sent again.")
    static final class RotateKeyCommand extends BackupStoreCommand {
        @Option(
                names = "--new-key-file",
                paramLabel = "FILE",
                description = "The new key. Without it, --key-secret has it as key, and the old one as previousKey.")
        @Nullable
        Path newKeyFile;

        @Override
        void run() throws IOException {
            BackupPlace place = place();
            Keyring given = keyring(place);
            Keyring keyring = newKeyFile == null ? given : given.replacedBy(Keyring.read(newKeyFile));
            if (keyring.keys().size() < 2) {
                throw usageError(
                        "Give the old key with --key-file and the new one with --new-key-file, or both in --key-secret");
            }
            try (Repository repository = open(place, keyring)) {
                KeyFiles.Rotation result = repository.rotateKeys();
                result.problems().forEach(err()::println);
                out().println("key files rotated: " + result.rewrapped() + "; under the new key already: "
                        + result.current());
                if (!result.problems().isEmpty()) {
                    throw new UserError("key files that are not under the new key: "
                            + result.problems().size());
                }
                if (result.rewrapped() + result.current() == 0) {
                    throw new UserError(ErrorKind.NOT_FOUND, place.url() + " has no encrypted backups");
                }
            }
        }
    }
}

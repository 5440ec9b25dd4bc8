package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.backup.BackupOperations;
import io.stowage.admin.backup.BackupPlaces;
import io.stowage.admin.backup.RestoreOperations;
import io.stowage.admin.backup.RestoredClaims;
import io.stowage.admin.images.ImportedClaim;
import io.stowage.admin.text.Outcomes;
import io.stowage.backup.Repository;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.output.BackupViews;
import io.stowage.cli.output.OutputOption;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code stowage backup} that make a volume from backups. */
final class RestoreCommands {
    private RestoreCommands() {}

    static final class ClaimOptions {
        @Option(
                names = "--claim",
                paramLabel = "NAMESPACE/NAME",
                description = "On Kubernetes: also make this claim, bound to the volume.")
        String claim = "";

        @Option(
                names = "--storage-class",
                paramLabel = "NAME",
                description = "The claim's class. Default: stowage-REPLICAS, or stowage-K-M with parity.")
        String storageClass = "";

        @Option(names = "--block", description = "Make the claim in Block mode, even if the data is a filesystem.")
        boolean block;

        @Option(names = "--read-write-many", description = "Give the claim the access mode ReadWriteMany.")
        boolean readWriteMany;

        boolean given() {
            return !claim.isEmpty();
        }

        void check(Cluster cluster, BackupRestore restore) {
            if (given()) {
                new RestoredClaims(cluster).requireFree(claim, restore.name(), classFor(restore));
            }
        }

        /** Creates the claim, if one was asked for, and returns the line that the command prints. */
        String bind(Cluster cluster, BackupRestore ready) {
            if (given()) {
                new RestoredClaims(cluster).bind(claim, ready, classFor(ready), block, readWriteMany);
            }
            return Outcomes.volumeRestored(ready, claim);
        }

        boolean shapesClaim() {
            return !storageClass.isEmpty() || block || readWriteMany;
        }

        Optional<ImportedClaim> forImport(BlockVolumeSpec spec) {
            return Optional.of(new ImportedClaim(claim, classFor(spec.replicas(), spec.parity()), block, readWriteMany))
                    .filter(_ -> given());
        }

        private String classFor(BackupRestore restore) {
            return classFor(restore.getSpec().replicas(), restore.getSpec().parity());
        }

        private String classFor(int replicas, String parity) {
            return storageClass.isEmpty() ? RestoredClaims.defaultClass(replicas, parity) : storageClass;
        }
    }

    abstract static class NewRestoreCommand extends BackupStoreCommand {
        @Parameters(
                paramLabel = VolumeCompletion.LABEL,
                description = "The name that the volume had, or its NAMESPACE/CLAIM.")
        String volume = "";

        @Option(
                names = "--volume-id",
                paramLabel = "UUID",
                description = "Chooses among volumes that had the same name.")
        String volumeId = "";

        @Option(names = "--as", paramLabel = "NAME", description = "The new volume. Default: the same name.")
        String as = "";

        @Option(
                names = "--replicas",
                paramLabel = "COUNT",
                description = "The new volume's replicas. Default: 3, or what its parity needs.")
        @Nullable
        Integer replicas;

        @Option(
                names = "--parity",
                paramLabel = "K+M",
                description = "The new volume's parity, such as 4+2. Default: none.")
        String parity = "";

        @Option(names = "--no-wait", description = "Return at once.")
        boolean noWait;

        private int replicaCount() {
            if (parity.isEmpty()) {
                return Objects.requireNonNullElse(replicas, 3);
            }
            int needed = ParityScheme.parse(parity).replicas();
            if (replicas != null && replicas != needed) {
                throw new UserError(
                        ErrorKind.INVALID,
                        "a volume with parity " + parity + " has " + needed + " replicas, not " + replicas);
            }
            return needed;
        }

        /** Builds the resource from the options. With an interval, it is a standby. A group stands for the backup. */
        final BackupRestore define(Cluster cluster, String backup, String group, Optional<String> interval)
                throws IOException {
            BackupPlace place = place();
            BackupPlaces.requireUsableIn(cluster, place);
            if (VolumeLookup.isClaim(volume)) {
                BackupOperations.BackedUpVolume found = findClaim(cluster, place);
                volume = found.name();
                volumeId = found.volumeId();
            }
            String id = group.isEmpty() ? backup : idInGroup(place, group);
            Function<String, BackupRestore> sized = size -> UserError.checked(() -> BackupRestore.of(
                    as.isEmpty() ? volume : as,
                    new BackupRestoreSpec(
                                    place,
                                    volume,
                                    volumeId,
                                    id,
                                    size,
                                    replicaCount(),
                                    interval.isPresent(),
                                    interval.orElse(""),
                                    null)
                            .withParity(
                                    parity.isEmpty()
                                            ? ""
                                            : ParityScheme.parse(parity).toString())));
            BackupRestore unsized = sized.apply("");
            if (!(cluster instanceof LocalCluster)) {
                // On Kubernetes the backups may be reachable only from the agents. They find the size, and the volume
                // grows to it.
                return unsized;
            }
            try (Repository repository = open(place)) {
                return sized.apply(Sizes.format(repository
                        .manifest(repository.find(volume, volumeId, id))
                        .sizeBytes()));
            }
        }

        private String idInGroup(BackupPlace place, String group) throws IOException {
            try (Repository repository = open(place)) {
                return new BackupOperations(repository)
                        .idInGroup(new BackupOperations.BackedUpVolume(volume, volumeId), group);
            }
        }

        /** On Kubernetes only the agents see a directory of backups, so there the claim must still exist. */
        private BackupOperations.BackedUpVolume findClaim(Cluster cluster, BackupPlace place) throws IOException {
            if (!(cluster instanceof LocalCluster) && !place.bucket()) {
                return new BackupOperations.BackedUpVolume(new VolumeLookup(cluster).nameOf(volume), volumeId);
            }
            try (Repository repository = open(place)) {
                return new BackupOperations(repository).find(volume, volumeId);
            }
        }
    }

    @Command(name = "restore", description = "Make a new volume from a backup, or refill a detached one.")
    static final class RestoreCommand extends NewRestoreCommand {
        @Option(names = "--backup", paramLabel = "ID", description = "Default: the newest.")
        String id = "";

        @Option(
                names = "--group",
                paramLabel = "NAME",
                description = "Instead of --backup: the volume's backup in this group.")
        String group = "";

        @Option(
                names = "--into",
                paramLabel = VolumeCompletion.LABEL,
                description = "Replace the content of this detached volume, or of that of NAMESPACE/CLAIM.")
        String into = "";

        @Mixin
        ClaimOptions claim = new ClaimOptions();

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            if (!id.isEmpty() && !group.isEmpty()) {
                throw usageError("Give either --backup or --group");
            }
            if (!into.isEmpty() && (!as.isEmpty() || claim.given())) {
                throw usageError("--into fills a volume that exists, so it cannot go with --as or --claim");
            }
            if (noWait && claim.given()) {
                throw new UserError(
                        ErrorKind.INVALID, "--claim is made once the volume is ready, so it cannot go with --no-wait");
            }
            try (Cluster cluster = connect()) {
                BackupRestore restore =
                        into.isEmpty() ? define(cluster, id, group, Optional.empty()) : defineOverwrite(cluster);
                claim.check(cluster, restore);
                RestoreOperations restores = new RestoreOperations(cluster);
                BackupRestore started = restores.start(restore);
                out().println(
                                noWait
                                        ? "restoring volume " + started.name()
                                        : claim.bind(cluster, restores.await(started, waiter())));
            }
        }

        private BackupRestore defineOverwrite(Cluster cluster) throws IOException {
            BlockVolume existing = new VolumeOperations(cluster, waiter()).get(new VolumeLookup(cluster).nameOf(into));
            if (existing.volumeId().isEmpty()) {
                throw new UserError(ErrorKind.CONFLICT, "volume " + existing.name() + " is not placed yet");
            }
            as = existing.name();
            BackupRestore restore = define(cluster, id, group, Optional.empty());
            confirmation.require(
                    "This replaces the content of volume " + as + " with a backup of " + volume + ".", into);
            return restore.with(
                    restore.getSpec()
                            .withOverwrite(existing.volumeId())
                            .withReplicas(existing.getSpec().replicas())
                            .withParity(existing.getSpec().parity()),
                    restore.status());
        }
    }

    @Command(name = "standby", description = "Make a volume that follows the newest backup until it is promoted.")
    static final class StandbyCommand extends NewRestoreCommand {
        @Option(
                names = "--interval",
                paramLabel = "TIME",
                description = "How often to look for a newer backup. Default: 1m.")
        String interval = "";

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                RestoreOperations restores = new RestoreOperations(cluster);
                BackupRestore started = restores.start(define(cluster, "", "", Optional.of(interval)));
                out().println("volume " + started.name() + " follows " + volume
                        + (noWait
                                ? ""
                                : ", and holds backup "
                                        + restores.await(started, waiter())
                                                .status()
                                                .appliedId()));
            }
        }
    }

    @Command(
            name = "promote",
            description = "Apply the newest backup to a standby, and make it a volume like any other.")
    static final class PromoteCommand extends WaitingCommand {
        @Parameters(paramLabel = VolumeCompletion.LABEL, description = "The standby.")
        String name = "";

        @Option(names = "--now", description = "Don't use the store: keep the last backup that was applied whole.")
        boolean now;

        @Mixin
        ClaimOptions claim = new ClaimOptions();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                RestoreOperations restores = new RestoreOperations(cluster);
                name = new VolumeLookup(cluster).nameOf(name);
                claim.check(cluster, restores.get(name));
                BackupRestore asked = restores.promote(
                        name, now ? BackupRestoreSpec.Promotion.NOW : BackupRestoreSpec.Promotion.NEWEST);
                out().println(claim.bind(cluster, restores.await(asked, waiter())));
            }
        }
    }

    @Command(name = "status", description = "Show the restores and standbys, or one of them.")
    static final class RestoreStatusCommand extends AdminCommand {
        @Parameters(
                paramLabel = VolumeCompletion.LABEL,
                arity = "0..1",
                description = "The new volume, or its NAMESPACE/CLAIM.")
        String name = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                RestoreOperations restores = new RestoreOperations(cluster);
                name = new VolumeLookup(cluster).nameOf(name);
                List<BackupRestore> found = name.isEmpty() ? restores.list() : List.of(restores.get(name));
                output.print(
                        out(),
                        name.isEmpty() ? OutputOption.listOf(found) : found.getFirst(),
                        () -> BackupViews.restores(found, restores::volumeIsDeleted));
            }
        }
    }

    @Command(
            name = "cancel",
            description =
                    "Forget a restore or a standby, and delete the volume that it made unless that is ready. An overwritten volume gets its content back.")
    static final class CancelRestoreCommand extends WaitingCommand {
        @Parameters(paramLabel = VolumeCompletion.LABEL, description = "The new volume, or its NAMESPACE/CLAIM.")
        String name = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                RestoreOperations restores = new RestoreOperations(cluster);
                name = new VolumeLookup(cluster).nameOf(name);
                restores.get(name);
                boolean unfinished = restores.unfinished(name);
                if (unfinished) {
                    confirmation.require("This deletes volume " + name + ". The backups stay.", name);
                } else if (restores.overwriting(name)) {
                    confirmation.ask("This gives volume " + name + " its earlier content back.", name);
                } else {
                    confirmation.ask("This deletes the record of restore " + name + ". No data is deleted.", name);
                }
                BackupRestore last = restores.cancel(name, unfinished, waiter());
                out().println(
                                unfinished
                                        ? "volume " + name + " and its restore deleted"
                                        : "restore " + name + " forgotten"
                                                + (last.getSpec().overwrite().isEmpty()
                                                                || last.status()
                                                                        .message()
                                                                        .isEmpty()
                                                        ? ""
                                                        : "; " + last.status().message()));
            }
        }
    }
}

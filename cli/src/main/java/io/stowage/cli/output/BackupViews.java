package io.stowage.cli.output;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.backup.BackupEntry;
import io.stowage.admin.text.Ages;
import io.stowage.admin.text.Table;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.VolumeCopies;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;

/** Backups, policies and restores as tables. */
public final class BackupViews {
    private BackupViews() {}

    public static Table backups(List<BackupEntry> entries) {
        Table table =
                new Table("VOLUME", "BACKUP", "AGE", "SIZE", "FILESYSTEM", "CLAIM", "POLICY", "ENCRYPTED", "GROUP");
        entries.forEach(entry -> table.row(
                entry.volume(),
                entry.id(),
                age(entry.takenAt()),
                entry.problem().isEmpty() ? Sizes.approximate(entry.sizeBytes()) : entry.locked() ? "-" : "damaged",
                orDash(entry.filesystem()),
                orDash(entry.claim()),
                entry.policy(),
                entry.encrypted() ? "yes" : "-",
                orDash(entry.group())));
        return table.withoutEmpty("ENCRYPTED").withoutEmpty("GROUP");
    }

    public static Table policies(List<BackupPolicy> policies) {
        Table table = new Table("NAME", "SCHEDULE", "VOLUMES", "DESTINATION", "LAST-COPY", "MESSAGE");
        for (BackupPolicy policy : policies) {
            BackupPlace destination = policy.getSpec().destination();
            table.row(
                    policy.name(),
                    policy.getSpec().schedule(),
                    policy.status().selected(),
                    destination == null ? "-" : destination.url(),
                    age(policy.status().lastCopyAt()),
                    policy.status().message());
        }
        return table;
    }

    public static Table volumes(BackupPolicy policy, ClaimNames claims) {
        Table table = new Table(
                "VOLUME", "LAST-SNAPSHOT", "LAST-COPY", "BACKUP", "SENT", "VERIFIED", ResourceViews.CLAIM, "MESSAGE");
        for (VolumeCopies volume : policy.status().volumes()) {
            table.row(
                    volume.name(),
                    age(volume.lastSnapshotAt()),
                    age(volume.lastCopyAt()),
                    orDash(volume.lastBackup()),
                    ResourceViews.bytes(volume.uploadedBytes()),
                    age(volume.lastVerifiedAt()),
                    claims.cell(volume.name()),
                    volume.problem().isEmpty() ? volume.activity() : volume.problem());
        }
        return table.withoutEmpty(ResourceViews.CLAIM).withoutEmpty("VERIFIED");
    }

    public static Table restores(List<BackupRestore> restores, Predicate<BackupRestore> volumeIsDeleted) {
        Table table = new Table("NAME", "SOURCE", "PHASE", "BACKUP", "DATA-AGE", "MESSAGE");
        for (BackupRestore restore : restores) {
            BackupRestoreStatus status = restore.status();
            boolean deleted = volumeIsDeleted.test(restore);
            table.row(
                    restore.name(),
                    restore.getSpec().volume(),
                    deleted ? "Deleted" : status.phase(),
                    orDash(status.appliedId()),
                    age(status.lastCopyOf()),
                    deleted
                            ? "its volume was deleted; 'stowage backup cancel " + restore.name() + "' removes this line"
                            : status.message());
        }
        return table;
    }

    private static String age(String time) {
        return time.isEmpty() ? "-" : Ages.since(Instant.parse(time));
    }

    private static String orDash(String text) {
        return text.isEmpty() ? "-" : text;
    }
}

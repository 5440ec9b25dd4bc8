package io.stowage.admin.backup;

import io.stowage.backup.BackupName;
import io.stowage.backup.DamagedException;
import io.stowage.backup.Manifest;
import io.stowage.backup.Repository;
import io.stowage.backup.Series;
import java.io.IOException;
import java.time.Instant;

/**
 * One backup in a list. If its manifest is damaged, {@code problem} says how, and only what its name tells is filled
 * in.
 */
public record BackupEntry(
        String volume,
        String volumeId,
        String policy,
        String id,
        String takenAt,
        long sizeBytes,
        String filesystem,
        String claim,
        String problem) {
    static BackupEntry read(Repository repository, BackupName name) throws IOException {
        try {
            Manifest manifest = repository.manifest(name);
            return of(name, manifest.moment().takenAt(), manifest.sizeBytes(), manifest.origin(), "");
        } catch (DamagedException e) {
            return of(name, name.takenAt(), 0, new Manifest.Origin("", "", ""), String.valueOf(e.getMessage()));
        }
    }

    private static BackupEntry of(
            BackupName name, Instant takenAt, long sizeBytes, Manifest.Origin origin, String problem) {
        Series series = name.series();
        return new BackupEntry(
                series.volumeName(),
                series.volumeId(),
                series.policy(),
                name.id(),
                takenAt.toString(),
                sizeBytes,
                origin.filesystem(),
                origin.claim(),
                problem);
    }
}

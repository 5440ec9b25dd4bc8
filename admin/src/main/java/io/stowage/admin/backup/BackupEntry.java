package io.stowage.admin.backup;

import io.stowage.backup.DamagedException;
import io.stowage.backup.KeyException;
import io.stowage.backup.Repository;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import java.io.IOException;

/**
 * One backup in a list. If its manifest cannot be read, {@code problem} says why, and only what its name tells is filled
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
        String problem,
        int format,
        boolean encrypted,
        String group) {
    static BackupEntry read(Repository repository, BackupName name) throws IOException {
        Series series = name.series();
        try {
            Manifest manifest = repository.manifest(name);
            Manifest.Origin origin = manifest.origin();
            return new BackupEntry(
                    series.volumeName(),
                    series.volumeId(),
                    series.policy(),
                    name.id(),
                    manifest.moment().takenAt().toString(),
                    manifest.sizeBytes(),
                    origin.filesystem(),
                    origin.claim(),
                    "",
                    manifest.format(),
                    manifest.encrypted(),
                    origin.group());
        } catch (DamagedException | KeyException e) {
            return new BackupEntry(
                    series.volumeName(),
                    series.volumeId(),
                    series.policy(),
                    name.id(),
                    name.takenAt().toString(),
                    0,
                    "",
                    "",
                    String.valueOf(e.getMessage()),
                    0,
                    e instanceof KeyException,
                    "");
        }
    }

    /** Whether the key is missing or wrong. */
    public boolean locked() {
        return encrypted && !problem.isEmpty();
    }
}

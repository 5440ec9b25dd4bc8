package io.stowage.admin.backup;

import io.stowage.backup.BackupName;
import io.stowage.backup.BackupReader;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Pruner;
import io.stowage.backup.Repository;
import io.stowage.backup.Series;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Operations on the backups in one bucket or directory. They need no cluster. The caller closes the repository. */
public final class BackupOperations {
    /** The result of reading a whole backup. Each problem names a damaged object. */
    public record Verification(String backupId, long dataBytes, List<String> problems) {}

    private final Repository repository;

    public BackupOperations(Repository repository) {
        this.repository = repository;
    }

    /** The complete backups of a volume, or of all volumes if the name is empty, oldest first. */
    public List<BackupEntry> list(String volume) throws IOException {
        List<BackupEntry> entries = new ArrayList<>();
        for (BackupName name : repository.list(volume)) {
            entries.add(BackupEntry.read(repository, name));
        }
        return entries;
    }

    /** An empty {@code backupId} means the newest. {@code volumeId} chooses among volumes that had the same name. */
    public Verification verify(String volume, String volumeId, String backupId) throws IOException {
        BackupName name = repository.find(volume, volumeId, backupId);
        CopyProgress tally = new CopyProgress();
        List<String> problems = new BackupReader(repository, repository.manifest(name), tally).verify();
        return new Verification(name.id(), tally.examinedBytes(), problems);
    }

    /** The backups to pass to {@link #delete}: the one with that id, or with an empty id all of the volume's. */
    public List<BackupName> checkDelete(String volume, String volumeId, String backupId) throws IOException {
        BackupName found = repository.find(volume, volumeId, backupId);
        if (!backupId.isEmpty()) {
            return List.of(found);
        }
        return repository.list(volume).stream()
                .filter(name -> name.series().volumeId().equals(found.series().volumeId()))
                .toList();
    }

    /** Returns whether their space is free. It is not while an unfinished backup may need their objects. */
    public boolean delete(List<BackupName> backups) throws IOException {
        boolean freed = true;
        for (Map.Entry<Series, List<BackupName>> series : backups.stream()
                .collect(Collectors.groupingBy(BackupName::series))
                .entrySet()) {
            freed &= new Pruner(repository, series.getKey()).remove(series.getValue());
        }
        return freed;
    }
}

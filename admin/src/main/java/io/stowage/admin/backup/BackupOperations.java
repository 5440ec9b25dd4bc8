package io.stowage.admin.backup;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.backup.BackupVerifier;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Pruner;
import io.stowage.backup.Repository;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Operations on the backups in one bucket or directory. They need no cluster. The caller closes the repository. */
public final class BackupOperations {
    /** The result of reading a whole backup. Each problem names a damaged object. */
    public record Verification(String backupId, long dataBytes, boolean encrypted, List<String> problems) {}

    private final Repository repository;

    public BackupOperations(Repository repository) {
        this.repository = repository;
    }

    /** A volume as its backups know it. The UUID is empty if any will do. */
    public record BackedUpVolume(String name, String volumeId) {}

    /**
     * Takes a volume's name, or NAMESPACE/CLAIM. A claim is looked for in the backups, since it may be gone, or have
     * another volume by now.
     */
    public BackedUpVolume find(String volumeOrClaim, String volumeId) throws IOException {
        if (!VolumeLookup.isClaim(volumeOrClaim)) {
            return new BackedUpVolume(volumeOrClaim, volumeId);
        }
        Set<String> locked = new LinkedHashSet<>();
        List<BackedUpVolume> found = withClaim(volumeOrClaim, locked).stream()
                .filter(volume -> volumeId.isEmpty() || volume.volumeId().equals(volumeId))
                .toList();
        if (found.isEmpty() && !locked.isEmpty()) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "no backup that can be read has the claim " + volumeOrClaim + "; "
                            + locked.iterator().next());
        }
        if (found.isEmpty()) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "there is no backup of the claim " + volumeOrClaim + "; see 'stowage backup list'");
        }
        if (found.size() > 1) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "several volumes had the claim " + volumeOrClaim + "; name one, or give its UUID with --volume-id: "
                            + found.stream()
                                    .map(volume -> volume.name() + " (" + volume.volumeId() + ")")
                                    .collect(Collectors.joining(", ")));
        }
        return found.getFirst();
    }

    /** Reads one manifest for each series: its newest that is sound. It adds to {@code locked} why a series cannot be opened. */
    private Set<BackedUpVolume> withClaim(String claim, Set<String> locked) throws IOException {
        Map<Series, List<BackupName>> bySeries = repository.list("").reversed().stream()
                .collect(Collectors.groupingBy(BackupName::series, LinkedHashMap::new, Collectors.toList()));
        List<BackupName> newest = bySeries.values().stream().map(List::getFirst).toList();
        Set<BackedUpVolume> found = new LinkedHashSet<>();
        for (BackupEntry entry :
                repository.map(newest, name -> firstSound(bySeries.getOrDefault(name.series(), List.of(name))))) {
            if (entry.locked()) {
                locked.add(entry.problem());
            } else if (entry.claim().equals(claim)) {
                found.add(new BackedUpVolume(entry.volume(), entry.volumeId()));
            }
        }
        return found;
    }

    private BackupEntry firstSound(List<BackupName> names) throws IOException {
        BackupEntry entry = BackupEntry.read(repository, names.getFirst());
        for (int i = 1; i < names.size() && !entry.problem().isEmpty() && !entry.locked(); i++) {
            entry = BackupEntry.read(repository, names.get(i));
        }
        return entry;
    }

    /** The id of the volume's backup in a group. */
    public String idInGroup(BackedUpVolume volume, String group) throws IOException {
        List<BackupEntry> entries = list(volume.name());
        return entries.reversed().stream()
                .filter(entry -> entry.group().equals(group)
                        && (volume.volumeId().isEmpty() || entry.volumeId().equals(volume.volumeId())))
                .map(BackupEntry::id)
                .findFirst()
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND,
                        entries.stream()
                                .filter(BackupEntry::locked)
                                .map(BackupEntry::problem)
                                .findFirst()
                                .orElse("volume " + volume.name() + " has no backup in the group " + group
                                        + "; see 'stowage backup list'")));
    }

    /** The complete backups of a volume or a claim, or of all volumes if the text is empty, oldest first. */
    public List<BackupEntry> list(String volumeOrClaim) throws IOException {
        if (!VolumeLookup.isClaim(volumeOrClaim)) {
            return read(repository.list(volumeOrClaim));
        }
        Set<String> locked = new LinkedHashSet<>();
        Set<BackedUpVolume> volumes = withClaim(volumeOrClaim, locked);
        if (volumes.isEmpty() && !locked.isEmpty()) {
            throw new UserError(locked.iterator().next());
        }
        return read(repository.list("").stream()
                .filter(name -> volumes.contains(new BackedUpVolume(
                        name.series().volumeName(), name.series().volumeId())))
                .toList());
    }

    /** A policy's newest backups of a volume, or of all if the name is empty, newest first. It reads no others. */
    public List<BackupEntry> newest(String policy, String volume, int count) throws IOException {
        return read(repository.list(volume).stream()
                .filter(name -> name.series().policy().equals(policy))
                .sorted(Comparator.comparing(BackupName::takenAt).reversed())
                .limit(count)
                .toList());
    }

    private List<BackupEntry> read(List<BackupName> names) throws IOException {
        return repository.map(names, name -> BackupEntry.read(repository, name));
    }

    /** An empty {@code backupId} means the newest. {@code volumeId} chooses among volumes that had the same name. */
    public Verification verify(String volume, String volumeId, String backupId) throws IOException {
        BackupName name = repository.find(volume, volumeId, backupId);
        CopyProgress tally = new CopyProgress();
        Manifest manifest = repository.manifest(name);
        List<String> problems = new BackupVerifier(repository, tally).verify(manifest);
        return new Verification(name.id(), tally.examinedBytes(), manifest.encrypted(), problems);
    }

    /** The backups to pass to {@link #delete}: the one with that id, or with an empty id all of the volume's. */
    public List<BackupName> checkDelete(String volume, String volumeId, String backupId) throws IOException {
        BackupName found = repository.find(volume, volumeId, backupId);
        if (!backupId.isEmpty()) {
            // Freeing its space means reading the backups that stay. Deleting all needs no key, so a lost one is no
            // obstacle.
            BackupEntry newest =
                    BackupEntry.read(repository, repository.list(found.series()).getLast());
            if (newest.locked()) {
                throw new UserError(newest.problem());
            }
            return List.of(found);
        }
        return repository.list(volume).stream()
                .filter(name -> name.series().volumeId().equals(found.series().volumeId()))
                .toList();
    }

    /** Returns whether their space is free. It is not while an unfinished backup or a restore may need their objects. */
    public boolean delete(List<BackupName> backups) throws IOException {
        boolean freed = true;
        for (Map.Entry<Series, List<BackupName>> series : backups.stream()
                .collect(Collectors.groupingBy(BackupName::series))
                .entrySet()) {
            freed &= new Pruner(repository, series.getKey(), Instant.now()).remove(series.getValue());
        }
        return freed;
    }
}

package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.KeyFile;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Deletes the objects and keys, of backups up to a horizon, that no kept backup needs.
 *
 * <p>A backup whose base is kept too needs only its own objects and some of its base's. So only the other backups, the <em>roots</em>,
 * are read. That is usually just the oldest, however many are kept.
 */
final class GarbageSweep {
    private static final Pattern DATA = Pattern.compile("(" + BackupName.ID + ")/(?:index-)?[0-9a-f]{64}");

    private final Repository repository;
    private final Series series;
    private final String horizon;

    /** The ids of the kept backups that are no roots. */
    private final Set<String> derived = new HashSet<>();

    private final List<Manifest> roots;

    /** Later objects are all of derived backups, or beyond the horizon, so they are not even listed. */
    private final String lastOwner;

    GarbageSweep(Repository repository, Series series, List<BackupName> kept, List<Note> notes, String horizon)
            throws IOException {
        this.repository = repository;
        this.series = series;
        this.horizon = horizon;
        Set<String> ids = kept.stream().map(BackupName::id).collect(Collectors.toSet());
        notes.stream()
                .filter(note -> note.kind() == Note.Kind.BASE && ids.contains(note.backupId()))
                .forEach(note -> derived.add(note.backupId()));
        // Each attempt has left a note, and any of them may be the one that wrote the manifest.
        notes.stream()
                .filter(note -> note.kind() == Note.Kind.FULL
                        || (note.kind() == Note.Kind.BASE && !ids.contains(note.detail())))
                .forEach(note -> derived.remove(note.backupId()));
        lastOwner = Stream.concat(ids.stream(), notes.stream().map(Note::backupId))
                .filter(id -> !derived.contains(id) && id.compareTo(horizon) <= 0)
                .max(Comparator.naturalOrder())
                .orElse("");
        Set<Map.Entry<Integer, Blob>> indexes = ConcurrentHashMap.newKeySet();
        roots = repository.map(
                kept.stream().filter(name -> !derived.contains(name.id())).toList(), name -> {
                    Manifest manifest = repository.manifest(name);
                    // Backups share most indexes. Keep each only once.
                    manifest.pages()
                            .entrySet()
                            .removeIf(index -> !indexes.add(Map.entry(index.getKey(), index.getValue())));
                    return manifest;
                });
    }

    void run() throws IOException {
        List<Integer> pages = repository.store.directories(series.data()).stream()
                .filter(name -> name.matches("0|[1-9][0-9]{0,8}"))
                .map(Integer::valueOf)
                .toList();
        repository.data.each(pages, this::sweep);
        for (String keyId : repository.keys.ids(series)) {
            if (KeyFile.ownerOf(keyId).compareTo(horizon) <= 0
                    && roots.stream().noneMatch(root -> root.seal().keyId().equals(keyId))) {
                repository.store.delete(series.keys() + keyId);
            }
        }
    }

    private void sweep(int page) throws IOException {
        String prefix = series.data() + page + "/";
        Set<String> garbage = new ConcurrentSkipListSet<>();
        repository.store.list(prefix, key -> {
            Matcher parts = DATA.matcher(key.substring(prefix.length()));
            if (!parts.matches()) {
                return true;
            }
            if (parts.group(1).compareTo(lastOwner) > 0) {
                return false;
            }
            if (!derived.contains(parts.group(1))) {
                garbage.add(key);
            }
            return true;
        });
        // An index of format 2 is as large in memory as a pack.
        TransferSlots transfers =
                roots.stream().filter(root -> root.format() > 1).count() > 1 ? repository.data : repository.requests;
        transfers.each(roots, root -> {
            Blob index = root.pages().get(page);
            if (index != null && !garbage.isEmpty()) {
                repository.pages(root).objects(page).forEach(garbage::remove);
                garbage.remove(series.indexKey(page, index));
            }
        });
        repository.requests.each(garbage, repository.store::delete);
    }
}

package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.KeyFile;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Deletes the objects and keys, of backups up to a horizon, that no kept backup needs.
 *
 * <p>A backup whose base is kept too needs only its own objects and some of its base's. So only the other backups, the <em>roots</em>,
 * are read. That is usually just the oldest, however many are kept.
 */
final class GarbageSweep {
    private static final Pattern DATA = Pattern.compile("([0-9]{1,9})/(" + BackupName.ID + ")/(?:index-)?[0-9a-f]{64}");
    private static final int BATCH = 1000;

    private final Repository repository;
    private final Series series;
    private final String horizon;

    /** The ids of the kept backups that are no roots. */
    private final Set<String> derived = new HashSet<>();

    private final List<Manifest> roots;

    /** Only one page's references are loaded at a time, to bound memory. */
    private final Set<String> needed = ConcurrentHashMap.newKeySet();

    private final List<String> garbage = new ArrayList<>();
    private int page = -1;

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
        repository.store.list(series.data(), this::visit);
        deleteGarbage();
        for (String keyId : repository.keys.ids(series)) {
            if (KeyFile.ownerOf(keyId).compareTo(horizon) <= 0
                    && roots.stream().noneMatch(root -> root.seal().keyId().equals(keyId))) {
                repository.store.delete(series.keys() + keyId);
            }
        }
    }

    private void visit(String key) throws IOException {
        Matcher parts = DATA.matcher(key.substring(series.data().length()));
        if (!parts.matches() || parts.group(2).compareTo(horizon) > 0 || derived.contains(parts.group(2))) {
            return;
        }
        if (Integer.parseInt(parts.group(1)) != page) {
            load(Integer.parseInt(parts.group(1)));
        }
        if (!needed.contains(key)) {
            garbage.add(key);
        }
        if (garbage.size() == BATCH) {
            deleteGarbage();
        }
    }

    private void load(int next) throws IOException {
        page = next;
        needed.clear();
        // An index of format 2 is as large in memory as a pack.
        Transfers transfers =
                roots.stream().filter(root -> root.format() > 1).count() > 2 ? repository.data : repository.requests;
        transfers.each(roots, root -> {
            Blob index = root.pages().get(next);
            if (index != null) {
                needed.add(series.indexKey(next, index));
                needed.addAll(repository.pages(root).objects(next));
            }
        });
    }

    private void deleteGarbage() throws IOException {
        repository.requests.each(garbage, repository.store::delete);
        garbage.clear();
    }
}

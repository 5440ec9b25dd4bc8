package io.stowage.backup;

import com.google.common.collect.Sets;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads backups, and describes each object that is damaged. */
public record BackupVerifier(Repository repository, CopyProgress progress) {
    /** It stops soon after so many. */
    public static final int PROBLEMS_MAX = 1000;

    private record Finding(int page, DamagedException damage) {
        String describe() {
            return String.valueOf(damage.getMessage());
        }
    }

    /** Never writes to the repository. */
    public List<String> verify(Manifest manifest) throws IOException {
        return verify(manifest, null).stream().map(Finding::describe).toList();
    }

    /**
     * Checks all backups of a series, and reads what neighbours share only once. If the newest is damaged, it leaves a note that makes
     * the next backup a full one.
     */
    public List<String> verifyAll(Series series) throws IOException {
        Map<String, String> problems = new LinkedHashMap<>();
        Manifest newer = null;
        for (BackupName name : repository.list(series).reversed()) {
            List<Finding> found;
            Manifest manifest = null;
            try {
                manifest = repository.manifest(name);
                found = verify(manifest, newer);
            } catch (DamagedException e) {
                found = List.of(new Finding(-1, e));
            }
            // Hours may have passed. A backup that was pruned meanwhile only seems damaged, unless a later one has the
            // same objects.
            boolean exists =
                    found.isEmpty() || repository.store.get(name.key(), 1).isPresent();
            List<Finding> real = newer == null && !found.isEmpty()
                    ? new ArrayList<>(noteIfInherited(series, found))
                    : new ArrayList<>();
            if (exists) {
                real.addAll(found);
                newer = manifest == null ? newer : manifest;
            }
            real.forEach(finding ->
                    problems.putIfAbsent(finding.damage.key(), "backup " + name.id() + ": " + finding.describe()));
            if (problems.size() >= PROBLEMS_MAX) {
                break;
            }
        }
        return List.copyOf(problems.values());
    }

    /** Returns the findings that the backup which is the newest now has too. */
    private List<Finding> noteIfInherited(Series series, List<Finding> found) throws IOException {
        List<BackupName> names = repository.list(series);
        Manifest newest;
        try {
            newest = names.isEmpty() ? null : repository.manifest(names.getLast());
        } catch (DamagedException _) {
            // The next backup finds that by itself.
            return List.of();
        }
        List<Finding> inherited = new ArrayList<>();
        for (Map.Entry<Integer, List<Finding>> page :
                found.stream().collect(Collectors.groupingBy(Finding::page)).entrySet()) {
            Blob index = newest == null ? null : newest.pages().get(page.getKey());
            if (index != null) {
                Set<String> objects = Sets.union(
                        objectsIfSound(newest, page.getKey()), Set.of(series.indexKey(page.getKey(), index)));
                page.getValue().stream()
                        .filter(finding -> objects.contains(finding.damage.key()))
                        .forEach(inherited::add);
            }
        }
        if (!inherited.isEmpty()) {
            repository.write(series, Note.of(names.getLast().id(), Note.Kind.DAMAGED));
        }
        return inherited;
    }

    private List<Finding> verify(Manifest manifest, @Nullable Manifest checked) throws IOException {
        Map<String, Finding> findings = new ConcurrentSkipListMap<>();
        repository.data.each(manifest.pages().keySet(), page -> {
            Consumer<DamagedException> damage = e -> findings.put(e.key(), new Finding(page, e));
            boolean shared = checked != null
                    && Objects.equals(
                            checked.pages().get(page), manifest.pages().get(page));
            try {
                if (!shared && findings.size() < PROBLEMS_MAX) {
                    repository.pages(manifest).verify(page, objectsIfSound(checked, page), progress, damage);
                }
            } catch (DamagedException e) {
                damage.accept(e);
            }
        });
        return List.copyOf(findings.values());
    }

    private Set<String> objectsIfSound(@Nullable Manifest manifest, int page) throws IOException {
        try {
            return manifest == null ? Set.of() : repository.pages(manifest).objects(page);
        } catch (DamagedException _) {
            return Set.of();
        }
    }
}

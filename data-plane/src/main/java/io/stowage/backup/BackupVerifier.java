package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads backups, and describes each object that is damaged. */
public record BackupVerifier(Repository repository, CopyProgress progress) {
    /** It stops soon after so many. */
    public static final int PROBLEMS_MAX = 1000;

    /** Never writes to the repository. */
    public List<String> verify(Manifest manifest) throws IOException {
        return verify(manifest, null);
    }

    /**
     * Checks all backups of a series, and reads what neighbours share only once. If the newest is damaged, it leaves a note that makes
     * the next backup a full one.
     */
    public List<String> verifyAll(Series series) throws IOException {
        List<BackupName> newestFirst = repository.list(series).reversed();
        List<String> problems = new ArrayList<>();
        Manifest newer = null;
        for (BackupName name : newestFirst) {
            List<String> found;
            try {
                Manifest manifest = repository.manifest(name);
                found = verify(manifest, newer);
                newer = manifest;
            } catch (DamagedException e) {
                found = List.of(String.valueOf(e.getMessage()));
            }
            // A backup that was pruned meanwhile is not damaged.
            if (!found.isEmpty() && repository.store.get(name.key(), 1).isPresent()) {
                if (name.equals(newestFirst.getFirst())) {
                    repository.write(series, Note.of(name.id(), Note.Kind.DAMAGED));
                }
                found.forEach(problem -> problems.add("backup " + name.id() + ": " + problem));
            }
            if (problems.size() >= PROBLEMS_MAX) {
                break;
            }
        }
        return problems;
    }

    private List<String> verify(Manifest manifest, @Nullable Manifest checked) throws IOException {
        Set<String> problems = new ConcurrentSkipListSet<>();
        Consumer<DamagedException> damage = e -> problems.add(e.getMessage());
        repository.data.each(manifest.pages().keySet(), page -> {
            boolean shared = checked != null
                    && Objects.equals(
                            checked.pages().get(page), manifest.pages().get(page));
            try {
                if (!shared && problems.size() < PROBLEMS_MAX) {
                    repository.pages(manifest).verify(page, objectsIfSound(checked, page), progress, damage);
                }
            } catch (DamagedException e) {
                damage.accept(e);
            }
        });
        return List.copyOf(problems);
    }

    private Set<String> objectsIfSound(@Nullable Manifest manifest, int page) throws IOException {
        try {
            return manifest == null ? Set.of() : repository.pages(manifest).objects(page);
        } catch (DamagedException _) {
            return Set.of();
        }
    }
}

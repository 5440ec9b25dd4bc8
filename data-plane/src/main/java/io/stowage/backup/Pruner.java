package io.stowage.backup;

import com.google.common.base.Preconditions;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Removes backups of one series: first their manifests, and then the objects that no other manifest needs.
 *
 * <p>It takes no lock. It removes only objects of backups up to a horizon, and none while a later backup is unfinished.
 * A backup that starts afterwards builds on a manifest that was kept, and its own objects lie beyond the horizon. So a
 * pruner may stall for any time, and its deletions still hit only garbage.
 */
public final class Pruner {

    /** When more have expired, reading all manifests at once is quicker than reading on one by one. */
    private static final int EXPIRED_READ_MAX = 8;

    private final Repository repository;
    private final ObjectStore store;
    private final Series series;
    private final Instant now;

    /** Zero is no limit. */
    public record Retention(int count, Duration age) {}

    /** The time only tells which restores still hold a backup. */
    public Pruner(Repository repository, Series series, Instant now) {
        this.now = now;
        this.repository = repository;
        this.store = repository.store;
        this.series = series;
    }

    /** The newest backup always stays, and ages are counted back from it. So do the spared ids, and what a restore holds. */
    public void prune(Retention retention, Set<String> spared) throws IOException {
        List<BackupName> names = repository.list(series).reversed();
        if (names.isEmpty()) {
            return;
        }
        int kept = retention.count() > 0 ? Math.min(retention.count(), names.size()) : names.size();
        if (!retention.age().isZero()) {
            kept = countWithin(retention.age(), names.subList(0, kept));
        }
        Preconditions.checkState(kept > 0, "pruning keeps the newest backup");
        List<Note> notes = repository.notes(series);
        Set<String> held = heldIn(notes);
        removeManifests(
                names.subList(kept, names.size()).reversed().stream()
                        .filter(name -> !spared.contains(name.id()) && !held.contains(name.id()))
                        .toList(),
                notes);
        sweep(names.getFirst().id());
    }

    private int countWithin(Duration limit, List<BackupName> newestFirst) throws IOException {
        Manifest.Moment newest = repository.moment(newestFirst.getFirst());
        for (int count = newestFirst.size(); count > Math.max(1, newestFirst.size() - EXPIRED_READ_MAX); count--) {
            Manifest.Moment oldest = repository.moment(newestFirst.get(count - 1));
            Duration counted = timeBetween(oldest, newest, limit);
            // If the dates disagree, the policy's count may have started again in between.
            if (counted.minus(Duration.between(oldest.takenAt(), newest.takenAt()))
                            .abs()
                            .compareTo(limit.dividedBy(10))
                    > 0) {
                break;
            }
            if (counted.compareTo(limit) <= 0) {
                return count;
            }
        }
        return countStepByStep(limit, newestFirst);
    }

    /** Reads every manifest. */
    private int countStepByStep(Duration limit, List<BackupName> newestFirst) throws IOException {
        Duration age = Duration.ZERO;
        List<Manifest.Moment> moments = repository.map(newestFirst, repository::moment);
        for (int rank = 1; rank < newestFirst.size(); rank++) {
            age = age.plus(timeBetween(moments.get(rank), moments.get(rank - 1), limit));
            if (age.compareTo(limit) > 0) {
                return rank;
            }
        }
        return newestFirst.size();
    }

    /** The least time that passed between two consecutive backups. If unknown it is zero, which only delays removal. */
    private static Duration timeBetween(Manifest.Moment earlier, Manifest.Moment later, Duration limit) {
        OptionalLong from = earlier.policyUptimeMillis();
        OptionalLong to = later.policyUptimeMillis();
        if (from.isPresent() && to.isPresent()) {
            return Duration.ofMillis(Math.max(0, to.getAsLong() - from.getAsLong()));
        }
        // Between two backups of version 0.1.0 there are only dates.
        Duration gap = Duration.between(earlier.takenAt(), later.takenAt());
        return from.isEmpty() && to.isEmpty() && gap.isPositive() && gap.compareTo(limit) <= 0 ? gap : Duration.ZERO;
    }

    /** Deletes these backups. Returns false if a running backup or restore leaves their objects to a later pruning. */
    public boolean remove(List<BackupName> unwanted) throws IOException {
        List<BackupName> before = repository.list(series);
        removeManifests(unwanted, repository.notes(series));
        return before.isEmpty() || sweep(before.getLast().id());
    }

    /** Deletes what unfinished backups have left. Call it only if the series will get no more, as when its volume is deleted. */
    public void removeUnfinished() throws IOException {
        Optional<String> last = Stream.concat(
                        markers().stream(), repository.notes(series).stream().map(Note::backupId))
                .max(Comparator.naturalOrder());
        if (last.isPresent() && !sweep(last.get())) {
            throw new IOException("a restore or a backup still uses the objects of " + series.volumeName());
        }
    }

    private void removeManifests(List<BackupName> unwanted, List<Note> notes) throws IOException {
        removeWithNote(unwanted.stream().map(BackupName::id).toList(), series.manifests(), notes);
    }

    /** A note outlives what is removed here, so that after a crash the next pruner knows that there is garbage. */
    private void removeWithNote(List<String> ids, String prefix, List<Note> notes) throws IOException {
        Set<String> noted = notes.stream()
                .filter(note -> note.kind() != Note.Kind.HELD)
                .map(Note::backupId)
                .collect(Collectors.toSet());
        repository.requests.each(ids, id -> {
            if (!noted.contains(id)) {
                repository.write(series, Note.of(id, Note.Kind.REMOVED));
            }
            store.delete(prefix + id);
        });
    }

    private boolean sweep(String horizon) throws IOException {
        List<BackupName> names = repository.list(series);
        List<String> markers = markers();
        if (markers.stream().anyMatch(marker -> marker.compareTo(horizon) > 0)) {
            return false;
        }
        if (!markers.isEmpty()) {
            // These markers are of writers that a later backup has overtaken. Such a writer finds its marker gone and
            // writes no manifest, which would refer to the objects that are deleted below.
            removeWithNote(markers, series.unfinished(), repository.notes(series));
        }
        if (!names.equals(repository.list(series))) {
            return false;
        }
        // Listed after the manifests, so each of those has all its notes here. And a restore whose hold is not here has
        // not
        // read its manifest yet, and will find it gone.
        List<Note> notes = repository.notes(series);
        Set<String> kept = names.stream().map(BackupName::id).collect(Collectors.toSet());
        if (!kept.containsAll(heldIn(notes))) {
            return false;
        }
        List<Note> stale = new ArrayList<>();
        for (Note note : notes) {
            if (!kept.contains(note.backupId())
                    && note.backupId().compareTo(horizon) <= 0
                    && !damageLivesOn(note, names)) {
                stale.add(note);
            }
        }
        // An earlier attempt at a full backup may have left plain objects, if the policy got its key meanwhile.
        if (!stale.isEmpty() || notes.contains(Note.of(horizon, Note.Kind.FULL))) {
            new GarbageSweep(repository, series, names, notes, horizon).run();
            repository.requests.each(stale, note -> store.delete(note.key(series)));
        }
        return true;
    }

    /** Whether the newest backup descends from the one that the note calls damaged. */
    private boolean damageLivesOn(Note note, List<BackupName> names) throws IOException {
        if (note.kind() != Note.Kind.DAMAGED || names.isEmpty()) {
            return false;
        }
        Manifest newest = repository.manifest(names.getLast());
        return newest.format() > 1 && note.backupId().compareTo(newest.fullId()) >= 0;
    }

    private Set<String> heldIn(List<Note> notes) {
        return notes.stream()
                .filter(note -> note.holdsAt(now))
                .map(Note::backupId)
                .collect(Collectors.toSet());
    }

    /** The ids of the unfinished backups. */
    private List<String> markers() throws IOException {
        return store.list(series.unfinished()).stream()
                .map(key -> key.substring(series.unfinished().length()))
                .filter(id -> id.matches(BackupName.ID))
                .toList();
    }
}

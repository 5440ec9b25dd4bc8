package io.stowage.backup;

import com.google.common.base.Preconditions;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Removes backups of one series: first their manifests, and then the objects that no other manifest needs.
 *
 * <p>It takes no lock. It removes only objects of backups up to a horizon, and none while a later backup is unfinished.
 * A backup that starts afterwards builds on a manifest that was kept, and its own objects lie beyond the horizon. So a
 * pruner may stall for any time, and its deletions still hit only garbage.
 */
public final class Pruner {
    private static final Pattern DATA = Pattern.compile("([0-9]{1,9})/(" + BackupName.ID + ")/(?:index-)?[0-9a-f]{64}");
    private static final int BATCH = 1000;

    private final Repository repository;
    private final ObjectStore store;
    private final Series series;

    /** Zero is no limit. */
    public record Retention(int count, Duration age) {}

    public Pruner(Repository repository, Series series) {
        this.repository = repository;
        this.store = repository.store;
        this.series = series;
    }

    /** The newest backup always stays. Ages are counted back from it, so no clock is read here. */
    public void prune(Retention retention) throws IOException {
        List<BackupName> names = repository.list(series).reversed();
        if (names.isEmpty()) {
            return;
        }
        int kept = retention.count() > 0 ? Math.min(retention.count(), names.size()) : names.size();
        if (!retention.age().isZero()) {
            kept = countWithin(retention.age(), names.subList(0, kept));
        }
        Preconditions.checkState(kept > 0, "pruning keeps the newest backup");
        for (BackupName name : names.subList(kept, names.size()).reversed()) {
            store.delete(name.key());
        }
        sweep(names.getFirst().id());
    }

    private int countWithin(Duration limit, List<BackupName> newestFirst) throws IOException {
        Duration age = Duration.ZERO;
        Manifest.Moment later = repository.moment(newestFirst.getFirst());
        for (int rank = 1; rank < newestFirst.size(); rank++) {
            Manifest.Moment earlier = repository.moment(newestFirst.get(rank));
            age = age.plus(timeBetween(earlier, later, limit));
            if (age.compareTo(limit) > 0) {
                return rank;
            }
            later = earlier;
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

    /** Deletes these backups. Returns false if a running backup leaves their objects to a later pruning. */
    public boolean remove(List<BackupName> unwanted) throws IOException {
        List<BackupName> before = repository.list(series);
        for (BackupName name : unwanted) {
            store.delete(name.key());
        }
        return before.isEmpty() || sweep(before.getLast().id());
    }

    private boolean sweep(String horizon) throws IOException {
        List<BackupName> names = repository.list(series);
        List<String> markers = store.list(series.unfinished()).stream()
                .filter(key -> key.substring(series.unfinished().length()).matches(BackupName.ID))
                .toList();
        if (markers.stream().anyMatch(marker -> marker.compareTo(series.unfinished() + horizon) > 0)) {
            return false;
        }
        // These markers are of writers that a later backup has overtaken. Such a writer finds its marker gone and
        // writes no manifest, which would refer to the objects that are deleted below.
        for (String marker : markers) {
            store.delete(marker);
        }
        if (!names.equals(repository.list(series))) {
            return false;
        }
        List<Manifest> kept = new ArrayList<>();
        Set<Map.Entry<Integer, Blob>> indexes = new HashSet<>();
        for (BackupName name : names) {
            Manifest manifest = repository.manifest(name);
            // Backups share most indexes. Keep each only once, to bound memory.
            manifest.pages.entrySet().removeIf(page -> !indexes.add(Map.entry(page.getKey(), page.getValue())));
            kept.add(manifest);
        }
        Sweep sweep = new Sweep(kept, horizon);
        store.list(series.data(), sweep);
        sweep.deleteGarbage();
        return true;
    }

    /** Deletes the objects that no kept manifest needs. It loads one page's references at a time, to bound memory. */
    private final class Sweep implements ObjectStore.Visitor {
        private final List<Manifest> kept;
        private final String horizon;
        private final Set<String> needed = new HashSet<>();
        private final List<String> garbage = new ArrayList<>();
        private int page = -1;

        Sweep(List<Manifest> kept, String horizon) {
            this.kept = kept;
            this.horizon = horizon;
        }

        @Override
        public void visit(String key) throws IOException {
            Matcher parts = DATA.matcher(key.substring(series.data().length()));
            if (!parts.matches() || parts.group(2).compareTo(horizon) > 0) {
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
            for (Manifest manifest : kept) {
                Blob index = manifest.pages.get(page);
                if (index != null) {
                    needed.add(series.indexKey(page, index));
                    repository
                            .index(manifest, page)
                            .values()
                            .forEach(chunk -> needed.add(series.chunkKey(page, chunk)));
                }
            }
        }

        void deleteGarbage() throws IOException {
            ParallelTransfers.each(garbage, store::delete);
            garbage.clear();
        }
    }
}

package io.stowage.operator.backup;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQueryStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Gives each {@link RangeQuery} to its volume's target, and deletes those that their clients have left behind. Not thread-safe. */
final class RangePlanner {
    static final String LANE = "ranges:";
    private static final Duration UNUSED_MAX = Duration.ofMinutes(10);
    private static final int QUERIES_PER_VOLUME_MAX = 16;

    private final InstantSource steadyClock;
    private Map<String, Instant> firstSeenByTask = Map.of();

    RangePlanner(InstantSource steadyClock) {
        this.steadyClock = steadyClock;
    }

    static String task(RangeQuery query) {
        return LANE + query.name() + "/" + query.getMetadata().getGeneration();
    }

    void plan(BackupPass pass, Collection<RangeQuery> queries) {
        Instant now = steadyClock.instant();
        Map<String, Instant> seen = new HashMap<>();
        Map<String, Integer> countsByVolume = new HashMap<>();
        for (RangeQuery query : queries) {
            Instant since = firstSeenByTask.getOrDefault(task(query), now);
            seen.put(task(query), since);
            if (since.plus(UNUSED_MAX).isBefore(now)) {
                pass.changes.add(new BackupChange.DeleteQuery(query.name()));
            } else {
                String problem = assign(pass, query, countsByVolume);
                if (!problem.isEmpty() && !query.answered()) {
                    RangeQueryStatus refusal =
                            new RangeQueryStatus(query.getMetadata().getGeneration(), 0, "", problem);
                    pass.changes.add(new BackupChange.QueryStatus(query.with(query.getSpec(), refusal)));
                }
            }
        }
        firstSeenByTask = seen;
    }

    /** Returns why it cannot. An answered query keeps its task, so that a detached volume's target stays up for the next part. */
    private static String assign(BackupPass pass, RangeQuery query, Map<String, Integer> countsByVolume) {
        BlockSnapshot snapshot = pass.snapshots.get(query.getSpec().snapshot());
        if (snapshot == null || !snapshot.ready()) {
            return "snapshot " + query.getSpec().snapshot() + " is not ready";
        }
        String volumeId = snapshot.status().volumeId();
        BlockVolume volume = pass.volumes.getOrDefault(
                Names.holderOf(volumeId), pass.volumes.get(snapshot.getSpec().volume()));
        if (volume == null || !volume.volumeId().equals(volumeId)) {
            return "the volume of snapshot " + snapshot.name() + " is missing";
        }
        if (countsByVolume.merge(volumeId, 1, Integer::sum) > QUERIES_PER_VOLUME_MAX) {
            return "volume " + volume.name() + " has " + QUERIES_PER_VOLUME_MAX
                    + " queries under way, which is the most";
        }
        pass.assign(volume, task(query));
        return "";
    }
}

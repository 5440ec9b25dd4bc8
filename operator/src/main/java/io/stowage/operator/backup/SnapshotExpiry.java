package io.stowage.operator.backup;

import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.PolicyClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Deletes a policy's snapshots when they have expired. Lists of snapshots are of one volume, newest first. */
record SnapshotExpiry(BackupPass pass, BackupPolicySpec spec, PolicyClock clock) {
    /** A place that is out of reach keeps the pools' space no longer than this. */
    private static final Duration CLEAN_UP_PATIENCE = Duration.ofDays(1);

    /** The newest snapshot stays. So does the last one that was backed up, since the next backup is compared with it. */
    void expire(List<PolicySnapshot> snapshots, List<PolicySnapshot> inUse) {
        List<PolicySnapshot> spared = new ArrayList<>(inUse);
        snapshots.stream().filter(PolicySnapshot::taken).findFirst().ifPresent(spared::add);
        snapshots.stream()
                .filter(snapshot -> spec.destination() != null && snapshot.copied())
                .findFirst()
                .ifPresent(spared::add);
        spared.addAll(snapshots.subList(0, Math.min(1, snapshots.size())));
        expireAllBut(spared, snapshots);
    }

    /** A deleted volume gets no newer snapshot, so all of its snapshots expire, once its unfinished backup has been removed. */
    void expireOfDeleted(BlockVolume holder, List<PolicySnapshot> snapshots) {
        Optional<PolicySnapshot> unfinished = snapshots.stream()
                .filter(PolicySnapshot::taken)
                .findFirst()
                .filter(newest -> spec.destination() != null
                        && !newest.ended()
                        && !newest.get(PolicySnapshot.CLEANED).equals("true"));
        unfinished.ifPresent(snapshot -> pass.assign(holder, snapshot.task(PolicySnapshot.CLEAN_UP_LANE)));
        Duration patience = spec.retention().ageLimit().orElse(Duration.ZERO).plus(CLEAN_UP_PATIENCE);
        expireAllBut(
                unfinished.filter(snapshot -> age(snapshot, snapshots).compareTo(patience) < 0).stream()
                        .toList(),
                snapshots);
    }

    private void expireAllBut(List<PolicySnapshot> spared, List<PolicySnapshot> snapshots) {
        int rank = 0;
        for (PolicySnapshot snapshot : snapshots) {
            rank += snapshot.taken() ? 1 : 0;
            if (spared.contains(snapshot)
                    || (!snapshot.taken() && !snapshot.resource().failed())) {
                continue;
            }
            Optional<Instant> end = spec.retention()
                    .ageLimit()
                    .map(limit -> pass.now.plus(limit).minus(age(snapshot, snapshots)));
            if (snapshot.resource().failed()
                    || rank > spec.retention().snapshotsKept()
                    || end.filter(time -> !pass.now.isBefore(time)).isPresent()) {
                pass.delete(snapshot.resource());
            } else {
                end.ifPresent(pass::lookAgainAt);
            }
        }
    }

    /**
     * The age of a snapshot, by the policy's uptime. A snapshot of version 0.1.0 has only a date. For such a one, the
     * present is taken to be no later than the volume's newest such date plus the uptime, so that a clock that jumps
     * ahead expires nothing.
     */
    private Duration age(PolicySnapshot snapshot, List<PolicySnapshot> newestFirst) {
        return snapshot.ageAt(clock).orElseGet(() -> {
            Instant lastDate = newestFirst.stream()
                    .filter(other -> other.uptimeMillis().isEmpty())
                    .findFirst()
                    .flatMap(PolicySnapshot::askedAt)
                    .orElseThrow();
            return Duration.between(
                    snapshot.askedAt().orElseThrow(),
                    Collections.min(List.of(pass.now, lastDate.plusMillis(clock.uptimeMillis()))));
        });
    }
}

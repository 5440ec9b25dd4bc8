package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/** A volume that a policy has chosen, and the policy's snapshots of it, newest first. */
record PolicyVolume(BlockVolume volume, List<PolicySnapshot> snapshots) {
    Optional<PolicySnapshot> newest() {
        return snapshots.stream().findFirst();
    }

    boolean pending() {
        return newest().filter(PolicySnapshot::pending).isPresent();
    }

    /** The snapshots that could be backed up, newest first. */
    List<PolicySnapshot> waiting() {
        return snapshots.stream()
                .takeWhile(snapshot -> !snapshot.ended())
                .filter(PolicySnapshot::taken)
                .toList();
    }

    boolean hasTask(String task) {
        return BackupMarks.tasks(volume).stream().anyMatch(text -> PolicySnapshot.isTask(text, task));
    }

    /** The newest of the snapshots that know of the last verification. */
    Optional<PolicySnapshot> lastVerified(Instant now) {
        // A date in the future comes from a wrong clock, and would hide every later verification.
        Function<PolicySnapshot, Optional<Instant>> date = snapshot ->
                snapshot.time(PolicySnapshot.VERIFIED_AT).filter(time -> time.isBefore(now.plus(WALL_CLOCK_SKEW_MAX)));
        return snapshots.stream()
                .filter(snapshot -> date.apply(snapshot).isPresent())
                .reduce(BinaryOperator.maxBy(
                        Comparator.comparing(snapshot -> date.apply(snapshot).orElseThrow())));
    }
}

package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.PolicyClock;
import io.stowage.crds.Schedule;
import io.stowage.crds.SnapshotGroup;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes a policy's snapshots when they are due. */
record PolicySchedule(BackupPass pass, BackupPolicy policy, Schedule schedule, PolicyClock clock) {
    /** A smaller jump back of the wall clock is ignored, and delays the next snapshot by that much. */
    private static final Duration JUMP_BACK_IGNORED_MAX = Duration.ofMinutes(1);

    /** A group or a freeze can fail for a passing reason. The pause before the next attempt doubles from this. */
    private static final Duration RETRY = Duration.ofSeconds(5);

    private static final int RETRIES_MAX = 8;

    /** An operator that dies while it makes a group leaves members that would wait for the others for ever. */
    private static final Duration INCOMPLETE_GROUP_MAX = Duration.ofMinutes(1);

    /** Returns, for each volume that is due, why it gets no snapshot now, or empty text. */
    Map<String, String> takeDue(List<PolicyVolume> chosen) {
        chosen.forEach(each -> each.newest().filter(PolicySnapshot::pending).ifPresent(this::deleteIfIncomplete));
        List<PolicyVolume> due = chosen.stream()
                .filter(each -> !each.pending() && (due(each.newest()) || retryDue(each)))
                .toList();
        Map<String, String> obstacles = new HashMap<>();
        try {
            for (List<PolicyVolume> group :
                    PolicyGroups.around(due, chosen, policy.getSpec().groupBy(), pass.claims)) {
                String obstacle = obstacle(group);
                group.forEach(each -> obstacles.put(each.volume().name(), obstacle));
                if (obstacle.isEmpty() && group.stream().noneMatch(PolicyVolume::pending)) {
                    take(group);
                }
            }
        } catch (StoreException e) {
            due.forEach(each -> obstacles.put(each.volume().name(), "its pod is not known: " + e.getMessage()));
            pass.lookAgainAt(pass.now.plus(RETRY));
        }
        return obstacles;
    }

    private static String obstacle(List<PolicyVolume> group) {
        if (group.size() > SnapshotGroup.MEMBERS_MAX) {
            return "its group has " + group.size() + " volumes, and the most is " + SnapshotGroup.MEMBERS_MAX;
        }
        return group.stream()
                .map(PolicyVolume::volume)
                .filter(volume -> !volume.usable())
                .findFirst()
                .map(volume -> "it waits for volume " + volume.name() + " of its group, which is "
                        + volume.status().phase())
                .orElse("");
    }

    private void take(List<PolicyVolume> members) {
        List<String> names =
                members.stream().map(each -> nameOf(each, nextSequence(each))).toList();
        SnapshotGroup group = names.size() > 1 ? new SnapshotGroup(names.getFirst(), names) : null;
        for (PolicyVolume each : members) {
            BlockSnapshot snapshot =
                    PolicySnapshot.of(policy, each.volume(), nextSequence(each), group, pass.now, clock.uptimeMillis());
            each.newest()
                    .filter(last -> last.resource().failed())
                    .ifPresent(last -> BackupMarks.set(
                            snapshot, PolicySnapshot.RETRIES, Long.toString(last.number(PolicySnapshot.RETRIES) + 1)));
            each.lastVerified(pass.now)
                    .ifPresent(last -> List.of(PolicySnapshot.VERIFIED_AT, PolicySnapshot.DAMAGE)
                            .forEach(key -> BackupMarks.set(snapshot, key, last.get(key))));
            pass.changes.add(new BackupChange.TakeSnapshot(snapshot));
        }
    }

    private long nextSequence(PolicyVolume each) {
        long sequence =
                each.newest().map(last -> last.number(PolicySnapshot.SEQUENCE)).orElse(0L) + 1;
        while (pass.snapshots.containsKey(nameOf(each, sequence))) {
            sequence++;
        }
        return sequence;
    }

    private String nameOf(PolicyVolume each, long sequence) {
        return PolicySnapshot.name(policy.name(), each.volume().volumeId(), sequence);
    }

    private void deleteIfIncomplete(PolicySnapshot snapshot) {
        SnapshotGroup group = snapshot.resource().getSpec().group();
        if (group != null
                && !pass.snapshots.keySet().containsAll(group.snapshots())
                && isOlderThan(INCOMPLETE_GROUP_MAX, snapshot)) {
            pass.delete(snapshot.resource());
        }
    }

    private boolean retryDue(PolicyVolume each) {
        return each.newest()
                .filter(last -> last.resource().failed()
                        && (!last.group().isEmpty() || last.resource().getSpec().freeze()))
                .filter(last -> last.number(PolicySnapshot.RETRIES) < RETRIES_MAX
                        && isOlderThan(RETRY.multipliedBy(1L << last.number(PolicySnapshot.RETRIES)), last))
                .isPresent();
    }

    /** If it is not, the pass comes again when it is. */
    private boolean isOlderThan(Duration age, PolicySnapshot snapshot) {
        Duration left = age.minus(snapshot.ageAt(clock).orElse(age));
        if (left.isPositive()) {
            pass.lookAgainAt(pass.now.plus(left));
        }
        return !left.isPositive();
    }

    private boolean due(Optional<PolicySnapshot> newest) {
        if (!policy.getSpec().request().isEmpty()
                && newest.filter(last -> last.get(PolicySnapshot.REQUEST)
                                .equals(policy.getSpec().request()))
                        .isEmpty()) {
            return true;
        }
        Optional<Instant> next = schedule.after(
                        newest.flatMap(PolicySnapshot::askedAt).orElse(Instant.EPOCH))
                .map(time ->
                        newest.map(last -> time.minus(clockJumpBackSince(last))).orElse(pass.now));
        next.filter(pass.now::isBefore).ifPresent(pass::lookAgainAt);
        return next.isPresent() && !pass.now.isBefore(next.get());
    }

    /** A lower bound on how far the wall clock has gone back since the snapshot was asked for. */
    private Duration clockJumpBackSince(PolicySnapshot snapshot) {
        Duration jumpBack = snapshot.ageAt(clock)
                .orElse(Duration.ZERO)
                .minus(Duration.between(snapshot.askedAt().orElseThrow(), pass.now));
        if (jumpBack.compareTo(JUMP_BACK_IGNORED_MAX) <= 0) {
            return Duration.ZERO;
        }
        // A snapshot of 0.1.0 has no uptime to measure the wait by, so the wait would never get shorter. Make the next
        // snapshot due now.
        return snapshot.uptimeMillis().isPresent()
                ? jumpBack
                : Duration.between(
                        pass.now,
                        schedule.after(snapshot.askedAt().orElseThrow()).orElseThrow());
    }
}

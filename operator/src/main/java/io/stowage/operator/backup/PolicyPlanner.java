package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.PolicyClock;
import io.stowage.crds.Schedule;
import io.stowage.crds.VolumeCopies;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Decides which snapshots a policy takes, copies and deletes. */
final class PolicyPlanner {
    /** A smaller jump back of the wall clock is ignored, and delays the next snapshot by that much. */
    private static final Duration JUMP_BACK_IGNORED_MAX = Duration.ofMinutes(1);

    private final BackupPass pass;
    private final BackupPolicy policy;
    private final BackupPolicySpec spec;
    private final Schedule schedule;
    private final PolicyClock clock;
    private String clockProblem;

    private PolicyPlanner(BackupPass pass, BackupPolicy policy, PolicyClock clock) {
        this.pass = pass;
        this.policy = policy;
        this.spec = policy.getSpec();
        this.schedule = Schedule.parse(spec.schedule());
        this.clock = clock;
        this.clockProblem = clock.jump();
    }

    static void plan(BackupPass pass, BackupPolicy policy, PolicyClocks clocks) {
        long generation = Objects.requireNonNullElse(policy.getMetadata().getGeneration(), 0L);
        List<PolicySnapshot> own = pass.snapshots.values().stream()
                .filter(snapshot ->
                        BackupMarks.policy(snapshot).equals(policy.name()) && !snapshot.isMarkedForDeletion())
                .map(PolicySnapshot::new)
                .filter(snapshot -> snapshot.askedAt().isPresent())
                .toList();
        long snapshotsUptimeMillis = own.stream()
                .flatMap(snapshot -> snapshot.uptimeMillis().stream())
                .reduce(0L, Math::max);
        PolicyClock clock = clocks.read(policy, snapshotsUptimeMillis, pass.now);
        BackupPolicyStatus status = whyInvalid(policy)
                .map(why -> new BackupPolicyStatus(generation, 0, "", why, List.of(), "", clock, 0))
                .orElseGet(() -> {
                    PolicyPlanner planner = new PolicyPlanner(pass, policy, clock);
                    return planner.summary(generation, planner.planVolumes(own));
                });
        PolicyClock stored = policy.status().clock();
        if (stored == null
                || !status.withClock(stored).equals(policy.status())
                || clock.uptimeMillis() - stored.uptimeMillis() >= PolicyClocks.STORE_INTERVAL.toMillis()) {
            pass.changes.add(new BackupChange.PolicyStatus(policy.with(policy.getSpec(), status)));
        }
    }

    private static Optional<String> whyInvalid(BackupPolicy policy) {
        try {
            policy.validate();
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of("the policy does nothing: " + e.getMessage());
        }
    }

    private List<VolumeCopies> planVolumes(List<PolicySnapshot> own) {
        Map<String, List<PolicySnapshot>> newestFirst = own.stream()
                .sorted(Comparator.comparingLong(snapshot -> -snapshot.number(PolicySnapshot.SEQUENCE)))
                .collect(Collectors.groupingBy(snapshot -> snapshot.get(PolicySnapshot.VOLUME_ID)));
        List<VolumeCopies> states = new ArrayList<>();
        for (BlockVolume volume : pass.volumes.values()) {
            if (spec.selector().matches(volume)
                    && !volume.holder()
                    && !volume.isMarkedForDeletion()
                    && !BackupMarks.restoring(volume)) {
                states.add(planVolume(
                        volume, Objects.requireNonNullElse(newestFirst.remove(volume.volumeId()), List.of())));
            }
        }
        // What is left are the snapshots of volumes that are deleted, or no longer selected.
        newestFirst.values().forEach(snapshots -> expire(snapshots, Optional.empty()));
        return states;
    }

    private VolumeCopies planVolume(BlockVolume volume, List<PolicySnapshot> snapshots) {
        Optional<PolicySnapshot> newest = snapshots.stream().findFirst();
        boolean due = newest.filter(PolicySnapshot::pending).isEmpty() && due(newest);
        if (due && volume.usable()) {
            long sequence =
                    newest.map(last -> last.number(PolicySnapshot.SEQUENCE)).orElse(0L) + 1;
            while (pass.snapshots.containsKey(PolicySnapshot.name(policy.name(), volume.volumeId(), sequence))) {
                sequence++;
            }
            pass.changes.add(new BackupChange.TakeSnapshot(
                    PolicySnapshot.of(policy, volume, sequence, pass.now, clock.uptimeMillis())));
        }
        Optional<PolicySnapshot> copying = spec.destination() == null ? Optional.empty() : toCopy(volume, snapshots);
        copying.ifPresent(snapshot -> pass.assign(volume, snapshot.task()));
        expire(snapshots, copying);
        if (clockProblem.isEmpty()) {
            clockProblem = wrongClock(snapshots);
        }

        String activity = copying.map(PolicySnapshot::activity)
                .orElse(due || newest.filter(PolicySnapshot::pending).isPresent() ? "taking a snapshot" : "");
        return describe(volume, snapshots, activity, problem(volume, snapshots, copying, !activity.isEmpty()));
    }

    private boolean due(Optional<PolicySnapshot> newest) {
        if (!spec.request().isEmpty()
                && newest.filter(last -> last.get(PolicySnapshot.REQUEST).equals(spec.request()))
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
        Duration jumpBack = ageByUptime(snapshot)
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

    private Optional<Duration> ageByUptime(PolicySnapshot snapshot) {
        return snapshot.uptimeMillis().map(millis -> Duration.ofMillis(clock.uptimeMillis() - millis));
    }

    /**
     * The age of a snapshot, by the policy's uptime. A snapshot of version 0.1.0 has only a date. For such a one, the
     * present is taken to be no later than the volume's newest such date plus the uptime, so that a clock that jumps
     * ahead expires nothing.
     */
    private Duration age(PolicySnapshot snapshot, List<PolicySnapshot> newestFirst) {
        return ageByUptime(snapshot).orElseGet(() -> {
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

    /** A snapshot gets its date from the gateway, which may run on another machine than this planner. */
    private String wrongClock(List<PolicySnapshot> newestFirst) {
        Optional<PolicySnapshot> taken =
                newestFirst.stream().filter(PolicySnapshot::taken).findFirst();
        if (taken.isPresent()) {
            BlockSnapshot resource = taken.get().resource();
            Instant date = Instant.parse(resource.status().takenAt());
            if (date.isAfter(pass.now.plus(WALL_CLOCK_SKEW_MAX))
                    || date.isBefore(taken.get().askedAt().orElseThrow().minus(WALL_CLOCK_SKEW_MAX))) {
                return "an operator's clock is or was wrong: snapshot " + resource.name() + " is dated " + date;
            }
        }
        return newestFirst.stream()
                .filter(PolicySnapshot::ended)
                .findFirst()
                .map(snapshot -> snapshot.get(PolicySnapshot.CLOCK_PROBLEM))
                .orElse("");
    }

    /**
     * The snapshot to back up. A running backup is finished first, or one that takes longer than the schedule's period
     * would never end. After it comes the newest snapshot, and those in between are skipped.
     */
    private static Optional<PolicySnapshot> toCopy(BlockVolume volume, List<PolicySnapshot> snapshots) {
        List<PolicySnapshot> waiting = snapshots.stream()
                .takeWhile(snapshot -> !snapshot.ended())
                .filter(PolicySnapshot::taken)
                .toList();
        List<String> tasks = BackupMarks.tasks(volume);
        return waiting.stream()
                .filter(snapshot -> tasks.contains(snapshot.task()))
                .findFirst()
                .or(() -> waiting.stream().findFirst());
    }

    /** Deletes expired snapshots. The last one that was backed up stays, since the next backup is compared with it. */
    private void expire(List<PolicySnapshot> snapshots, Optional<PolicySnapshot> copying) {
        Optional<PolicySnapshot> base = snapshots.stream()
                .filter(snapshot -> spec.destination() != null && snapshot.copied())
                .findFirst();
        int rank = 0;
        for (PolicySnapshot snapshot : snapshots) {
            if (!snapshot.taken()) {
                if (snapshot.resource().failed() && !snapshot.equals(snapshots.getFirst())) {
                    pass.delete(snapshot.resource());
                }
            } else if (++rank > 1 && !base.equals(Optional.of(snapshot)) && !copying.equals(Optional.of(snapshot))) {
                Optional<Instant> end = spec.retention()
                        .ageLimit()
                        .map(limit -> pass.now.plus(limit).minus(age(snapshot, snapshots)));
                if (rank > spec.retention().snapshotsKept()
                        || end.filter(time -> !pass.now.isBefore(time)).isPresent()) {
                    pass.delete(snapshot.resource());
                } else {
                    end.ifPresent(pass::lookAgainAt);
                }
            }
        }
    }

    private static String problem(
            BlockVolume volume, List<PolicySnapshot> snapshots, Optional<PolicySnapshot> copying, boolean busy) {
        if (busy && !volume.usable()) {
            return "the volume is " + volume.status().phase() + ": "
                    + volume.status().message();
        }
        if (!snapshots.isEmpty() && snapshots.getFirst().resource().failed()) {
            return "its snapshot failed: "
                    + snapshots.getFirst().resource().status().message();
        }
        return copying.or(() -> snapshots.stream().filter(PolicySnapshot::ended).findFirst())
                .map(snapshot -> snapshot.get(PolicySnapshot.PROBLEM))
                .orElse("");
    }

    private VolumeCopies describe(BlockVolume volume, List<PolicySnapshot> snapshots, String activity, String problem) {
        Optional<PolicySnapshot> taken =
                snapshots.stream().filter(PolicySnapshot::taken).findFirst();
        Optional<PolicySnapshot> copied =
                snapshots.stream().filter(PolicySnapshot::copied).findFirst();
        return new VolumeCopies(
                volume.name(),
                taken.map(snapshot -> snapshot.resource().status().takenAt()).orElse(""),
                copied.map(snapshot -> snapshot.get(PolicySnapshot.BACKUP)).orElse(""),
                copied.map(snapshot -> snapshot.resource().status().takenAt()).orElse(""),
                copied.map(snapshot -> snapshot.get(PolicySnapshot.ENDED_AT)).orElse(""),
                copied.map(snapshot -> snapshot.number(PolicySnapshot.BYTES)).orElse(0L),
                (spec.destination() == null ? taken : copied)
                        .map(snapshot -> snapshot.get(PolicySnapshot.REQUEST))
                        .orElse(""),
                activity,
                problem);
    }

    private BackupPolicyStatus summary(long generation, List<VolumeCopies> states) {
        List<VolumeCopies> listed = states.stream()
                .sorted(Comparator.comparing(
                                (VolumeCopies state) -> state.problem().isEmpty())
                        .thenComparing(state -> state.activity().isEmpty()))
                .limit(BackupPolicyStatus.VOLUMES_MAX)
                .sorted(Comparator.comparing(VolumeCopies::name))
                .toList();
        String message = states.stream()
                .filter(state -> !state.problem().isEmpty())
                .findFirst()
                .map(state -> state.name() + ": " + state.problem())
                .orElse(states.isEmpty() ? "its selector matches no volume" : clockProblem);
        String lastCopyAt = states.stream()
                .map(VolumeCopies::lastCopyAt)
                .min(Comparator.naturalOrder())
                .orElse("");
        return new BackupPolicyStatus(generation, states.size(), lastCopyAt, message, listed, clockProblem, clock, 0);
    }
}

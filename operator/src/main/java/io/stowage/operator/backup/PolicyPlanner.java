package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.PolicyClock;
import io.stowage.crds.Schedule;
import io.stowage.crds.VolumeCopies;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides what a policy does for each of its volumes, and sums that up in the policy's status. */
final class PolicyPlanner {

    private final BackupPass pass;
    private final BackupPolicy policy;
    private final BackupPolicySpec spec;
    private final SnapshotExpiry expiry;
    private final PolicyClock clock;
    private final Schedule verifyTimes;
    private String clockProblem;
    private int leftSnapshots;

    private PolicyPlanner(BackupPass pass, BackupPolicy policy, PolicyClock clock) {
        this.pass = pass;
        this.policy = policy;
        this.spec = policy.getSpec();
        this.expiry = new SnapshotExpiry(pass, spec, clock);
        this.verifyTimes = spec.verifyTimes();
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
        List<PolicyVolume> chosen = new ArrayList<>();
        for (BlockVolume volume : pass.volumes.values()) {
            if (spec.selector().matches(volume)
                    && !volume.holder()
                    && !volume.isMarkedForDeletion()
                    && !BackupMarks.restoring(volume)) {
                chosen.add(new PolicyVolume(
                        volume, Objects.requireNonNullElse(newestFirst.remove(volume.volumeId()), List.of())));
            }
        }
        newestFirst.forEach(this::planUnchosen);
        Map<String, String> due = new PolicySchedule(pass, policy, spec.snapshotTimes(), clock).takeDue(chosen);
        PolicyGroups groups = new PolicyGroups(chosen);
        return chosen.stream()
                .map(each -> planVolume(
                        each, Optional.ofNullable(due.get(each.volume().name())), groups))
                .toList();
    }

    /** Only a holder proves that a volume is deleted. One that is missing may have been lost with etcd. */
    private void planUnchosen(String volumeId, List<PolicySnapshot> snapshots) {
        BlockVolume holder = pass.volumes.get(Names.holderOf(volumeId));
        if (holder == null) {
            expiry.expire(snapshots, List.of());
        } else {
            expiry.expireOfDeleted(holder, snapshots);
            leftSnapshots += spec.retention().ageLimit().isEmpty() ? snapshots.size() : 0;
        }
    }

    /** {@code due} is present if a snapshot is due, with what keeps it from being taken. */
    private VolumeCopies planVolume(PolicyVolume each, Optional<String> due, PolicyGroups groups) {
        Optional<PolicySnapshot> copying = spec.destination() == null ? Optional.empty() : groups.toCopy(each);
        copying.ifPresent(
                snapshot -> pass.assign(each.volume(), snapshot.task(Objects.requireNonNull(spec.destination()))));
        Optional<PolicySnapshot> verified = each.lastVerified(pass.now);
        Optional<PolicySnapshot> verifying = toVerify(each, verified);
        verifying.ifPresent(snapshot -> pass.assign(each.volume(), snapshot.task(PolicySnapshot.VERIFY_LANE)));
        expiry.expire(
                each.snapshots(),
                Stream.of(copying, verified, verifying)
                        .flatMap(Optional::stream)
                        .toList());
        if (clockProblem.isEmpty()) {
            clockProblem = wrongClock(each.snapshots());
        }
        String activity = copying.map(PolicySnapshot::activity)
                .orElse(due.isPresent() || each.pending() ? "taking a snapshot" : "");
        String problem = Stream.of(
                        problem(each.volume(), each.snapshots(), copying, !activity.isEmpty()),
                        due.orElse(""),
                        verified.map(snapshot -> snapshot.get(PolicySnapshot.DAMAGE))
                                .orElse(""),
                        verifying
                                .map(snapshot -> snapshot.get(PolicySnapshot.VERIFY_PROBLEM))
                                .orElse(""))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
        return describe(
                each,
                verified,
                activity.isEmpty() && verifying.isPresent() ? "verifying its backups" : activity,
                problem);
    }

    /** The snapshot on which a verification that is due notes its result. */
    private Optional<PolicySnapshot> toVerify(PolicyVolume each, Optional<PolicySnapshot> verified) {
        Optional<Instant> next =
                verifyTimes.after(verified.flatMap(snapshot -> snapshot.time(PolicySnapshot.VERIFIED_AT))
                        .orElse(Instant.EPOCH));
        next.filter(pass.now::isBefore).ifPresent(pass::lookAgainAt);
        if (next.isEmpty() || pass.now.isBefore(next.get())) {
            return Optional.empty();
        }
        return each.snapshots().stream()
                .filter(snapshot -> each.hasTask(snapshot.task(PolicySnapshot.VERIFY_LANE)))
                .findFirst()
                .or(() ->
                        each.snapshots().stream().filter(PolicySnapshot::copied).findFirst());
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

    private VolumeCopies describe(
            PolicyVolume each, Optional<PolicySnapshot> verified, String activity, String problem) {
        List<PolicySnapshot> snapshots = each.snapshots();
        Optional<PolicySnapshot> taken =
                snapshots.stream().filter(PolicySnapshot::taken).findFirst();
        Optional<PolicySnapshot> copied =
                snapshots.stream().filter(PolicySnapshot::copied).findFirst();
        return new VolumeCopies(
                each.volume().name(),
                taken.map(snapshot -> snapshot.resource().status().takenAt()).orElse(""),
                copied.map(snapshot -> snapshot.get(PolicySnapshot.BACKUP)).orElse(""),
                copied.map(snapshot -> snapshot.resource().status().takenAt()).orElse(""),
                copied.map(snapshot -> snapshot.get(PolicySnapshot.ENDED_AT)).orElse(""),
                copied.map(snapshot -> snapshot.number(PolicySnapshot.BYTES)).orElse(0L),
                (spec.destination() == null ? taken : copied)
                        .map(snapshot -> snapshot.get(PolicySnapshot.REQUEST))
                        .orElse(""),
                activity,
                problem,
                verified.map(snapshot -> snapshot.get(PolicySnapshot.VERIFIED_AT))
                        .orElse(""),
                verified.filter(snapshot -> !snapshot.get(PolicySnapshot.DAMAGE).isEmpty())
                        .isPresent());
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
        return new BackupPolicyStatus(
                generation, states.size(), lastCopyAt, message, listed, clockProblem, clock, leftSnapshots);
    }
}

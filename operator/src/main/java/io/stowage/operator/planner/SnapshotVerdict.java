package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.Snapshot;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.protocol.Features;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether a snapshot that has no {@code takenAt} yet is what its resource asks for: frozen, or one with its group. */
sealed interface SnapshotVerdict {
    /** How long a group waits for a member, or a member's volume, that does not exist. */
    Duration MISSING_MEMBER_WAIT = Duration.ofSeconds(60);

    /** It is Ready as soon as its entry is taken. */
    record Accepted() implements SnapshotVerdict {}

    /** The reason is empty if there is nothing to say but that it is being taken. */
    record Waiting(String reason) implements SnapshotVerdict {}

    record Failed(String reason) implements SnapshotVerdict {}

    /** {@code overdue} says that a member has been missing for {@link #MISSING_MEMBER_WAIT}. */
    static SnapshotVerdict of(BlockSnapshot snapshot, @Nullable Snapshot entry, ClusterView cluster, boolean overdue) {
        GroupView group = GroupView.of(snapshot, cluster).orElse(null);
        if (group == null) {
            return Optional.ofNullable(entry)
                    .filter(Snapshot::taken)
                    .flatMap(taken -> GroupView.unmetTerms(snapshot, taken))
                    .<SnapshotVerdict>map(Failed::new)
                    .orElseGet(Accepted::new);
        }
        String failed = "group " + group.group().name() + " failed: ";
        BlockSnapshot decider = group.decider().orElse(null);
        if (decider != null && !decider.status().takenAt().isEmpty()) {
            return entry == null ? new Failed("its volume no longer has it") : new Accepted();
        }
        if (decider != null && decider.failed() && decider.status().message().startsWith(failed)) {
            return new Failed(decider.status().message());
        }
        boolean decides = group.isDecidedBy(snapshot.name());
        if (decides || decider == null || !decider.undecided()) {
            Optional<String> failure =
                    group.failure().or(() -> group.absent().filter(_ -> overdue).map(what -> what + " does not exist"));
            if (failure.isPresent()) {
                return new Failed(failed + failure.get());
            }
        }
        if (decides && group.consistent()) {
            return new Accepted();
        }
        return new Waiting(
                group.started()
                        ? ""
                        : GroupRules.obstacle(group, cluster)
                                .map(what -> "its group waits for " + what)
                                .orElse(""));
    }

    /** Why a snapshot that is not bound yet cannot be a member of its group. */
    static Optional<String> whyNotMember(BlockSnapshot snapshot, GroupView group) {
        try {
            group.group().checkFor(snapshot.name());
        } catch (IllegalArgumentException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
        // All members are bound before any is taken, so this one has taken the name of a deleted member.
        return group.own()
                .filter(member -> !member.status().takenAt().isEmpty())
                .findFirst()
                .map(_ -> "group " + group.group().name() + " was taken before this snapshot was made");
    }

    /** Names the agent or gateway that would ignore a group or a freeze, if the volume's status shows one. */
    static Optional<String> missingFeature(BlockVolume volume, ClusterView cluster) {
        List<String> needed = List.of(Features.SNAPSHOT_GROUPS);
        TargetStatus target = volume.status().target();
        if (volume.status().attachment().isPresent()) {
            return target == null || target.state() != TargetStatus.State.SERVING
                    ? Optional.empty()
                    : Features.refusal(
                            "a group or a freeze",
                            needed,
                            "the agent or the gateway of "
                                    + volume.status().attachment().get().node(),
                            target.features());
        }
        return volume.status().members().stream()
                .filter(Member::inSync)
                .flatMap(member -> cluster.poolWithId(member.poolId()).stream())
                .filter(StoragePool::ready)
                .flatMap(pool -> FeatureChecks.whyNotOn(pool, needed).stream())
                .findFirst();
    }
}

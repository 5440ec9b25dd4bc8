package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotTerms;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.planner.view.Topic;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides when a member of a group enters its volume's record, and when its hold is released. Writes wait from the one
 * to the other, so a group starts only when all its volumes can follow at once. See {@link GroupView}.
 */
final class GroupRules {
    private static final int HOLD_SECONDS = 5;
    /** A freeze first writes out the filesystem's cache, and the other members wait for that. */
    private static final int HOLD_SECONDS_WITH_FREEZE = 30;

    private GroupRules() {}

    /** The terms on which this volume's member may enter its record now. Empty if it must wait. */
    static Optional<SnapshotTerms> admit(VolumeDraft draft, BlockSnapshot resource, GroupView group) {
        wakeOnMembers(draft, group);
        if (group.absent().isPresent() || group.failure().isPresent() || !(group.started() || mayStart(draft, group))) {
            return Optional.empty();
        }
        boolean anyFreeze = group.own().anyMatch(member -> member.getSpec().freeze());
        return Optional.of(new SnapshotTerms(
                anyFreeze ? HOLD_SECONDS_WITH_FREEZE : HOLD_SECONDS,
                resource.getSpec().freeze(),
                0,
                ""));
    }

    /** The first volume by name starts the group, and the others follow. */
    private static boolean mayStart(VolumeDraft draft, GroupView group) {
        boolean first = group.members().stream()
                .map(GroupView.Member::volume)
                .allMatch(volume ->
                        volume != null && volume.name().compareTo(draft.volume().name()) >= 0);
        if (!first) {
            return false;
        }
        rivals(group, draft.cluster()).forEach(rival -> wakeOnMembers(draft, rival));
        return !draft.awaitsSnapshot() && obstacle(group, draft.cluster()).isEmpty();
    }

    /** What a group that has not started waits for. */
    static Optional<String> obstacle(GroupView group, ClusterView cluster) {
        return group.absent()
                .map(what -> what + ", which does not exist")
                .or(() -> group.members().stream()
                        .flatMap(member -> obstacle(member).stream())
                        .findFirst())
                .or(() -> rivals(group, cluster)
                        .findFirst()
                        .map(rival -> "group " + rival.group().name()));
    }

    private static Optional<String> obstacle(GroupView.Member member) {
        BlockVolume volume = member.volume();
        VolumeRecord record = volume == null ? null : volume.status().record();
        if (volume == null || record == null) {
            String message = member.resource().status().message();
            return Optional.of(
                    message.isEmpty()
                            ? "its other snapshots"
                            : "snapshot " + member.resource().name() + ": " + message);
        }
        String title = "volume " + volume.name();
        if (!volume.usable()) {
            return Optional.of(title + ", which is " + volume.status().phase());
        }
        if (record.revert() != null) {
            return Optional.of(title + ", which is being reverted");
        }
        if (record.snapshots().size() >= VolumeRecord.SNAPSHOTS_MAX
                || record.snapshots().stream().anyMatch(entry -> !entry.taken() && !entry.deleting())) {
            return Optional.of("another snapshot of " + title);
        }
        if (record.attachment() == null) {
            return Optional.empty();
        }
        TargetStatus target = volume.status().target();
        if (target != null && !target.message().isEmpty()) {
            return Optional.of(title + ": " + target.message());
        }
        return target == null || target.state() != TargetStatus.State.SERVING || target.reconcilePercent() != null
                ? Optional.of(title + ", which is opening")
                : Optional.empty();
    }

    /**
     * The other groups that have started, and are unfinished on one of this group's volumes. A write that is still on its
     * way counts, or two groups could start at once and each hold a volume that the other waits for.
     */
    private static Stream<GroupView> rivals(GroupView group, ClusterView cluster) {
        return group.own()
                .flatMap(member -> cluster.snapshots().boundTo(member.status().volumeId()).values().stream())
                .filter(other -> other.undecided()
                        && !group.group().equals(other.getSpec().group()))
                .flatMap(other -> GroupView.of(other, cluster).stream())
                .filter(rival -> rival.own()
                        .anyMatch(member -> cluster.total(
                                        Topic.Type.RECORDED.of(member.status().snapshotId()))
                                > 0));
    }

    /** Adds the release to an entry that is not taken yet, once every member has reported a hold. */
    static Snapshot release(VolumeDraft draft, Snapshot entry, GroupView group) {
        wakeOnMembers(draft, group);
        SnapshotTerms terms = entry.terms();
        Optional<String> round = group.round();
        if (terms == null || round.isEmpty()) {
            return entry;
        }
        return group.members().stream()
                .filter(member -> member.resource().status().snapshotId().equals(entry.id()))
                .findFirst()
                .map(own -> entry.withTerms(terms.released(own.holdSerial(), round.get())))
                .orElse(entry);
    }

    private static void wakeOnMembers(VolumeDraft draft, GroupView group) {
        group.group().snapshots().forEach(name -> draft.wakeOn(Topic.Type.SNAPSHOT.of(name)));
        group.own()
                .map(member -> member.status().volumeId())
                .filter(id -> !id.isEmpty())
                .forEach(id -> draft.wakeOn(Topic.Type.VOLUME.of(id)));
    }
}

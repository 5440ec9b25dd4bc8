package io.stowage.operator.gateway;

import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotSize;
import io.stowage.crds.SnapshotSpace;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.SnapshotSizes;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes the sizes of a volume's snapshots from one replica's reports. Pure.
 *
 * <p>Replicas count at different times, and may report to different gateways, which would overwrite each other's
 * figures without end. So the status names a replica, and no other is heard while that one is in sync and has figures.
 */
final class SnapshotSpaceObserver {
    private SnapshotSpaceObserver() {}

    /** {@code reportOf} gives the report of a member that is present, if its agent is on this gateway. */
    static BlockVolumeStatus observe(BlockVolumeStatus status, Function<Member, Optional<ReplicaReport>> reportOf) {
        // Parity changes with every block of its row, so a shard with data is the better measure.
        int dataShards = status.parityScheme().map(ParityScheme::dataShards).orElse(0);
        return status.withSnapshotSpace(observe(status, status.snapshotSpace(), Member::mirrors, reportOf))
                .withShardSnapshotSpace(observe(
                        status,
                        status.shardSnapshotSpace(),
                        member -> !member.mirrors() && member.shard() <= dataShards,
                        reportOf));
    }

    private static @Nullable SnapshotSpace observe(
            BlockVolumeStatus status,
            @Nullable SnapshotSpace before,
            Predicate<Member> counts,
            Function<Member, Optional<ReplicaReport>> reportOf) {
        if (status.snapshots().stream().noneMatch(Snapshot::taken)) {
            return null;
        }

        String countedOn = before == null ? "" : before.countedOn();
        List<Member> inSync = status.members().stream()
                .filter(counts)
                .filter(member -> member.inSync() && status.replicaOf(member).state() == ReplicaStatus.State.IN_SYNC)
                .toList();
        List<Member> heard = inSync.stream()
                .filter(member -> member.replicaId().equals(countedOn))
                .findFirst()
                .map(List::of)
                .orElse(inSync);
        List<ReplicaReport> reports =
                heard.stream().map(reportOf).flatMap(Optional::stream).toList();
        for (ReplicaReport report : reports) {
            if (report.getSnapshotSizes().hasHeldBytes()) {
                return counted(report, before);
            }
        }
        if (before == null || reports.isEmpty()) {
            return before;
        }
        // An agent that has just started will soon have figures. One of 0.1.0 never will, so ours would go stale.
        return reports.stream().anyMatch(ReplicaReport::hasSnapshotSizes)
                ? new SnapshotSpace(before.heldBytes(), "", before.snapshots())
                : null;
    }

    /** An own size that this replica has not counted yet keeps its last value. */
    private static SnapshotSpace counted(ReplicaReport report, @Nullable SnapshotSpace before) {
        SnapshotSizes sizes = report.getSnapshotSizes();
        return new SnapshotSpace(
                sizes.getHeldBytes(),
                report.getReplicaId(),
                sizes.getSerialsList().stream()
                        .map(serial -> new SnapshotSize(
                                serial,
                                Optional.ofNullable(sizes.getOwnBytesMap().get(serial))
                                        .or(() -> Optional.ofNullable(before).flatMap(last -> last.ownBytes(serial)))
                                        .orElse(null)))
                        .toList());
    }
}

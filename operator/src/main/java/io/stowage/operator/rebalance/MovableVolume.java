package io.stowage.operator.rebalance;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.MoveRequest;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.placement.MovePlacement;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.wire.FeatureChecks;
import java.util.ArrayList;
import java.util.List;

/** A volume's replicas, or its shards, that may move, with the places that they would have after the moves that are planned so far. */
final class MovableVolume {
    private final ClusterView cluster;
    private final BlockVolume volume;
    private final List<Member> members;
    private final long bytes;
    private final long usedBytesMax;
    private boolean movedByEstimate;

    MovableVolume(ClusterView cluster, BlockVolume volume, List<Member> set) {
        this.cluster = cluster;
        this.volume = volume;
        members = new ArrayList<>(set);
        bytes = MovePlacement.bytes(volume.status(), set.getFirst());
        usedBytesMax = members.stream()
                .flatMap(member -> cluster.poolWithId(member.poolId()).stream())
                .mapToLong(pool -> pool.status().usedBytes())
                .reduce(bytes, Math::min);
        MoveRequest last = volume.getSpec().move();
        movedByEstimate = last != null && last.reason() == MoveRequest.Reason.FULL_POOL;
    }

    /** Whether the volume has exactly its replicas, nothing is being done to them, and a target could copy one. */
    static boolean isAtRest(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        return status.phase() == BlockVolumeStatus.Phase.HEALTHY
                && status.members().size() == volume.getSpec().membersWanted()
                && status.observedGeneration() == volume.getMetadata().getGeneration()
                && !volume.isMarkedForDeletion()
                && !volume.moving()
                && status.condition(BlockVolumeStatus.PLACED)
                        .filter(placed -> placed.getStatus().equals("True"))
                        .isPresent()
                && status.attachment()
                        .map(Attachment::node)
                        .map(volume::servingOn)
                        .orElse(true)
                && FeatureChecks.whyNotHere(status, "this process").isEmpty();
    }

    String name() {
        return volume.name();
    }

    long bytes() {
        return bytes;
    }

    /** Nobody knows what a thin replica holds, but it is no more than any pool holds that has a copy of it. */
    long usedBytesMax() {
        return usedBytesMax;
    }

    boolean movedByEstimate() {
        return movedByEstimate;
    }

    boolean isUsedOn(String node) {
        List<String> attached = volume.getSpec().attachedNodes();
        return attached.isEmpty() ? volume.getSpec().preferredNode().equals(node) : attached.contains(node);
    }

    boolean mayMove(StoragePool from, StoragePool to) {
        return new MovePlacement(cluster, volume, members, memberIn(from))
                .whyNot(to)
                .isEmpty();
    }

    PlannedMove move(StoragePool from, StoragePool to, MoveRequest.Reason reason) {
        Member member = memberIn(from);
        members.set(
                members.indexOf(member),
                member.withPoolId(to.status().poolId()).withNode(to.getSpec().node()));
        movedByEstimate = reason == MoveRequest.Reason.FULL_POOL;
        return new PlannedMove(name(), member.replicaId(), from.name(), to.name(), bytes, reason);
    }

    private Member memberIn(StoragePool pool) {
        for (Member member : members) {
            if (member.poolId().equals(pool.status().poolId())) {
                return member;
            }
        }
        throw new IllegalStateException(name() + " has no replica in pool " + pool.name());
    }
}

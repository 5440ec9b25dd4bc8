package io.stowage.simulator.oracle;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks each status in which the planner tells an in-sync replica to retire. */
final class RetirementCheck {
    private final World world;
    private final Map<String, BlockVolumeStatus> lastSeen = new HashMap<>();

    RetirementCheck(World world) {
        this.world = world;
    }

    void follow(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        BlockVolumeStatus before = lastSeen.put(volume.name(), status);
        List<Member> inSync = inSyncOf(status);
        // The planner never changes who is in sync. A restore of etcd does, and may bring back an order that was right
        // when it was given.
        if (before == null || !inSyncOf(before).equals(inSync)) {
            return;
        }
        MoveStatus move = status.move();
        if (move != null && move.phase() == MoveStatus.Phase.DONE && !move.equals(before.move())) {
            world.cover(Coverage.MOVED);
        }
        for (Member member : inSync) {
            ReplicaStatus replica = status.replicaOf(member);
            if (replica.fate() == Fate.RETIRE && before.replicaOf(member).fate() != Fate.RETIRE) {
                checkOthers(volume, inSync, replica);
            }
        }
    }

    private static List<Member> inSyncOf(BlockVolumeStatus status) {
        return status.members().stream().filter(Member::inSync).toList();
    }

    private void checkOthers(BlockVolume volume, List<Member> inSync, ReplicaStatus retiring) {
        int shard = volume.status().shardOf(retiring);
        List<String> nodes = inSync.stream()
                .filter(member -> member.shard() == shard)
                .filter(member -> volume.status().replicaOf(member).fate() == Fate.STAY)
                .map(Member::node)
                .distinct()
                .toList();
        if (nodes.contains(retiring.node())) {
            world.cover(Coverage.MOVED_WITHIN_A_NODE);
        }
        if (retiring.temporary()) {
            world.cover(Coverage.CLONE_COPIED_AWAY);
        }
        boolean answersThisSpec =
                volume.status().observedGeneration() == volume.getMetadata().getGeneration();
        if (answersThisSpec && nodes.size() < (shard == 0 ? volume.getSpec().replicas() : 1)) {
            throw Invariant.MOVES_KEEP_REDUNDANCY.violated(
                    "%s retires the replica in %s, and keeps only %s", volume.name(), retiring.pool(), nodes);
        }
    }
}

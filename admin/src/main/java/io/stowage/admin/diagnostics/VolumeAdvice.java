package io.stowage.admin.diagnostics;

import static io.stowage.admin.PoolAdvice.OR;

import io.stowage.admin.Cluster;
import io.stowage.admin.Labels;
import io.stowage.admin.PoolAdvice;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.RebuildProgress;
import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.Obstacle;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.recovery.Salvage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The next step for one volume. It goes by obstacles and states, never by the words of a message. */
final class VolumeAdvice {

    private static final String CHECK_PATHS =
            "run 'stowage doctor', which checks the agents and the paths between them";

    private final boolean local;
    private final PoolAdvice poolAdvice;
    private final Map<String, StoragePool> poolsByName;
    private final BlockVolume volume;
    private final BlockVolumeStatus status;
    private final String addPool;

    VolumeAdvice(Cluster cluster, Map<String, StoragePool> poolsByName, BlockVolume volume) {
        this.local = cluster instanceof ProcessCluster;
        this.poolAdvice = new PoolAdvice(cluster);
        this.poolsByName = poolsByName;
        this.volume = volume;
        this.status = volume.status();
        boolean lacksShard = volume.getSpec()
                .parityScheme()
                .filter(scheme -> status.parity() == null || status.inSyncReplicas() >= scheme.replicas())
                .isPresent();
        addPool = "add a pool on a node that has no " + (lacksShard ? "shard" : "replica") + " of it";
    }

    String forDeletion() {
        return status.obstacles().stream()
                .filter(obstacle -> obstacle.cause() == Cause.REPLICA_NOT_FREED)
                .findFirst()
                .map(this::toRemove)
                .orElseGet(() -> volume.getSpec().attachedNodes().isEmpty() ? "wait: it is being freed" : toDetach());
    }

    String forFaulted() {
        VolumeRecord record = status.record();
        if (record != null && !record.halted().isEmpty()) {
            return toRemove(Obstacle.of(Cause.NEEDS_RECOVERY));
        }
        List<String> ways = new ArrayList<>();
        members(true)
                .flatMap(replica -> toGetBack(replica).stream())
                .findFirst()
                .ifPresent(ways::add);
        salvageable()
                .findFirst()
                .ifPresent(stale -> ways.add(
                        "only if no in-sync " + (status.shardOf(stale) == 0 ? "replica" : "shard") + " can return, "
                                + (volume.getSpec().attachedNodes().isEmpty() ? "" : toDetach() + " and ")
                                + run("volume salvage " + volume.name() + " --from "
                                        + (status.shardOf(stale) == 0 ? stale.pool() : status.roleOf(stale)))
                                + (status.shardOf(stale) == 0
                                        ? ", which loses recent writes"
                                        : ", after which the rows that it missed read as garbage")));
        if (ways.isEmpty()) {
            members(false)
                    .flatMap(replica -> toGetBack(replica).stream())
                    .findFirst()
                    .ifPresent(way -> ways.add(way + ", so that its stale replica can be salvaged"));
        }
        return ways.isEmpty() ? "no copy is left: delete it, and restore it from a backup" : String.join(OR, ways);
    }

    private Stream<ReplicaStatus> salvageable() {
        return Salvage.candidates(
                        status,
                        status.members().stream()
                                .filter(member -> isWithinReach(status.replicaOf(member)))
                                .toList())
                .stream()
                // A shard that was never whole would spoil all that it lacks.
                .filter(member -> member.mirrors() || !member.blank())
                .map(status::replicaOf);
    }

    String forStalledFold() {
        return toMakeRoom()
                .orElseGet(() -> run("volume scrub " + volume.name()) + ", and restore the files that cannot be read");
    }

    String forFailedAttachment() {
        TargetStatus target = status.target();
        if (target != null && !target.features().containsAll(status.neededFeatures())) {
            return toRemove(Obstacle.of(Cause.MISSING_FEATURE));
        }
        return local ? "detach it, and attach it again" : "delete the pod that uses it";
    }

    /** For a node of a shared volume whose I/O fails. */
    String forFailedSharer(String node) {
        return local
                ? run("volume attach " + volume.name() + " --node " + node + " --force")
                : "delete the pods on " + node + " that use it";
    }

    /** For a node of a shared volume that the target does not hear from. */
    String forUnconnectedSharer(String node) {
        return poolsByName.values().stream()
                        .anyMatch(pool -> pool.getSpec().node().equals(node)
                                && pool.status().connected())
                ? CHECK_PATHS
                : poolAdvice.toBringBack(node) + OR + run("volume detach " + volume.name() + " --node " + node);
    }

    String forNfsServer() {
        NfsStatus nfs = status.nfs();
        if (nfs == null) {
            return "see that the chart's value nfs.enabled is true, and that the operator runs";
        }
        return nfs.pod().isEmpty()
                ? "see the operator's log"
                : "wait a minute, then see 'kubectl describe pod -n "
                        + nfs.pod().replace('/', ' ') + "'";
    }

    String forPaused() {
        return status.attachment()
                .map(Attachment::node)
                .filter(this::isAgentAway)
                .map(this::toResumeTarget)
                .or(this::toMakeRoom)
                .or(() -> obstacle().map(this::toRemove))
                .orElse(CHECK_PATHS);
    }

    String forRefusedExpansion() {
        return "enlarge the pools that it names" + OR
                + run("volume expand " + volume.name() + " --size " + Sizes.format(status.sizeBytes()))
                + " to take the request back";
    }

    /** For a volume that lacks a replica, or cannot move one. */
    String forReplicas() {
        return obstacle()
                .map(this::toRemove)
                .orElseGet(() -> (isRebuilding() ? "wait: it is being rebuilt, as " : "wait, and see what ")
                        + "'stowage volume get " + volume.name() + "' shows");
    }

    /** Leaves out the ways to do without a further copy, which would not let a node's drain go on. */
    String forAnotherCopy() {
        return obstacle()
                        .filter(obstacle -> obstacle.cause() == Cause.NO_OTHER_POOL)
                        .isPresent()
                ? addPool
                : forReplicas();
    }

    /** An absent replica doesn't matter while its replacement is being rebuilt. */
    private Optional<Obstacle> obstacle() {
        // An operator of 0.1.0 lists no obstacles.
        Stream<Obstacle> offline = status.replicas().stream()
                .filter(replica -> replica.fate() != ReplicaStatus.Fate.GONE)
                .flatMap(replica -> pool(replica.pool()).stream())
                .filter(pool -> !pool.ready())
                .map(pool -> Obstacle.at(Cause.REPLICA_OFFLINE, pool));
        return Stream.concat(status.obstacles().stream(), offline)
                .filter(obstacle -> obstacle.cause() != Cause.REPLICA_NOT_FREED)
                .filter(obstacle -> obstacle.cause() != Cause.REPLICA_OFFLINE || !isRebuilding())
                .findFirst();
    }

    private String toRemove(Obstacle obstacle) {
        String details = "see 'stowage volume get " + volume.name() + "'";
        Function<Function<StoragePool, String>, String> ofPool =
                advice -> pool(obstacle.pool()).map(advice).orElse(details);
        return switch (obstacle.cause()) {
            case NEEDS_RECOVERY -> run("recover");
            case NO_GOOD_REPLICA -> forFaulted();
            case TARGET_DOWN ->
                volume.attachmentFailure().isPresent() ? forFailedAttachment() : toResumeTarget(obstacle.node());
            case REPLICA_OFFLINE, REPLICA_NOT_FREED, POOL_NOT_READY ->
                pool(obstacle.pool())
                        .map(poolAdvice::toReopen)
                        .orElseGet(() -> poolAdvice.toBringBack(obstacle.node()));
            case REPLICA_FAILING ->
                "run 'stowage doctor', and mend what it finds on " + obstacle.node() + " or on the way there";
            case NO_OTHER_POOL, POOL_GIVEN_UP -> toDoWithoutPool();
            case NO_UNRESERVED_SPACE ->
                ofPool.apply(pool -> poolAdvice.toEnlarge(pool) + OR + "delete volumes or snapshots in pool "
                        + pool.name() + OR + addPool);
            case POOL_FULL -> ofPool.apply(poolAdvice::toMakeRoom);
            case HOST_FULL -> ofPool.apply(poolAdvice::toMakeRoomOnHost);
            case POOL_CORDONED -> run("pool cordon " + obstacle.pool() + " --cancel") + OR + addPool;
            case POOL_DRAINING ->
                // The operator also drains pools, on nodes that are being taken away.
                ofPool.apply(pool ->
                        addPool + (pool.getSpec().drain() ? OR + run("pool drain " + pool.name() + " --cancel") : ""));
            case NODE_CORDONED -> "run 'kubectl uncordon " + obstacle.node() + "'" + OR + addPool;
            case NODE_NOT_READY -> "make the node " + obstacle.node() + " Ready again" + OR + addPool;
            case SELECTOR_MISMATCH ->
                run("pool label " + obstacle.pool() + " "
                                + Labels.format(volume.getSpec().poolSelector())) + OR
                        + run("volume set " + volume.name() + " --pool-selector=") + " to allow every pool";
            case MISSING_FEATURE -> "finish the upgrade of the agents and the operator";
            case SOURCE_MISSING -> run("volume delete " + volume.name()) + ", and make it again from another source";
            case PARITY_MISMATCH ->
                run("volume delete " + volume.name()) + ", and make it again with its source's parity";
            case SOURCE_UNREADABLE -> "mend its source first, and it goes on by itself";
            case SMALLER_THAN_SOURCE ->
                run("volume delete " + volume.name()) + ", and make it again at least as large as its source";
            // The other causes end a move, which leaves the volume as it was.
            default -> details;
        };
    }

    private String toDoWithoutPool() {
        List<String> ways = new ArrayList<>(List.of(addPool));
        List<StoragePool> draining = status.replicas().stream()
                .flatMap(replica -> pool(replica.pool()).stream())
                .filter(pool -> pool.getSpec().drain())
                .toList();
        draining.stream().findFirst().ifPresent(pool -> ways.add(run("pool drain " + pool.name() + " --cancel")));
        long nodes = poolsByName.values().stream()
                .filter(StoragePool::takesReplicas)
                .map(pool -> pool.getSpec().node())
                .distinct()
                .count();
        if (nodes > 0
                && nodes < volume.getSpec().replicas()
                && volume.getSpec().parity().isEmpty()) {
            ways.add("accept less redundancy, and "
                    + run("volume set " + volume.name() + " --replicas " + nodes
                            + (volume.getSpec().minReplicas() > nodes ? " --min-replicas " + nodes : "")));
        }
        return String.join(OR, ways);
    }

    private Optional<String> toGetBack(ReplicaStatus replica) {
        if (replica.wentBack()) {
            return Optional.of("put the newer disk back into pool " + replica.pool());
        }
        if (replica.presence() == ReplicaStatus.Presence.LOST) {
            return Optional.empty();
        }
        return pool(replica.pool())
                .map(pool -> Optional.of(pool)
                        .filter(_ -> !pool.ready() && !pool.getSpec().forget())
                        .map(poolAdvice::toOpen))
                .orElseGet(() -> Optional.of(poolAdvice.toBringBack(replica.node()))
                        .filter(_ -> replica.fate() != ReplicaStatus.Fate.GONE));
    }

    private Optional<String> toMakeRoom() {
        return members(true)
                .flatMap(replica -> pool(replica.pool()).stream())
                .filter(pool -> pool.ready() && PoolAdvice.isFull(pool))
                .findFirst()
                .map(poolAdvice::toMakeRoom);
    }

    private String toResumeTarget(String node) {
        return poolAdvice.toBringBack(node)
                + OR
                + (volume.getSpec().shared()
                        ? run("volume detach " + volume.name() + " --node " + node)
                                + ", which moves the target to another node"
                        : toDetach());
    }

    private String toDetach() {
        return local ? run("volume detach " + volume.name()) : "stop the pod that uses it";
    }

    private boolean isWithinReach(ReplicaStatus replica) {
        return replica.presence() == ReplicaStatus.Presence.PRESENT
                && replica.fate() != ReplicaStatus.Fate.GONE
                && pool(replica.pool()).filter(StoragePool::ready).isPresent();
    }

    /** Only pools record their agent's connection. Of a node without one, the gateway's stand-in target tells. */
    private boolean isAgentAway(String node) {
        List<StoragePool> pools = poolsByName.values().stream()
                .filter(pool -> pool.getSpec().node().equals(node))
                .toList();
        TargetStatus target = status.target();
        return pools.isEmpty()
                ? target != null && target.sizeBytes() == 0
                : pools.stream().noneMatch(pool -> pool.status().connected());
    }

    private boolean isRebuilding() {
        return RebuildProgress.isRebuilding(volume);
    }

    private Stream<ReplicaStatus> members(boolean inSync) {
        return status.members().stream()
                .filter((Member member) -> member.inSync() == inSync)
                .map(status::replicaOf);
    }

    private Optional<StoragePool> pool(String name) {
        return Optional.ofNullable(poolsByName.get(name));
    }

    private static String run(String arguments) {
        return "run 'stowage " + arguments + "'";
    }
}

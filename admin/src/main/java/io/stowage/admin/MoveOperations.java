package io.stowage.admin;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.MoveRequest;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.resources.ResourceStore;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Moves one replica of a volume. Failures are {@link UserError}s. */
public final class MoveOperations {
    private final Cluster cluster;
    private final ResourceStore store;
    private final Waiter waiter;
    private final VolumeOperations volumes;

    public MoveOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.waiter = waiter;
        this.volumes = new VolumeOperations(cluster, waiter);
    }

    /**
     * Returns once the control plane has begun the move.
     *
     * @param from the replica's UUID, pool or node. It may be empty for a volume with one replica
     * @param to a pool, or else a node. If it is empty, the control plane chooses
     */
    public MoveStatus start(String name, String from, String to) {
        BlockVolume before = volumes.requireUnfaulted(name);
        if (!before.usable()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name + " is Pending: " + before.status().message());
        }
        requireNoMove(before);
        MoveRequest request = requestFor(replicaOf(before, from), to);
        store.volumes().edit(name, volume -> {
            if (!request.equals(volume.getSpec().move())) {
                requireNoMove(volume);
            }
            return volume.withSpec(volume.getSpec().withMove(request));
        });
        return await(name, request.request(), _ -> true);
    }

    /** Waits until the old replica is freed. */
    public MoveStatus awaitEnd(String name, MoveStatus started) {
        return await(name, started.request(), move -> !move.running());
    }

    /** Returns false if no move was under way. */
    public boolean cancel(String name) {
        if (!volumes.get(name).moving()) {
            return false;
        }
        cluster.requireControlPlane();
        store.volumes().edit(name, volume -> volume.withSpec(volume.getSpec().withMove(null)));
        waiter.until(
                "the move of volume " + name + " to end",
                () -> Optional.ofNullable(volumes.get(name).status().move())
                        .filter(MoveStatus::running)
                        .map(_ -> "the control plane has not answered yet"));
        return true;
    }

    private MoveStatus await(String name, String request, Predicate<MoveStatus> reached) {
        MoveStatus[] last = new MoveStatus[1];
        waiter.until("the move of volume " + name, () -> {
            BlockVolume volume = volumes.get(name);
            MoveStatus move = volume.status().move();
            if (move == null || !move.request().equals(request)) {
                MoveRequest asked = volume.getSpec().move();
                if (asked == null || !asked.request().equals(request)) {
                    throw new UserError(
                            ErrorKind.CONFLICT, "someone else changed the move of volume " + name + " meanwhile");
                }
                return Optional.of("the control plane has not answered yet");
            }
            if (move.phase() == MoveStatus.Phase.FAILED) {
                throw new UserError(
                        ErrorKind.CONFLICT, "the replica of volume " + name + " was not moved: " + move.message());
            }
            last[0] = move;
            return reached.test(move) ? Optional.empty() : Optional.of(RebuildProgress.ofMove(store, volume));
        });
        return last[0];
    }

    private static void requireNoMove(BlockVolume volume) {
        if (volume.moving()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "a replica of volume " + volume.name() + " is moving already; wait for that, or run"
                            + " 'stowage volume move " + volume.name() + " --cancel'");
        }
    }

    private static ReplicaStatus replicaOf(BlockVolume volume, String from) {
        List<ReplicaStatus> all = volume.status().replicas();
        List<ReplicaStatus> named = from.isEmpty() ? all : volume.status().replicasNamed(from);
        if (named.size() == 1) {
            return named.getFirst();
        }
        String places = all.stream()
                .map(replica ->
                        "pool " + replica.pool() + " on " + replica.node() + describeRole(volume.status(), replica))
                .collect(Collectors.joining(", "));
        throw named.isEmpty()
                ? new UserError(
                        ErrorKind.NOT_FOUND,
                        "volume " + volume.name() + " has no replica '" + from + "'; its replicas are in " + places)
                : new UserError(
                        ErrorKind.INVALID,
                        "name one replica of volume " + volume.name() + " with --from; they are in " + places);
    }

    /** A pool may have both a replica and a shard, so each needs a name of its own. */
    private static String describeRole(BlockVolumeStatus status, ReplicaStatus replica) {
        String role = status.roleOf(replica);
        return role.isEmpty() ? "" : " (" + (status.shardOf(replica) == 0 ? replica.id() : role) + ")";
    }

    private MoveRequest requestFor(ReplicaStatus replica, String to) {
        List<StoragePool> pools = to.isEmpty() ? List.of() : store.pools().list();
        boolean isPool = pools.stream().anyMatch(pool -> pool.name().equals(to));
        if (!to.isEmpty()
                && !isPool
                && pools.stream().noneMatch(pool -> pool.getSpec().node().equals(to))) {
            throw new UserError(
                    ErrorKind.NOT_FOUND, "'" + to + "' is neither a pool nor a node with one; see 'stowage pool list'");
        }
        return new MoveRequest(
                UUID.randomUUID().toString(),
                replica.id(),
                isPool ? to : "",
                isPool ? "" : to,
                MoveRequest.Reason.MANUAL);
    }
}

package io.stowage.admin;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.index.PoolOwners;
import io.stowage.resources.ResourceStore;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Pool operations. Failures are {@link UserError}s. */
public final class PoolOperations {
    private static final long POOL_BYTES_MAX = 128L << 40;

    private final Cluster cluster;
    private final ResourceStore store;
    private final Waiter waiter;

    public PoolOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.waiter = waiter;
    }

    public List<StoragePool> list() {
        return store.pools().list();
    }

    public StoragePool get(String name) {
        UserError.check(() -> Names.checkPool(name));
        return store.pools()
                .get(name)
                .orElseThrow(() ->
                        new UserError(ErrorKind.NOT_FOUND, "there is no pool " + name + "; see 'stowage pool list'"));
    }

    public void change(String name, UnaryOperator<StoragePoolSpec> change) {
        get(name);
        cluster.requireControlPlane();
        store.pools().edit(name, pool -> pool.withSpec(change.apply(pool.getSpec())));
    }

    public void label(String name, Map<String, String> added, List<String> removedKeys) {
        get(name);
        store.pools().edit(name, pool -> {
            Map<String, String> labels =
                    new TreeMap<>(Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of()));
            removedKeys.forEach(labels::remove);
            labels.putAll(added);
            StoragePool copy = pool.withSpec(pool.getSpec());
            copy.getMetadata().setLabels(labels);
            return copy;
        });
    }

    /** The volumes that have a replica in the pool. */
    public List<BlockVolume> volumesIn(StoragePool pool) {
        return store.volumes().list().stream()
                .filter(volume -> volume.status().members().stream().anyMatch(member -> isIn(member, pool)))
                .toList();
    }

    /** Raises the size of a pool's file. */
    public void grow(String name, long sizeBytes) {
        if (sizeBytes > POOL_BYTES_MAX) {
            throw new UserError(ErrorKind.INVALID, "a pool can have at most 128Ti, not " + Sizes.format(sizeBytes));
        }
        StoragePool pool = get(name);
        if (pool.getSpec().size().isEmpty()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "pool " + name + " has no size of its own; enlarge "
                            + pool.getSpec().path() + " on " + pool.getSpec().node() + ", and the pool follows");
        }
        // A size that the pool has not reached can be taken back. An agent of 0.1.0 reports none.
        long reachedBytes = pool.status().fileSizeBytes() > 0
                ? pool.status().fileSizeBytes()
                : pool.getSpec().fileSizeBytes();
        if (sizeBytes < reachedBytes) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "pool " + name + " has " + Sizes.format(reachedBytes) + " already, and a pool cannot shrink");
        }
        change(name, spec -> spec.withSize(Sizes.format(sizeBytes)));
    }

    /** Waits until the pool has reached that size, and fails if its agent says that it cannot. */
    public void awaitGrown(String name, long sizeBytes) {
        waiter.until("pool " + name + " to grow", () -> {
            StoragePool pool = get(name);
            StoragePoolStatus status = pool.status();
            if (status.fileSizeBytes() >= sizeBytes) {
                return Optional.empty();
            }
            // The error may still be that of an earlier size.
            if (status.growthError().contains(" " + sizeBytes + " bytes")) {
                throw new UserError(ErrorKind.CONFLICT, "pool " + name + ": " + status.growthError());
            }
            return Optional.of(
                    pool.ready()
                            ? "its agent has not grown it yet, which one of version 0.1.0 never does"
                            : "it is " + status.phase());
        });
    }

    /**
     * What forgetting a pool would cost.
     *
     * @param lastCopies the volumes that have no good copy outside it
     * @param heir a pool that has its disk now, and so gets those copies
     */
    public record ForgetForecast(List<String> lastCopies, Optional<StoragePool> heir) {}

    /** Refuses a Ready pool with replicas, which should be drained instead. */
    public ForgetForecast checkForget(String name) {
        StoragePool pool = get(name);
        if (pool.ready() && pool.status().replicas() > 0) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "pool " + name + " is Ready and holds replicas; 'stowage pool drain " + name
                            + "' moves them without risk");
        }
        List<StoragePool> others =
                list().stream().filter(other -> !other.name().equals(name)).toList();
        boolean replicasAreElsewhere = others.stream()
                .anyMatch(other -> other.status().poolId().equals(pool.status().poolId())
                        && PoolOwners.of(pool, other).name().equals(other.name()));
        return new ForgetForecast(
                replicasAreElsewhere ? List.of() : lastCopiesIn(pool),
                others.stream().filter(other -> PoolOwners.isHeir(other, pool)).findFirst());
    }

    /** Gives the pool up. Its resource stays, marked as forgotten, so that the disk gets no replicas if it returns. */
    public void forget(String name) {
        change(name, spec -> spec.withForget(true));
        awaitVacated(name);
    }

    /** Refuses a pool that cannot be deleted now. */
    public void checkDelete(String name) {
        StoragePool pool = get(name);
        boolean holdsUnknownReplicas =
                pool.status().unknownReplicaCount() > 0 && !pool.getSpec().forget();
        if (pool.status().replicas() > 0 || holdsUnknownReplicas) {
            throw new UserError(
                    ErrorKind.CONFLICT, "pool " + name + " holds replicas; drain it first, or forget it if it is dead");
        }
        cluster.requireControlPlane();
    }

    /** Removes the resource of an empty or forgotten pool, and leaves its disk as it is. */
    public void delete(String name) {
        checkDelete(name);
        store.pools().delete(name);
        waiter.until(
                "pool " + name + " to be deleted",
                () -> store.pools()
                        .get(name)
                        .filter(StoragePool::isMarkedForDeletion)
                        .map(_ -> "the control plane has not let go of it yet"));
    }

    /** Waits until no volume has a replica in the pool. */
    public void awaitVacated(String name) {
        waiter.until("pool " + name + " to be empty", () -> {
            StoragePool pool = get(name);
            if (pool.vacated()) {
                return Optional.empty();
            }
            List<BlockVolume> left = volumesIn(pool);
            // Show a volume that is being rebuilt: the others may only be queued, and would show no progress.
            Optional<BlockVolume> shown = left.stream()
                    .filter(RebuildProgress::isRebuilding)
                    .findFirst()
                    .or(() -> left.stream().findFirst());
            return Optional.of(shown.map(volume -> left.size() + " to move; volume " + volume.name() + ": "
                            + RebuildProgress.progress(store, volume))
                    .orElse("its space is being freed"));
        });
    }

    /** The names of the volumes that have no good copy outside this pool. */
    private List<String> lastCopiesIn(StoragePool pool) {
        return store.volumes().list().stream()
                .filter(volume -> hasLastCopy(pool.status().poolId(), volume.status()))
                .map(BlockVolume::name)
                .toList();
    }

    /** A replica that went back in time, or is given up, is no good copy, even if the record lists it as in sync. */
    static boolean hasLastCopy(String poolId, BlockVolumeStatus status) {
        List<Member> good = status.members().stream()
                .filter(member -> member.inSync() && !status.replicaOf(member).wentBack())
                .filter(member -> member.poolId().equals(poolId)
                        || status.replicaOf(member).fate() != ReplicaStatus.Fate.GONE)
                .toList();
        VolumeRecord record = status.record();
        return record != null
                && good.stream().anyMatch(member -> member.poolId().equals(poolId))
                && !record.heldBy(good.stream()
                        .filter(member -> !member.poolId().equals(poolId))
                        .toList());
    }

    private static boolean isIn(Member member, StoragePool pool) {
        return member.poolId().equals(pool.status().poolId());
    }
}

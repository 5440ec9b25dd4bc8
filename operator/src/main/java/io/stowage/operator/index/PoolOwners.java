package io.stowage.operator.index;

import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus.Phase;
import java.util.Comparator;

/** A disk that was moved or cloned shows its UUID in two pools. Its replicas belong to one of them. */
public final class PoolOwners {
    private PoolOwners() {}

    /**
     * The pool that owns the replicas, whatever the order of the arguments. Being offline counts against a pool only if
     * both are on one node. Otherwise each restart of the owner's agent would hand its replicas to a cloned disk.
     */
    public static StoragePool of(StoragePool one, StoragePool other) {
        boolean sameNode = one.getSpec().node().equals(other.getSpec().node());
        Comparator<StoragePool> best = Comparator.comparing(
                        (StoragePool pool) -> pool.getSpec().forget())
                .thenComparing(pool -> sameNode && !pool.ready())
                .thenComparing(pool -> pool.status().replicas() == 0)
                .thenComparing(pool -> pool.status().phase() == Phase.REFUSED)
                .thenComparing(StoragePool::name);
        return best.compare(one, other) <= 0 ? one : other;
    }
}

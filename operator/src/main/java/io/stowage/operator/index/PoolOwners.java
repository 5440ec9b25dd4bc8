package io.stowage.operator.index;

import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus.Phase;
import java.util.Comparator;

/** A disk that was moved or cloned shows its UUID in two pools. Its replicas belong to one of them. */
public final class PoolOwners {
    private PoolOwners() {}

    /**
     * The one that counts, whatever the order of the two. Between nodes, being offline changes nothing: each restart of
     * the owner's agent would otherwise hand its replicas to a clone.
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

package io.stowage.ui.view;

import io.stowage.admin.text.Notes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.ui.live.Picture;
import java.util.List;

/** A pool in a list. {@code reservedBytes} is what is promised, as in {@code pool list}. */
public record PoolRow(
        String name,
        String node,
        String phase,
        long capacityBytes,
        long reservedBytes,
        long usedBytes,
        int replicas,
        boolean cordoned,
        boolean draining,
        boolean drained,
        String note) {

    public static List<PoolRow> list(Picture picture) {
        return picture.status().pools().stream().map(PoolRow::of).toList();
    }

    static PoolRow of(StoragePool pool) {
        StoragePoolStatus status = pool.status();
        return new PoolRow(
                pool.name(),
                pool.getSpec().node(),
                status.phase().toString(),
                status.capacityBytes(),
                status.reservedBytes() + status.otherBytes(),
                status.usedBytes(),
                status.replicas(),
                pool.getSpec().cordoned(),
                pool.getSpec().drain(),
                pool.getSpec().drain() && pool.vacated(),
                Notes.of(pool));
    }
}

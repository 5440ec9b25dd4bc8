package io.stowage.ui.view;

import io.stowage.admin.Labels;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.ui.live.Picture;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One pool. {@code fileSize} is empty for a device, or a file that Stowage does not size. */
public record PoolDetail(
        PoolRow pool,
        String path,
        String fileSize,
        String labels,
        int overcommitPercent,
        long snapshotBytes,
        List<Problem> problems,
        Page<ReplicaRow> replicas) {

    public static PoolDetail of(Picture picture, String name, Query query) {
        StoragePool pool = picture.pool(name);
        StoragePoolSpec spec = pool.getSpec();
        List<ReplicaRow.Placed> replicas =
                ReplicaRow.byPoolId(picture).getOrDefault(pool.status().poolId(), List.of());
        return new PoolDetail(
                PoolRow.of(pool),
                spec.path(),
                spec.size(),
                Labels.format(Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of())),
                spec.overcommitPercent(),
                pool.status().snapshotBytes(),
                picture.problemsOf("pool/" + name),
                Page.of(replicas, query, placed -> placed.row(picture)));
    }
}

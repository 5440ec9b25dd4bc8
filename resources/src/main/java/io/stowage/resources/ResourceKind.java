package io.stowage.resources;

import io.fabric8.kubernetes.client.CustomResource;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQuerySpec;
import io.stowage.crds.RangeQueryStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A kind of resource, with the checks that a local store makes in place of the API server's schema. Both checks throw
 * {@link IllegalArgumentException}. Every store holds the kinds in {@link #ALL}.
 */
public record ResourceKind<S, U, T extends CustomResource<S, U>>(
        String noun,
        String directory,
        Class<T> type,
        Supplier<T> factory,
        Consumer<T> check,
        BiConsumer<T, T> checkChange) {
    public static final ResourceKind<BlockVolumeSpec, BlockVolumeStatus, BlockVolume> VOLUME = new ResourceKind<>(
            "volume",
            "volumes",
            BlockVolume.class,
            BlockVolume::new,
            volume -> {
                Names.checkVolume(volume.name());
                volume.getSpec().validate();
            },
            ResourceKind::checkVolumeChange);

    public static final ResourceKind<BlockSnapshotSpec, BlockSnapshotStatus, BlockSnapshot> SNAPSHOT =
            new ResourceKind<>(
                    "snapshot",
                    "snapshots",
                    BlockSnapshot.class,
                    BlockSnapshot::new,
                    snapshot -> {
                        Names.checkSnapshot(snapshot.name());
                        Names.checkVolume(snapshot.getSpec().volume());
                        Optional.ofNullable(snapshot.getSpec().group())
                                .ifPresent(group -> group.checkFor(snapshot.name()));
                    },
                    (before, after) -> {
                        fixed(
                                "volume",
                                before.getSpec().volume(),
                                after.getSpec().volume());
                        fixed("group", before.getSpec().group(), after.getSpec().group());
                        fixed(
                                "freeze",
                                before.getSpec().freeze(),
                                after.getSpec().freeze());
                    });

    public static final ResourceKind<StoragePoolSpec, StoragePoolStatus, StoragePool> POOL = new ResourceKind<>(
            "pool",
            "pools",
            StoragePool.class,
            StoragePool::new,
            pool -> {
                Names.checkPool(pool.name());
                pool.getSpec().validate();
            },
            ResourceKind::checkPoolChange);

    public static final ResourceKind<BackupPolicySpec, BackupPolicyStatus, BackupPolicy> POLICY = new ResourceKind<>(
            "policy", "policies", BackupPolicy.class, BackupPolicy::new, BackupPolicy::validate, (_, _) -> {});

    public static final ResourceKind<BackupRestoreSpec, BackupRestoreStatus, BackupRestore> RESTORE =
            new ResourceKind<>(
                    "restore",
                    "restores",
                    BackupRestore.class,
                    BackupRestore::new,
                    BackupRestore::validate,
                    (before, after) -> {
                        fixed(
                                "volume",
                                before.getSpec().volume(),
                                after.getSpec().volume());
                        fixed(
                                "standby",
                                before.getSpec().standby(),
                                after.getSpec().standby());
                        fixed(
                                "overwrite",
                                before.getSpec().overwrite(),
                                after.getSpec().overwrite());
                    });

    public static final ResourceKind<RangeQuerySpec, RangeQueryStatus, RangeQuery> RANGE_QUERY = new ResourceKind<>(
            "range query",
            "range-queries",
            RangeQuery.class,
            RangeQuery::new,
            query -> query.getSpec().validate(),
            (_, _) -> {});

    public static final List<ResourceKind<?, ?, ?>> ALL = List.of(POOL, VOLUME, SNAPSHOT, POLICY, RESTORE, RANGE_QUERY);

    /** Takes this kind's entry from a store's map of all kinds. */
    @SuppressWarnings("unchecked") // Each store fills its map from ALL, kind by kind.
    public Resources<T> in(Map<ResourceKind<?, ?, ?>, ? extends Resources<?>> kinds) {
        return (Resources<T>) Objects.requireNonNull(kinds.get(this), noun);
    }

    private static void checkVolumeChange(BlockVolume before, BlockVolume after) {
        fixed("source", before.getSpec().source(), after.getSpec().source());
        long size = after.getSpec().sizeBytes();
        if (size != before.getSpec().sizeBytes()
                && before.status().record() != null
                && size < before.status().sizeBytes()) {
            throw new IllegalArgumentException("a volume cannot shrink");
        }
    }

    private static void checkPoolChange(StoragePool before, StoragePool after) {
        StoragePoolSpec spec = after.getSpec();
        fixed("node", before.getSpec().node(), spec.node());
        if (!spec.size().isEmpty()
                && !spec.size().equals(before.getSpec().size())
                && spec.path().equals(before.getSpec().path())
                && spec.fileSizeBytes() < before.status().fileSizeBytes()) {
            throw new IllegalArgumentException(StoragePool.CANNOT_SHRINK);
        }
    }

    private static void fixed(String field, @Nullable Object before, @Nullable Object after) {
        if (!Objects.equals(before, after)) {
            throw new IllegalArgumentException(field + " cannot be changed");
        }
    }
}

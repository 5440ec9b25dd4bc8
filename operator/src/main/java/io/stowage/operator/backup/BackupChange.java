package io.stowage.operator.backup;

import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.RangeQuery;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;

/** One write to the store. Each is safe to repeat, and safe when it was decided on a stale copy. */
sealed interface BackupChange {
    record TakeSnapshot(BlockSnapshot snapshot) implements BackupChange {}

    record DeleteSnapshot(String name) implements BackupChange {}

    record CreateRestoreVolume(BlockVolume volume) implements BackupChange {}

    record UpdateVolume(BlockVolume volume) implements BackupChange {}

    record PolicyStatus(BackupPolicy policy) implements BackupChange {}

    record RestoreStatus(BackupRestore restore) implements BackupChange {}

    record QueryStatus(RangeQuery query) implements BackupChange {}

    record DeleteQuery(String name) implements BackupChange {}

    default void applyTo(ResourceStore store) {
        switch (this) {
            case TakeSnapshot(BlockSnapshot snapshot) -> store.snapshots().create(snapshot);
            case DeleteSnapshot(String name) -> store.snapshots().delete(name);
            case CreateRestoreVolume(BlockVolume volume) -> store.volumes().create(volume);
            case UpdateVolume(BlockVolume volume) -> store.volumes().update(volume);
            case QueryStatus(RangeQuery query) ->
                store.resources(ResourceKind.RANGE_QUERY).updateStatus(query);
            case DeleteQuery(String name) ->
                store.resources(ResourceKind.RANGE_QUERY).delete(name);
            case PolicyStatus(BackupPolicy policy) ->
                store.resources(ResourceKind.POLICY).updateStatus(policy);
            case RestoreStatus(BackupRestore restore) ->
                store.resources(ResourceKind.RESTORE).updateStatus(restore);
        }
    }
}

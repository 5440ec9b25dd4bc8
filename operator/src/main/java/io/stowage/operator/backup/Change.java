package io.stowage.operator.backup;

import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;

/** One write to the store. Each is safe to repeat, and safe when it was decided on a stale copy. */
sealed interface Change {
    record CreateSnapshot(BlockSnapshot snapshot) implements Change {}

    record DeleteSnapshot(String name) implements Change {}

    record CreateVolume(BlockVolume volume) implements Change {}

    record UpdateVolume(BlockVolume volume) implements Change {}

    record PolicyStatus(BackupPolicy policy) implements Change {}

    record RestoreStatus(BackupRestore restore) implements Change {}

    default void applyTo(ResourceStore store) {
        switch (this) {
            case CreateSnapshot(BlockSnapshot snapshot) -> store.snapshots().create(snapshot);
            case DeleteSnapshot(String name) -> store.snapshots().delete(name);
            case CreateVolume(BlockVolume volume) -> store.volumes().create(volume);
            case UpdateVolume(BlockVolume volume) -> store.volumes().update(volume);
            case PolicyStatus(BackupPolicy policy) ->
                store.resources(ResourceKind.POLICY).updateStatus(policy);
            case RestoreStatus(BackupRestore restore) ->
                store.resources(ResourceKind.RESTORE).updateStatus(restore);
        }
    }
}

package io.stowage.admin.backup;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.operator.planner.placement.Placement;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import java.util.List;
import java.util.Optional;

/** Operations on restores and standbys. Each returns when it is done, or throws a {@link UserError}. */
public final class RestoreOperations {
    private final Cluster cluster;
    private final Resources<BackupRestore> restores;

    public RestoreOperations(Cluster cluster) {
        this.cluster = cluster;
        this.restores = cluster.store().resources(ResourceKind.RESTORE);
    }

    public List<BackupRestore> list() {
        return restores.list();
    }

    public BackupRestore get(String name) {
        return Optional.of(name)
                .filter(Names::validForVolume)
                .flatMap(restores::get)
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND,
                        "there is no restore or standby " + name + "; see 'stowage backup status'"));
    }

    public BackupRestore start(BackupRestore restore) {
        String name = restore.name();
        cluster.requireControlPlane();
        Optional<BlockVolume> volume = cluster.store().volumes().get(name);
        Optional<BackupRestore> earlier = restores.get(name);
        boolean overwrites = !restore.getSpec().overwrite().isEmpty();
        if (overwrites) {
            volume.ifPresent(RestoreOperations::requireDetached);
        }
        if (volume.isPresent() && !overwrites && !unfinished(name)) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name
                            + " already exists, and a restore overwrites none; choose another name with --as, or replace its content with --into");
        }
        if (volume.filter(BackupMarks::restoring).isPresent()
                && earlier.filter(found -> found.status().phase() != Phase.FAILED)
                        .isPresent()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name
                            + " is being restored, or is a standby; see 'stowage backup status', or end that with 'stowage backup cancel "
                            + name + "'");
        }
        if (volume.isEmpty()) {
            Placement.whyNot(cluster.store(), restore.getSpec().volumeSpec()).ifPresent(reason -> {
                throw new UserError(
                        ErrorKind.CONFLICT,
                        "volume " + name + " cannot be placed: " + reason + "; see 'stowage pool list'");
            });
        }
        restores.delete(name);
        return restores.create(restore);
    }

    private static void requireDetached(BlockVolume volume) {
        if (!volume.detached() && !BackupMarks.restoring(volume)) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + volume.name() + " is attached; stop its pod, or run 'stowage volume detach "
                            + volume.name() + "'");
        }
    }

    public BackupRestore promote(String name, BackupRestoreSpec.Promotion how) {
        BackupRestore before = get(name);
        cluster.requireControlPlane();
        if (how == BackupRestoreSpec.Promotion.NOW && before.status().applied().isEmpty()) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "volume " + name + " holds no whole backup yet, so there is nothing to promote");
        }
        return restores.edit(name, live -> live.with(live.getSpec().withPromote(how), live.status()));
    }

    /**
     * Waits until the volume is ready, or a standby holds a backup. Only a new problem ends the wait early, since an
     * older one may be about to clear.
     */
    public BackupRestore await(BackupRestore before, Waiter waiter) {
        String name = before.name();
        BackupRestoreSpec spec = before.getSpec();
        boolean following = spec.standby() && spec.promote() == null;
        String hint = spec.standby() && spec.promote() == BackupRestoreSpec.Promotion.NEWEST
                ? "; --now promotes the last whole backup without the store"
                : "";
        waiter.until("volume " + name + " to be " + (following ? "a standby" : "ready"), () -> {
            BackupRestoreStatus status = get(name).status();
            if (status.phase() == Phase.READY || (following && !status.applied().isEmpty())) {
                return Optional.empty();
            }
            if (status.phase() == Phase.FAILED) {
                throw new UserError("the restore of " + name + " has failed: " + status.message());
            }
            if (status.troubled()
                    && spec.promote() != BackupRestoreSpec.Promotion.NOW
                    && !status.message().equals(before.status().message())) {
                throw new UserError("volume " + name + " cannot be used yet: " + status.message()
                        + "; it keeps trying, see 'stowage backup status'" + hint);
            }
            return Optional.of(status.phase()
                    + (status.message().isEmpty() ? "" : ", " + status.message())
                    + (status.troubled() ? hint : ""));
        });
        return get(name);
    }

    /** Whether the restore is Ready, but its volume has been deleted since. A finished restore's status stays. */
    public boolean volumeIsDeleted(BackupRestore restore) {
        // Recovery gives a volume a new uid.
        return restore.status().phase() == Phase.READY
                && cluster.store()
                        .volumes()
                        .get(restore.name())
                        .filter(volume -> !volume.isMarkedForDeletion())
                        .filter(volume -> volume.getMetadata()
                                        .getUid()
                                        .equals(restore.status().volumeUid())
                                || !Names.annotation(volume, Names.RECOVERED_ANNOTATION)
                                        .isEmpty())
                        .isEmpty();
    }

    /** Whether {@link #cancel} would delete a volume. */
    public boolean unfinished(String name) {
        return cluster.store()
                .volumes()
                .get(name)
                .filter(volume -> BackupMarks.restoring(volume)
                        && BackupMarks.snapshotBeforeRestore(volume).isEmpty())
                .isPresent();
    }

    /** Whether {@link #cancel} would give a volume its earlier content back. */
    public boolean overwriting(String name) {
        return restores.get(name)
                .filter(restore -> !restore.getSpec().overwrite().isEmpty()
                        && restore.status().phase() != Phase.READY
                        && restore.status().phase() != Phase.FAILED)
                .isPresent();
    }

    /** Deletes the restore, and the volume that it made unless that is ready. It returns the restore as it ended. */
    public BackupRestore cancel(String name, boolean withVolume, Waiter waiter) {
        cluster.requireControlPlane();
        String before = cluster.store()
                .volumes()
                .get(name)
                .map(BackupMarks::snapshotBeforeRestore)
                .orElse("");
        if (!before.isEmpty() && !overwriting(name)) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name + " may be half overwritten, and snapshot " + before
                            + " has its earlier content; start the restore with --into again, and let that end or cancel it");
        }
        BackupRestore last = overwriting(name)
                ? await(
                        restores.edit(
                                name,
                                live -> live.with(
                                        live.getSpec().withPromote(BackupRestoreSpec.Promotion.NOW), live.status())),
                        waiter)
                : get(name);
        restores.delete(name);
        if (withVolume && unfinished(name)) {
            new VolumeOperations(cluster, waiter).delete(name);
        }
        return last;
    }
}

package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.Snapshot;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Leads a restore from an empty volume to one that can be attached. {@link BackupMarks#RESTORING} keeps the volume from
 * being exported. It comes off only in the phase Promoting, in which no backup can be begun, and only once the volume
 * holds one whole backup: either none is half applied, or the volume has gone back to its snapshot of the last.
 */
final class RestorePlanner {
    static final String TASK_PREFIX = "restore/";
    /** On the snapshot to which a standby or an overwritten volume can go back: that volume's UUID. */
    private static final String STANDBY = "backup.stowage.io/standby";

    private final BackupPass pass;
    private final BackupRestore restore;
    private final RestoreDraft draft;

    private RestorePlanner(BackupPass pass, BackupRestore restore) {
        this.pass = pass;
        this.restore = restore;
        this.draft = new RestoreDraft(restore);
    }

    static void plan(BackupPass pass, BackupRestore restore) {
        Phase phase = restore.status().phase();
        if (phase != Phase.READY && phase != Phase.FAILED) {
            RestorePlanner planner = new RestorePlanner(pass, restore);
            planner.plan(pass.volumes.get(restore.name()));
            planner.draft.changed().ifPresent(changed -> pass.changes.add(new BackupChange.RestoreStatus(changed)));
        }
    }

    private void plan(@Nullable BlockVolume volume) {
        try {
            restore.validate();
        } catch (IllegalArgumentException e) {
            draft.setProblem(String.valueOf(e.getMessage()));
            return;
        }
        if (draft.status().volumeUid().isEmpty()) {
            claim(volume);
        } else if (volume == null
                || volume.isMarkedForDeletion()
                || !draft.status().volumeUid().equals(volume.getMetadata().getUid())) {
            draft.fail("its volume was deleted");
        } else if (!BackupMarks.restoring(volume)) {
            if (draft.status().phase() == Phase.PROMOTING) {
                draft.finishPromotion();
            } else {
                draft.fail("its volume is left as it is, since a recovery or a person took the annotation "
                        + BackupMarks.RESTORING + " off it");
            }
        } else if (volume.status().record() != null
                && !volume.status().record().halted().isEmpty()) {
            // After etcd went back in time, this may be a volume that was promoted and has been written to since.
            draft.fail(
                    "its volume is newer than this resource, and may have been promoted. Run `stowage recover`; then take the annotation "
                            + BackupMarks.RESTORING
                            + " off the volume to keep its data, or make this restore again to overwrite it");
        } else if (draft.status().phase() == Phase.PROMOTING) {
            promote(volume);
        } else {
            follow(volume);
        }
    }

    /** Creates the volume, or takes over one that an earlier restore left unfinished. It takes another only if the spec has its UUID. */
    private void claim(@Nullable BlockVolume volume) {
        if (draft.overwrites()) {
            claimExisting(volume);
        } else if (volume == null) {
            BlockVolume made = BlockVolume.of(restore.name(), restore.getSpec().volumeSpec());
            BackupMarks.set(made, BackupMarks.RESTORING, "true");
            pass.changes.add(new BackupChange.CreateRestoreVolume(made));
        } else if (volume.isMarkedForDeletion()) {
            draft.setMessage("an earlier volume of this name is still being deleted");
        } else if (BackupMarks.restoring(volume)
                && BackupMarks.snapshotBeforeRestore(volume).isEmpty()) {
            draft.claimVolume(volume.getMetadata().getUid());
        } else {
            draft.fail("the volume " + volume.name() + " exists already, and a restore overwrites none");
        }
    }

    /** The mark is set by a compare-and-set, so no attachment can come between the check and it. */
    private void claimExisting(@Nullable BlockVolume volume) {
        if (volume == null
                || volume.isMarkedForDeletion()
                || !volume.volumeId().equals(restore.getSpec().overwrite())) {
            draft.fail("there is no volume " + restore.name() + " with the UUID "
                    + restore.getSpec().overwrite());
        } else if (!BackupMarks.snapshotBeforeRestore(volume).isEmpty()) {
            draft.claimVolume(volume.getMetadata().getUid());
        } else if (BackupMarks.restoring(volume) || !volume.detached()) {
            // Waiting would destroy its data at some later detach.
            draft.fail("the volume " + volume.name()
                    + " is attached, a standby, or not yet restored, so it is not overwritten");
        } else {
            BlockVolume marked = volume.withSpec(volume.getSpec());
            BackupMarks.set(
                    marked,
                    BackupMarks.RESTORING,
                    BackupMarks.BEFORE_RESTORE + restore.getMetadata().getUid());
            pass.changes.add(new BackupChange.UpdateVolume(marked));
        }
    }

    private void follow(BlockVolume volume) {
        if (draft.overwrites() && draft.needsSnapshot()) {
            takeSnapshot(volume, BackupMarks.snapshotBeforeRestore(volume));
        }
        if (draft.cancelled()
                || (restore.getSpec().promote() == BackupRestoreSpec.Promotion.NOW
                        && !draft.status().applied().isEmpty())) {
            draft.enter(Phase.PROMOTING);
            return;
        }
        if (!volume.usable()) {
            draft.setMessage("its volume is " + volume.status().phase() + ": "
                    + volume.status().message());
        } else if (volume.getSpec().sizeBytes() < draft.status().sizeBytes()) {
            pass.changes.add(new BackupChange.UpdateVolume(volume.withSpec(
                    volume.getSpec().withSizeBytes(draft.status().sizeBytes()))));
        } else if (volume.expansionRefusal().isPresent()) {
            draft.setProblem(
                    "its volume cannot grow: " + volume.expansionRefusal().get());
        } else if (draft.status().message().startsWith("its volume ")) {
            draft.setMessage("");
        }
        if (!draft.overwrites() && draft.needsSnapshot()) {
            takeSnapshot(volume, draft.snapshotOfApplied());
        }
        assign(volume);
    }

    private void takeSnapshot(BlockVolume volume, String name) {
        BlockSnapshot snapshot = pass.snapshots.get(name);
        if (snapshot == null) {
            BlockSnapshot made = BlockSnapshot.of(name, volume.name());
            BackupMarks.set(made, STANDBY, volume.volumeId());
            pass.changes.add(new BackupChange.TakeSnapshot(made));
        } else if (snapshot.failed()) {
            draft.setProblem("its snapshot " + snapshot.name() + " failed, and is taken again once it is deleted: "
                    + snapshot.status().message());
        } else if (!snapshot.status().takenAt().isEmpty() && !snapshot.isMarkedForDeletion()) {
            draft.snapshotTaken(snapshot.name());
        }
    }

    private void promote(BlockVolume volume) {
        // An earlier restore may have written to an overwritten volume, even if this one has not.
        if (draft.cancelled()
                ? draft.status().snapshot().isEmpty()
                : draft.status().applying().isEmpty()) {
            release(volume);
            return;
        }
        RevertRequest revert = new RevertRequest(
                draft.status().snapshot(),
                BackupMarks.PROMOTION_REQUEST + restore.getMetadata().getUid());
        if (!draft.status().stopped()) {
            draft.setMessage("stopping the backup that is being applied");
            assign(volume);
        } else if (!revert.equals(volume.getSpec().revert())) {
            draft.setMessage("going back to "
                    + (draft.overwrites()
                            ? "its earlier content"
                            : "the backup " + restore.status().appliedId()));
            pass.changes.add(new BackupChange.UpdateVolume(
                    volume.withSpec(volume.getSpec().withRevert(revert))));
        } else {
            volume.revertOutcome().ifPresent(outcome -> {
                if (outcome.failure().isEmpty()) {
                    release(volume);
                } else {
                    draft.fail("its volume cannot go back to the last whole backup: " + outcome.failure());
                }
            });
        }
    }

    private void release(BlockVolume volume) {
        String filesystem = draft.cancelled() ? "" : draft.status().filesystem();
        BlockVolume released = volume.withSpec(
                volume.getSpec().withRevert(null).withFormatted(volume.getSpec().formatted() || !filesystem.isEmpty()));
        if (filesystem.equals(Encryption.FILESYSTEM)) {
            Encryption.mark(released, true);
        }
        BackupMarks.set(released, BackupMarks.RESTORING, "");
        BackupMarks.set(released, BackupMarks.TASKS, "");
        pass.changes.add(new BackupChange.UpdateVolume(released));
    }

    /**
     * Gives the agent the restore's task. The task's name changes with the restore, which makes the agent stop and
     * fetch its job again. It is derived from the stored status, since that is what the agent will get.
     */
    private void assign(BlockVolume volume) {
        BackupRestoreStatus stored = restore.status();
        pass.assign(
                volume,
                TASK_PREFIX
                        + Integer.toHexString(Objects.hash(
                                restore.getMetadata().getUid(),
                                restore.getMetadata().getGeneration(),
                                stored.snapshot(),
                                stored.following())));
    }

    /**
     * Deletes the standby snapshots that a later one has replaced, and those of standbys that were promoted or deleted.
     */
    static void deleteObsoleteSnapshots(BackupPass pass, Collection<BackupRestore> restores) {
        Map<String, BackupRestoreStatus> statuses =
                restores.stream().collect(Collectors.toMap(BackupRestore::name, BackupRestore::status));
        for (BlockSnapshot snapshot : pass.snapshots.values()) {
            String volumeId = Names.annotation(snapshot, STANDBY);
            if (volumeId.isEmpty()) {
                continue;
            }
            BackupRestoreStatus status =
                    statuses.getOrDefault(snapshot.getSpec().volume(), BackupRestoreStatus.NONE);
            if (pass.volumes.containsKey(Names.holderOf(volumeId))
                    || status.phase() == Phase.READY
                    || takenBefore(pass, snapshot, status.snapshot())) {
                pass.delete(snapshot);
            }
        }
    }

    /** Compares serials. The snapshots' names hold the dates of backups, which a wrong clock puts out of order. */
    private static boolean takenBefore(BackupPass pass, BlockSnapshot snapshot, String otherName) {
        long serial = serial(pass, snapshot);
        BlockSnapshot other = pass.snapshots.get(otherName);
        return serial != 0 && other != null && serial < serial(pass, other);
    }

    private static long serial(BackupPass pass, BlockSnapshot snapshot) {
        return Optional.ofNullable(pass.volumes.get(snapshot.getSpec().volume()))
                .map(volume -> volume.status().record())
                .flatMap(record -> record.snapshot(snapshot.status().snapshotId()))
                .map(Snapshot::serial)
                .orElse(0L);
    }
}

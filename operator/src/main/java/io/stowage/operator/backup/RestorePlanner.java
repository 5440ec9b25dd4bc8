package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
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
    static final String LANE = "restore/";
    /** On a standby's snapshot: the UUID of the standby. */
    private static final String STANDBY = "backup.stowage.io/standby";

    private final Pass pass;
    private final BackupRestore restore;
    private final RestoreDraft draft;

    private RestorePlanner(Pass pass, BackupRestore restore) {
        this.pass = pass;
        this.restore = restore;
        this.draft = new RestoreDraft(restore);
    }

    static void plan(Pass pass, BackupRestore restore) {
        Phase phase = restore.status().phase();
        if (phase != Phase.READY && phase != Phase.FAILED) {
            RestorePlanner planner = new RestorePlanner(pass, restore);
            planner.plan(pass.volumes.get(restore.name()));
            planner.draft.changed().ifPresent(changed -> pass.changes.add(new Change.RestoreStatus(changed)));
        }
    }

    private void plan(@Nullable BlockVolume volume) {
        try {
            restore.validate();
        } catch (IllegalArgumentException e) {
            draft.complain(String.valueOf(e.getMessage()));
            return;
        }
        if (draft.volumeUid.isEmpty()) {
            claim(volume);
        } else if (volume == null
                || volume.isMarkedForDeletion()
                || !draft.volumeUid.equals(volume.getMetadata().getUid())) {
            fail("its volume was deleted");
        } else if (!BackupMarks.restoring(volume)) {
            if (draft.phase == Phase.PROMOTING) {
                draft.applying = "";
                draft.mixed = false;
                draft.snapshot = "";
                draft.enter(Phase.READY);
            } else {
                fail("its volume is left as it is, since a recovery or a person took the annotation "
                        + BackupMarks.RESTORING + " off it");
            }
        } else if (volume.status().record() != null
                && !volume.status().record().halted().isEmpty()) {
            // After etcd went back in time, this may be a volume that was promoted and has been written to since.
            fail(
                    "its volume is newer than this resource, and may have been promoted. Run `stowage recover`; then take the annotation "
                            + BackupMarks.RESTORING
                            + " off the volume to keep its data, or make this restore again to overwrite it");
        } else if (draft.phase == Phase.PROMOTING) {
            promote(volume);
        } else {
            follow(volume);
        }
    }

    /** It takes over a volume that an earlier restore left unfinished, and never any other. */
    private void claim(@Nullable BlockVolume volume) {
        if (volume == null) {
            BlockVolume made = BlockVolume.of(restore.name(), restore.getSpec().volumeSpec());
            BackupMarks.set(made, BackupMarks.RESTORING, "true");
            pass.changes.add(new Change.CreateVolume(made));
        } else if (volume.isMarkedForDeletion()) {
            draft.say("an earlier volume of this name is still being deleted");
        } else if (BackupMarks.restoring(volume)) {
            draft.volumeUid = volume.getMetadata().getUid();
            draft.say("");
        } else {
            fail("the volume " + volume.name() + " exists already, and a restore overwrites none");
        }
    }

    private void follow(BlockVolume volume) {
        if (restore.getSpec().promote() == BackupRestoreSpec.Promotion.NOW && !draft.applied.isEmpty()) {
            draft.enter(Phase.PROMOTING);
            return;
        }
        if (!volume.usable()) {
            draft.say("its volume is " + volume.status().phase() + ": "
                    + volume.status().message());
        } else if (volume.getSpec().sizeBytes() < draft.sizeBytes) {
            pass.changes.add(
                    new Change.UpdateVolume(volume.withSpec(volume.getSpec().withSizeBytes(draft.sizeBytes))));
        } else if (volume.expansionRefusal().isPresent()) {
            draft.complain(
                    "its volume cannot grow: " + volume.expansionRefusal().get());
        } else if (draft.message.startsWith("its volume ")) {
            draft.say("");
        }
        if (draft.needsSnapshot()) {
            takeSnapshot(volume);
        }
        assign(volume);
    }

    private void takeSnapshot(BlockVolume volume) {
        BlockSnapshot snapshot = pass.snapshots.get(draft.snapshotOfApplied());
        if (snapshot == null) {
            BlockSnapshot made = BlockSnapshot.of(draft.snapshotOfApplied(), volume.name());
            BackupMarks.set(made, STANDBY, volume.volumeId());
            pass.changes.add(new Change.CreateSnapshot(made));
        } else if (snapshot.failed()) {
            draft.complain("its snapshot " + snapshot.name() + " failed, and is taken again once it is deleted: "
                    + snapshot.status().message());
        } else if (snapshot.ready() && !snapshot.isMarkedForDeletion()) {
            draft.snapshot = snapshot.name();
            draft.say("");
        }
    }

    private void promote(BlockVolume volume) {
        if (draft.applying.isEmpty()) {
            release(volume);
            return;
        }
        RevertRequest revert = new RevertRequest(
                draft.snapshot,
                BackupMarks.PROMOTION_REQUEST + restore.getMetadata().getUid());
        if (!draft.stopped) {
            draft.say("stopping the backup that is being applied");
            assign(volume);
        } else if (!revert.equals(volume.getSpec().revert())) {
            draft.say("going back to the backup " + restore.status().appliedId());
            pass.changes.add(
                    new Change.UpdateVolume(volume.withSpec(volume.getSpec().withRevert(revert))));
        } else {
            volume.revertOutcome().ifPresent(outcome -> {
                if (outcome.failure().isEmpty()) {
                    release(volume);
                } else {
                    fail("its volume cannot go back to the last whole backup: " + outcome.failure());
                }
            });
        }
    }

    private void release(BlockVolume volume) {
        BlockVolume released =
                volume.withSpec(volume.getSpec().withRevert(null).withFormatted(!draft.filesystem.isEmpty()));
        BackupMarks.set(released, BackupMarks.RESTORING, "");
        BackupMarks.set(released, BackupMarks.TASKS, "");
        pass.changes.add(new Change.UpdateVolume(released));
    }

    /** A new token makes the agent stop and ask again. It follows the stored status, which is what the agent will see. */
    private void assign(BlockVolume volume) {
        BackupRestoreStatus stored = restore.status();
        pass.assign(
                volume,
                LANE
                        + Integer.toHexString(Objects.hash(
                                restore.getMetadata().getUid(),
                                restore.getMetadata().getGeneration(),
                                stored.snapshot(),
                                stored.following())));
    }

    private void fail(String why) {
        draft.phase = Phase.FAILED;
        draft.complain(why);
    }

    /** Those that a later one has replaced, and those of standbys that were promoted or deleted. */
    static void dropSpentSnapshots(Pass pass, Collection<BackupRestore> restores) {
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

    /** Names would not do: they hold the dates of backups, which a wrong clock puts out of order. */
    private static boolean takenBefore(Pass pass, BlockSnapshot snapshot, String otherName) {
        long serial = serial(pass, snapshot);
        BlockSnapshot other = pass.snapshots.get(otherName);
        return serial != 0 && other != null && serial < serial(pass, other);
    }

    private static long serial(Pass pass, BlockSnapshot snapshot) {
        return Optional.ofNullable(pass.volumes.get(snapshot.getSpec().volume()))
                .map(volume -> volume.status().record())
                .flatMap(record -> record.snapshot(snapshot.status().snapshotId()))
                .map(Snapshot::serial)
                .orElse(0L);
    }
}

package io.stowage.operator.backup;

import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import java.util.Optional;

/** The status of a restore while it is being changed. */
final class RestoreDraft {
    private static final int UID_CHARACTERS = 13;

    final BackupRestore restore;
    Phase phase;
    String message;
    boolean troubled;
    String volumeUid;
    String sourceVolumeId;
    String applied;
    long appliedSerial;
    String lastCopyOf;
    String lastCopyAt;
    long fetchedBytes;
    String applying;
    boolean mixed;
    long sizeBytes;
    String filesystem;
    String snapshot;
    boolean stopped;

    RestoreDraft(BackupRestore restore) {
        this.restore = restore;
        BackupRestoreStatus status = restore.status();
        phase = status.phase();
        message = status.message();
        troubled = status.troubled();
        volumeUid = status.volumeUid();
        sourceVolumeId = status.sourceVolumeId();
        applied = status.applied();
        appliedSerial = status.appliedSerial();
        lastCopyOf = status.lastCopyOf();
        lastCopyAt = status.lastCopyAt();
        fetchedBytes = status.fetchedBytes();
        applying = status.applying();
        mixed = status.mixed();
        sizeBytes = status.sizeBytes();
        filesystem = status.filesystem();
        snapshot = status.snapshot();
        stopped = status.stopped();
    }

    void say(String words) {
        message = words;
        troubled = false;
    }

    void complain(String words) {
        message = words;
        troubled = true;
    }

    void enter(Phase next) {
        phase = next;
        say("");
    }

    String snapshotOfApplied() {
        return "standby-" + restore.getMetadata().getUid().substring(0, UID_CHARACTERS) + "-" + status().appliedId();
    }

    /** A standby begins no backup before it has a snapshot of the last one. */
    boolean needsSnapshot() {
        return restore.getSpec().standby() && !applied.isEmpty() && !snapshot.equals(snapshotOfApplied());
    }

    BackupRestoreStatus status() {
        return new BackupRestoreStatus(
                phase,
                message,
                troubled,
                volumeUid,
                sourceVolumeId,
                applied,
                lastCopyOf,
                lastCopyAt,
                fetchedBytes,
                applying,
                mixed,
                sizeBytes,
                filesystem,
                snapshot,
                stopped,
                appliedSerial);
    }

    /** Empty if nothing has changed. */
    Optional<BackupRestore> changed() {
        return status().equals(restore.status())
                ? Optional.empty()
                : Optional.of(restore.with(restore.getSpec(), status()));
    }
}

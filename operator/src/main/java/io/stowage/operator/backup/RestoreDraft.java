package io.stowage.operator.backup;

import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.protocol.v1.CopyResult;
import java.time.Instant;
import java.util.Optional;

/** The status of a restore while it is being changed. */
final class RestoreDraft {
    private static final int UID_CHARACTERS = 13;

    final BackupRestore restore;
    private Phase phase;
    private String message;
    private boolean troubled;
    private String volumeUid;
    private String sourceVolumeId;
    private String applied;
    private long appliedSerial;
    private String lastCopyOf;
    private String lastCopyAt;
    private long fetchedBytes;
    private String applying;
    private boolean mixed;
    private long sizeBytes;
    private String filesystem;
    private String snapshot;
    private boolean stopped;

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

    void setMessage(String words) {
        message = words;
        troubled = false;
    }

    void setProblem(String words) {
        message = words;
        troubled = true;
    }

    void enter(Phase next) {
        phase = next;
        setMessage("");
    }

    void fail(String why) {
        phase = Phase.FAILED;
        setProblem(why);
    }

    void claimVolume(String uid) {
        volumeUid = uid;
        setMessage("");
    }

    /** The agent is about to write this backup into the volume. */
    void beginBackup(String backup) {
        if (!applying.equals(backup)) {
            mixed |= !applying.isEmpty();
            applying = backup;
            enter(Phase.RESTORING);
        }
    }

    /** An empty {@code backupFilesystem} keeps the one that is known. */
    void describeSource(String volumeId, long backupSizeBytes, String backupFilesystem) {
        sourceVolumeId = volumeId;
        sizeBytes = Math.max(sizeBytes, backupSizeBytes);
        if (!backupFilesystem.isEmpty()) {
            filesystem = backupFilesystem;
        }
    }

    void finishBackup(CopyResult result, String now) {
        if (!applying.isEmpty()) {
            applied = applying;
            appliedSerial = result.getSnapshotSerial();
            applying = "";
            mixed = false;
            lastCopyOf = Instant.ofEpochMilli(result.getTakenUnixMillis()).toString();
            lastCopyAt = now;
            fetchedBytes = result.getTransferredBytes();
        }
        enter(result.getLast() ? Phase.PROMOTING : Phase.STANDBY);
    }

    void snapshotTaken(String name) {
        snapshot = name;
        setMessage("");
    }

    /** The agent no longer writes to the volume, so it can be reverted. */
    void agentStopped() {
        stopped = true;
    }

    void finishPromotion() {
        applying = "";
        mixed = false;
        snapshot = "";
        enter(Phase.READY);
        if (cancelled()) {
            setMessage("it was cancelled, and the volume has its earlier content");
        }
    }

    String snapshotOfApplied() {
        return "standby-" + restore.getMetadata().getUid().substring(0, UID_CHARACTERS) + "-" + status().appliedId();
    }

    boolean overwrites() {
        return !restore.getSpec().overwrite().isEmpty();
    }

    /** An overwrite that ends before its backup is whole gives the volume its earlier content back. */
    boolean cancelled() {
        return overwrites()
                && applied.isEmpty()
                && (phase == Phase.PROMOTING || restore.getSpec().promote() == BackupRestoreSpec.Promotion.NOW);
    }

    /** Nothing is written before there is a snapshot to go back to: of a standby's last backup, or of a volume that is overwritten. */
    boolean needsSnapshot() {
        return overwrites()
                ? snapshot.isEmpty()
                : restore.getSpec().standby() && !applied.isEmpty() && !snapshot.equals(snapshotOfApplied());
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

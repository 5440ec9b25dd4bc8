package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** How far a restore has come. Only the control plane writes this. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record BackupRestoreStatus(
        @JsonPropertyDescription(
                "Pending; Restoring while a backup is applied; Standby between backups; Promoting; Ready once the volume can be attached; Failed for good.")
        @OpenEnum
        Phase phase,

        @JsonPropertyDescription("What it waits for, or what went wrong in the last attempt.")
        String message,

        @JsonPropertyDescription("The message is about a failure.")
        boolean troubled,

        @JsonPropertyDescription("The uid of the BlockVolume.")
        String volumeUid,

        @JsonPropertyDescription("The UUID of the volume whose backups it follows.")
        String sourceVolumeId,

        @JsonPropertyDescription("The manifest of the last backup that was applied whole.")
        String applied,

        @JsonPropertyDescription("When the snapshot in that backup was taken.")
        String lastCopyOf,

        @JsonPropertyDescription("When that backup was applied.")
        String lastCopyAt,

        @JsonPropertyDescription("How much of the volume that had to fetch.")
        long fetchedBytes,

        @JsonPropertyDescription("The manifest of a backup that is partly applied.")
        String applying,

        @JsonPropertyDescription("The volume may also hold parts of other backups.")
        boolean mixed,

        @JsonPropertyDescription("The size that the backups need.")
        long sizeBytes,

        @JsonPropertyDescription("The filesystem in the backups, if they hold one.")
        String filesystem,

        @JsonPropertyDescription("The BlockSnapshot to which a standby can go back.")
        String snapshot,

        @JsonPropertyDescription("The agent has stopped writing, so the promotion can go back to that snapshot.")
        boolean stopped,

        @JsonPropertyDescription("Orders the backup that was applied among those of its volume, whatever their dates.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        long appliedSerial) {

    public static final BackupRestoreStatus NONE =
            new BackupRestoreStatus(Phase.PENDING, "", false, "", "", "", "", "", 0, "", false, 0, "", "", false);

    public BackupRestoreStatus {
        phase = Objects.requireNonNullElse(phase, Phase.PENDING);
        message = Objects.requireNonNullElse(message, "");
        volumeUid = Objects.requireNonNullElse(volumeUid, "");
        sourceVolumeId = Objects.requireNonNullElse(sourceVolumeId, "");
        applied = Objects.requireNonNullElse(applied, "");
        lastCopyOf = Objects.requireNonNullElse(lastCopyOf, "");
        lastCopyAt = Objects.requireNonNullElse(lastCopyAt, "");
        applying = Objects.requireNonNullElse(applying, "");
        filesystem = Objects.requireNonNullElse(filesystem, "");
        snapshot = Objects.requireNonNullElse(snapshot, "");
    }

    public BackupRestoreStatus(
            Phase phase,
            String message,
            boolean troubled,
            String volumeUid,
            String sourceVolumeId,
            String applied,
            String lastCopyOf,
            String lastCopyAt,
            long fetchedBytes,
            String applying,
            boolean mixed,
            long sizeBytes,
            String filesystem,
            String snapshot,
            boolean stopped) {
        this(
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
                0);
    }

    /** The steps of a restore. */
    public enum Phase {
        @JsonProperty("Pending")
        PENDING("Pending"),
        @JsonProperty("Restoring")
        RESTORING("Restoring"),
        @JsonProperty("Standby")
        STANDBY("Standby"),
        @JsonProperty("Promoting")
        PROMOTING("Promoting"),
        @JsonProperty("Ready")
        READY("Ready"),
        @JsonProperty("Failed")
        FAILED("Failed");

        private final String text;

        Phase(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /** The id of the last backup that was applied whole; empty if none was. */
    public String appliedId() {
        return applied.substring(applied.lastIndexOf('/') + 1);
    }

    /** Whether a backup may still be begun. */
    public boolean following() {
        return phase == Phase.PENDING || phase == Phase.RESTORING || phase == Phase.STANDBY;
    }
}

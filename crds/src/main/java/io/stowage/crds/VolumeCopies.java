package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** What a policy has done for one volume. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record VolumeCopies(
        @JsonPropertyDescription("The BlockVolume.") String name,

        @JsonPropertyDescription("When its newest snapshot was taken.")
        String lastSnapshotAt,

        @JsonPropertyDescription("The id of its newest backup.")
        String lastBackup,

        @JsonPropertyDescription("When the snapshot in that backup was taken. Later writes are in no backup.")
        String lastCopyOf,

        @JsonPropertyDescription("When that backup was complete.")
        String lastCopyAt,

        @JsonPropertyDescription("What that backup sent, after compression.")
        long uploadedBytes,

        @JsonPropertyDescription("The last value of spec.request that has its snapshot and its backup.")
        String answered,

        @JsonPropertyDescription("What is under way, if anything.")
        String activity,

        @JsonPropertyDescription("What went wrong in the last attempt, if anything.")
        String problem,

        @JsonPropertyDescription("When its backups were last read and checked.")
        String lastVerifiedAt,

        @JsonPropertyDescription("That verification found damage.") @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean damaged) {

    public VolumeCopies {
        name = Objects.requireNonNullElse(name, "");
        lastSnapshotAt = Objects.requireNonNullElse(lastSnapshotAt, "");
        lastBackup = Objects.requireNonNullElse(lastBackup, "");
        lastCopyOf = Objects.requireNonNullElse(lastCopyOf, "");
        lastCopyAt = Objects.requireNonNullElse(lastCopyAt, "");
        answered = Objects.requireNonNullElse(answered, "");
        activity = Objects.requireNonNullElse(activity, "");
        problem = Objects.requireNonNullElse(problem, "");
        lastVerifiedAt = Objects.requireNonNullElse(lastVerifiedAt, "");
    }

    /** The fields of version 0.1.0. */
    public VolumeCopies(
            String name,
            String lastSnapshotAt,
            String lastBackup,
            String lastCopyOf,
            String lastCopyAt,
            long uploadedBytes,
            String answered,
            String activity,
            String problem) {
        this(
                name,
                lastSnapshotAt,
                lastBackup,
                lastCopyOf,
                lastCopyAt,
                uploadedBytes,
                answered,
                activity,
                problem,
                "",
                false);
    }
}

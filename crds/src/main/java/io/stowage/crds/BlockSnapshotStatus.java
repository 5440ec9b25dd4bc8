package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the control plane knows of a snapshot. Nothing else writes this. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record BlockSnapshotStatus(
        @JsonPropertyDescription(
                "Pending until it is taken; Ready; Unavailable while no replica with it is within reach; Failed "
                        + "if it was never taken, or is no longer in any volume.")
        @OpenEnum
        Phase phase,

        @JsonPropertyDescription("Why the snapshot is not Ready, or what its deletion waits for.")
        String message,

        @JsonPropertyDescription("The UUID of the snapshot.")
        String snapshotId,

        @JsonPropertyDescription("The UUID of the volume that holds it.")
        String volumeId,

        @JsonPropertyDescription("The size that the volume had. A clone needs at least this size.")
        long sizeBytes,

        @JsonPropertyDescription("When it was taken.") String takenAt,

        @JsonPropertyDescription("The volume had spec.formatted set when the snapshot was requested.")
        boolean formatted,

        @JsonPropertyDescription("The generation of the spec that this status answers.")
        long observedGeneration,

        @JsonPropertyDescription("Ready.") List<Condition> conditions,

        @JsonPropertyDescription("What deleting it alone would free on each replica. Absent until it is counted.")
        @Nullable
        Long ownBytes,

        @JsonPropertyDescription("The volume is encrypted, so a clone must be too.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean encrypted) {

    public BlockSnapshotStatus {
        message = Objects.requireNonNullElse(message, "");
        snapshotId = Objects.requireNonNullElse(snapshotId, "");
        volumeId = Objects.requireNonNullElse(volumeId, "");
        takenAt = Objects.requireNonNullElse(takenAt, "");
        phase = Objects.requireNonNullElse(phase, Phase.PENDING);
        conditions = conditions == null ? List.of() : List.copyOf(conditions);
    }

    /** The fields of version 0.1.0. */
    public BlockSnapshotStatus(
            Phase phase,
            String message,
            String snapshotId,
            String volumeId,
            long sizeBytes,
            String takenAt,
            boolean formatted,
            long observedGeneration,
            List<Condition> conditions) {
        this(
                phase,
                message,
                snapshotId,
                volumeId,
                sizeBytes,
                takenAt,
                formatted,
                observedGeneration,
                conditions,
                null,
                false);
    }

    /** The state of a snapshot. */
    public enum Phase {
        @JsonProperty("Pending")
        PENDING("Pending"),
        @JsonProperty("Ready")
        READY("Ready"),
        @JsonProperty("Unavailable")
        UNAVAILABLE("Unavailable"),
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

    public static final BlockSnapshotStatus NONE =
            new BlockSnapshotStatus(Phase.PENDING, "", "", "", 0, "", false, 0, List.of());
}

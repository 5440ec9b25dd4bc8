package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a policy has done. Only the control plane writes this. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record BackupPolicyStatus(
        @JsonPropertyDescription("The generation of the spec that this status answers.")
        long observedGeneration,

        @JsonPropertyDescription("The number of chosen volumes.")
        int selected,

        @JsonPropertyDescription(
                "When the volume that has waited longest last got a backup. Absent while any has none.")
        String lastCopyAt,

        @JsonPropertyDescription("The first problem, if there is any.")
        String message,

        @JsonPropertyDescription("The chosen volumes. Of more than 500, those with problems come first.")
        List<VolumeCopies> volumes,

        @JsonPropertyDescription("Which clock has jumped or is wrong, if any. Backups go on all the same.")
        String clockProblem,

        @JsonPropertyDescription("The policy's own count of time.") @Nullable
        PolicyClock clock,

        @JsonPropertyDescription("Its snapshots of deleted volumes that no age limit will remove.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int leftSnapshots)
        implements BackupPolicyStatusBuilder.With {

    public static final int VOLUMES_MAX = 500;
    public static final BackupPolicyStatus NONE = new BackupPolicyStatus(0, 0, "", "", List.of());

    public BackupPolicyStatus {
        lastCopyAt = Objects.requireNonNullElse(lastCopyAt, "");
        message = Objects.requireNonNullElse(message, "");
        volumes = volumes == null ? List.of() : List.copyOf(volumes);
        clockProblem = Objects.requireNonNullElse(clockProblem, "");
    }

    public BackupPolicyStatus(
            long observedGeneration, int selected, String lastCopyAt, String message, List<VolumeCopies> volumes) {
        this(observedGeneration, selected, lastCopyAt, message, volumes, "", null, 0);
    }
}

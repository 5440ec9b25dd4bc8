package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which volumes to protect, when, and where. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record BackupPolicySpec(
        @JsonPropertyDescription("A volume must meet each part that is set. Without any, all volumes are chosen.")
        VolumeSelector selector,

        @JsonPropertyDescription(
                "A period such as 15m or 1d, five cron fields in UTC, or never. A volume gets its first snapshot at once.")
        @Required
        @Size(min = 1, max = 200)
        String schedule,

        @JsonPropertyDescription(
                "What is past either limit is removed, but never a volume's newest backup or snapshot.")
        Retention retention,

        @JsonPropertyDescription("Where to copy the snapshots. Without it they only stay in the cluster.") @Nullable
        BackupPlace destination,

        @JsonPropertyDescription("Each new value takes one more snapshot of every chosen volume, and copies it.")
        @Size(max = 64)
        String request)
        implements BackupPolicySpecBuilder.With {

    public BackupPolicySpec {
        selector = Objects.requireNonNullElse(selector, VolumeSelector.ALL);
        retention = Objects.requireNonNullElse(retention, Retention.DEFAULT);
        schedule = Objects.requireNonNullElse(schedule, "");
        request = Objects.requireNonNullElse(request, "");
    }

    /** Throws an {@link IllegalArgumentException} that names the first field that is invalid. */
    public void validate() {
        selector.validate();
        Schedule.parse(schedule);
        retention.validate();
        if (destination != null) {
            destination.validate();
        }
    }
}

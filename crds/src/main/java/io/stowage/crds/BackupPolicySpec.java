package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which volumes to protect, when, and where. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(
        value = "!has(self.verifySchedule) || has(self.destination)",
        message = BackupPolicySpec.VERIFY_NEEDS_DESTINATION)
@Withers
public record BackupPolicySpec(
        @JsonPropertyDescription("A volume must meet each part that is set. Without any, all volumes are chosen.")
        VolumeSelector selector,

        @JsonPropertyDescription(
                "A period such as 15m or 1d, five cron fields, or never. A volume gets its first snapshot at once.")
        @Required
        @Size(min = 1, max = 200)
        @ValidationRule(value = Schedule.FORM_RULE, message = Schedule.FORM)
        @ValidationRule(value = Schedule.DATE_RULE, message = "that day never comes")
        @ValidationRule(value = Schedule.ZONE_RULE, message = Schedule.ZONE)
        String schedule,

        @JsonPropertyDescription(
                "What is past either limit is removed, but never a volume's newest backup or snapshot.")
        Retention retention,

        @JsonPropertyDescription("Where to copy the snapshots. Without it they only stay in the cluster.") @Nullable
        BackupPlace destination,

        @JsonPropertyDescription("Each new value takes one more snapshot of every chosen volume, and copies it.")
        @Size(max = 64)
        String request,

        @JsonPropertyDescription("The zone of cron fields, such as Europe/Berlin. The default is UTC.")
        @Size(min = 1, max = 64)
        @ValidationRule(
                value = "self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
                message = Schedule.ZONE)
        String timeZone,

        @JsonPropertyDescription(
                "When to read and check every backup that is kept, written as the schedule is. The default is never.")
        @Size(min = 1, max = 200)
        @ValidationRule(value = Schedule.FORM_RULE, message = Schedule.FORM)
        @ValidationRule(value = Schedule.DATE_RULE, message = "that day never comes")
        @ValidationRule(value = Schedule.ZONE_RULE, message = Schedule.ZONE)
        String verifySchedule,

        @JsonPropertyDescription(
                "Takes snapshots at one instant: Pod for the chosen claims of each pod, Policy for all chosen volumes.")
        @Nullable
        @OpenEnum
        Grouping groupBy,

        @JsonPropertyDescription("Freeze mounted filesystems while their snapshots are taken.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean freeze)
        implements BackupPolicySpecBuilder.With {
    static final String VERIFY_NEEDS_DESTINATION = "a policy without a destination has no backups to verify";

    public BackupPolicySpec {
        selector = Objects.requireNonNullElse(selector, VolumeSelector.ALL);
        retention = Objects.requireNonNullElse(retention, Retention.DEFAULT);
        schedule = Objects.requireNonNullElse(schedule, "");
        request = Objects.requireNonNullElse(request, "");
        timeZone = Objects.requireNonNullElse(timeZone, "");
        verifySchedule = Objects.requireNonNullElse(verifySchedule, "");
    }

    /** The fields of version 0.1.0. */
    public BackupPolicySpec(
            VolumeSelector selector,
            String schedule,
            Retention retention,
            @Nullable BackupPlace destination,
            String request) {
        this(selector, schedule, retention, destination, request, "", "", null, false);
    }

    /** Which volumes are snapshotted together. */
    public enum Grouping {
        @JsonProperty("Pod")
        POD,
        @JsonProperty("Policy")
        POLICY
    }

    public Schedule snapshotTimes() {
        return Schedule.parse(schedule, timeZone);
    }

    public Schedule verifyTimes() {
        return Schedule.parse(verifySchedule.isEmpty() ? "never" : verifySchedule, timeZone);
    }

    /** Throws an {@link IllegalArgumentException} that names the first field that is invalid. */
    public void validate() {
        selector.validate();
        snapshotTimes();
        verifyTimes();
        if (destination == null && !verifySchedule.isEmpty()) {
            throw new IllegalArgumentException(VERIFY_NEEDS_DESTINATION);
        }
        retention.validate();
        if (destination != null) {
            destination.validate();
        }
    }
}

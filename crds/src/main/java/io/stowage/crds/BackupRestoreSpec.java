package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which backup to restore, and into what kind of volume. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(
        value = "self.volume == oldSelf.volume && self.standby == oldSelf.standby",
        message = "volume and standby cannot be changed")
@ValidationRule(
        value = "!self.standby || !has(self.backup)",
        message = "a standby follows the newest backup, so it names none")
@ValidationRule(
        value =
                "has(self.overwrite) == has(oldSelf.overwrite) && (!has(self.overwrite) || self.overwrite == oldSelf.overwrite)",
        message = "overwrite cannot be changed")
@ValidationRule(value = "!self.standby || !has(self.overwrite)", message = "a standby overwrites no volume")
@Withers
public record BackupRestoreSpec(
        @JsonPropertyDescription("Where the backups are. Read-only access is enough.") @Required
        BackupPlace source,

        @JsonPropertyDescription("The name that the volume had when it was backed up.")
        @Required
        @Size(min = 1, max = Names.VOLUME_LENGTH_MAX)
        String volume,

        @JsonPropertyDescription("That volume's UUID. Needed only if several volumes had the name.") @Size(max = 36)
        String volumeId,

        @JsonPropertyDescription("The id of the backup. The default is the newest.")
        @Pattern(BackupRestoreSpec.BACKUP_ID)
        String backup,

        @JsonPropertyDescription("The size to make the volume with. It grows to the backup's size if that is larger.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String size,

        @JsonPropertyDescription("The number of replicas to make the volume with.")
        @Required
        @Min(1)
        @Max(BlockVolumeSpec.REPLICAS_MAX)
        int replicas,

        @JsonPropertyDescription(
                "Follow the newest backup until promote is set. Until then the volume cannot be attached.")
        @Default("false")
        boolean standby,

        @JsonPropertyDescription("How often a standby looks for a newer backup. The default is 1m.")
        @Pattern(BackupRestoreSpec.INTERVAL)
        String interval,

        @JsonPropertyDescription(
                "Ends a standby. Newest first applies the newest backup. Now needs no access to the backups, and keeps the last that was applied whole. With overwrite, Now gives the volume its earlier content back.")
        @Nullable
        @OpenEnum
        Promotion promote,

        @JsonPropertyDescription(
                "The UUID of an existing, detached volume of this name, whose content is replaced. Without it, no volume is overwritten.")
        @Size(min = 36, max = 36)
        String overwrite,

        @JsonPropertyDescription("The parity to make the volume with, such as 4+2. Its replicas follow from that.")
        @Pattern(ParityScheme.PATTERN)
        String parity)
        implements BackupRestoreSpecBuilder.With {

    static final String BACKUP_ID = "^[0-9]{8}-[0-9]{6}-[0-9]{3}$";
    static final String INTERVAL = "^[1-9][0-9]{0,5}[smhd]$";
    private static final Duration INTERVAL_DEFAULT = Duration.ofMinutes(1);

    public BackupRestoreSpec {
        source = Objects.requireNonNullElse(source, new BackupPlace("", "", "", "", ""));
        volume = Objects.requireNonNullElse(volume, "");
        volumeId = Objects.requireNonNullElse(volumeId, "");
        backup = Objects.requireNonNullElse(backup, "");
        size = Objects.requireNonNullElse(size, "");
        interval = Objects.requireNonNullElse(interval, "");
        overwrite = Objects.requireNonNullElse(overwrite, "");
        parity = Objects.requireNonNullElse(parity, "");
    }

    /** The fields of version 0.1.0. */
    public BackupRestoreSpec(
            BackupPlace source,
            String volume,
            String volumeId,
            String backup,
            String size,
            int replicas,
            boolean standby,
            String interval,
            @Nullable Promotion promote) {
        this(source, volume, volumeId, backup, size, replicas, standby, interval, promote, "", "");
    }

    /** The ways to end a standby. */
    public enum Promotion {
        @JsonProperty("Newest")
        NEWEST("Newest"),
        @JsonProperty("Now")
        NOW("Now");

        private final String text;

        Promotion(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    public BlockVolumeSpec volumeSpec() {
        BlockVolumeSpec spec = BlockVolumeSpec.of(
                size.isEmpty() ? Sizes.VOLUME_BYTES_MIN : Sizes.volumeBytes(Sizes.parse(size)), replicas);
        return parity.isEmpty() ? spec : spec.withParityScheme(ParityScheme.parse(parity));
    }

    public Duration pollInterval() {
        return Durations.parse(interval, INTERVAL_DEFAULT).orElse(INTERVAL_DEFAULT);
    }

    /** Throws an {@link IllegalArgumentException} that names the first field that is invalid. */
    public void validate() {
        source.validate();
        Names.checkVolume(volume);
        volumeSpec().validate();
        if (standby && !overwrite.isEmpty()) {
            throw new IllegalArgumentException("a standby overwrites no volume");
        }
        if (!backup.isEmpty() && (standby || !backup.matches(BACKUP_ID))) {
            throw new IllegalArgumentException(
                    standby
                            ? "a standby follows the newest backup, so it names none"
                            : "'" + backup + "' is not the id of a backup, such as 20261201-023000-125");
        }
        if (!interval.isEmpty() && !interval.matches(INTERVAL)) {
            throw new IllegalArgumentException(
                    "the interval must be a time such as 30s, 5m or 1h, not '" + interval + "'");
        }
    }
}

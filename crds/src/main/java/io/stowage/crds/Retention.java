package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** How long a policy keeps what it makes. The newest backup and snapshot of a volume always stay. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record Retention(
        @JsonPropertyDescription("How many to keep of each volume. The default is 7, or with an age, no limit.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        @Min(1)
        @Max(Retention.COUNT_MAX)
        int count,

        @JsonPropertyDescription(
                "Remove what is older than this, such as 36h, 30d or 720h0m0s. Only time in which an operator runs counts.")
        @Pattern(Durations.COMPOUND_PATTERN)
        String age,

        @JsonPropertyDescription(
                "A lower limit for the snapshots, which take space in the pools. There are never more than 200.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        @Min(1)
        @Max(Retention.SNAPSHOTS_MAX)
        int snapshots) {

    public static final Retention DEFAULT = new Retention(0, "", 0);
    static final int COUNT_MAX = 10_000;
    /** Leaves room among a volume's 256 for snapshots that people take. */
    static final int SNAPSHOTS_MAX = 200;

    private static final int COUNT_DEFAULT = 7;

    public Retention {
        age = Objects.requireNonNullElse(age, "");
    }

    /** Zero for no limit. */
    public int backupsKept() {
        return count == 0 && age.isEmpty() ? COUNT_DEFAULT : count;
    }

    public int snapshotsKept() {
        return Math.min(backupsKept() == 0 ? SNAPSHOTS_MAX : backupsKept(), snapshots == 0 ? SNAPSHOTS_MAX : snapshots);
    }

    public Optional<Duration> ageLimit() {
        return Durations.parseCompound(age);
    }

    void validate() {
        if (!age.isEmpty() && !age.matches(Durations.COMPOUND_PATTERN)) {
            throw new IllegalArgumentException(
                    "the age to keep must be a time such as 90s, 12h, 7d, 4w or 720h0m0s, or never, not '" + age + "'");
        }
        if (count < 0 || count > COUNT_MAX || snapshots < 0 || snapshots > SNAPSHOTS_MAX) {
            throw new IllegalArgumentException("a policy keeps from 1 to " + COUNT_MAX + " backups, and from 1 to "
                    + SNAPSHOTS_MAX + " snapshots");
        }
    }
}

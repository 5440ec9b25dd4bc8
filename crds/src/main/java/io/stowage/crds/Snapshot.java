package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A snapshot's entry in its volume's record. The planner adds it, and a target takes the snapshot. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record Snapshot(
        @JsonPropertyDescription("The UUID of the snapshot.")
        String id,

        @JsonPropertyDescription("The name of its BlockSnapshot.")
        String name,

        @JsonPropertyDescription("Names its copies on the replicas. Zero until it is taken.")
        long serial,

        @JsonPropertyDescription("The size that the volume had.")
        long sizeBytes,

        @JsonPropertyDescription("When it was committed.") long takenUnixMillis,

        @JsonPropertyDescription("Its copies are being freed.")
        boolean deleting,

        @JsonPropertyDescription("For a member of a group, or with a freeze. Absent once it is taken.") @Nullable
        SnapshotTerms terms,

        @JsonPropertyDescription("Takes the place of the terms.") @Nullable
        SnapshotOutcome outcome)
        implements SnapshotBuilder.With {

    public Snapshot {
        id = Objects.requireNonNullElse(id, "");
        name = Objects.requireNonNullElse(name, "");
    }

    /** The fields of version 0.1.0. */
    public Snapshot(String id, String name, long serial, long sizeBytes, long takenUnixMillis, boolean deleting) {
        this(id, name, serial, sizeBytes, takenUnixMillis, deleting, null, null);
    }

    public static Snapshot requested(String id, String name) {
        return new Snapshot(id, name, 0, 0, 0, false);
    }

    public boolean taken() {
        return serial != 0;
    }

    public Snapshot withDeleting() {
        return withDeleting(true);
    }
}

package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** A target has taken a member of a group, and has held writes since. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotHold(
        @JsonPropertyDescription("The UUID of the snapshot.")
        String snapshotId,

        @JsonPropertyDescription("The serial that it will be committed with.")
        long serial) {
    public SnapshotHold {
        snapshotId = Objects.requireNonNullElse(snapshotId, "");
    }
}

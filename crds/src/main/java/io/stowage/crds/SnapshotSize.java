package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** One snapshot's part of a {@link SnapshotSpace}. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotSize(
        @JsonPropertyDescription("The serial that the snapshot has in the record.")
        long serial,

        @JsonPropertyDescription("What deleting it alone would free. Absent until it is counted.") @Nullable
        Long ownBytes) {}

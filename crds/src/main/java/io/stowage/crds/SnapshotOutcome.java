package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** How far the target has met the terms of a snapshot. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotOutcome(
        @JsonPropertyDescription("The round that ended its hold. Members with equal rounds are of one instant.")
        String round,

        @JsonPropertyDescription("The filesystem, if any, was frozen throughout.")
        boolean frozen,

        @JsonPropertyDescription("Why a term was not met.") String problem) {
    public SnapshotOutcome {
        round = Objects.requireNonNullElse(round, "");
        problem = Objects.requireNonNullElse(problem, "");
    }
}

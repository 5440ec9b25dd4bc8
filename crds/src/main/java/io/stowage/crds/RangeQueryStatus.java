package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** One part of the answer to a query. Only the control plane writes this. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record RangeQueryStatus(
        @JsonPropertyDescription("The generation of the spec that this status answers.")
        long observedGeneration,

        @JsonPropertyDescription("The list is complete up to this byte.")
        long reached,

        @JsonPropertyDescription(
                "In blocks of 4 KiB, from the volume's start: a gap, the length of a range, the next gap, and so on.")
        String blocks,

        @JsonPropertyDescription("Why there is no list.") String problem) {
    public static final RangeQueryStatus NONE = new RangeQueryStatus(0, 0, "", "");

    public RangeQueryStatus {
        blocks = Objects.requireNonNullElse(blocks, "");
        problem = Objects.requireNonNullElse(problem, "");
    }
}

package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** A policy's own count of time, which no jump of a wall clock moves. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record PolicyClock(
        @JsonPropertyDescription("How long an operator has run the policy. Retention measures ages with this.")
        long uptimeMillis,

        @JsonPropertyDescription("The operator's wall clock at that uptime.")
        String readAt,

        @JsonPropertyDescription("The last jump of that clock, for a day after it was noticed.")
        String jump,

        @JsonPropertyDescription("The uptime at which that jump was noticed.")
        long jumpUptimeMillis) {

    public PolicyClock {
        readAt = Objects.requireNonNullElse(readAt, "");
        jump = Objects.requireNonNullElse(jump, "");
    }
}

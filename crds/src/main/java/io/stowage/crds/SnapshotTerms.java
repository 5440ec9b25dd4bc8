package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** What a target must do around a snapshot, besides taking it. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotTerms(
        @JsonPropertyDescription("For a member of a group: how long writes are held at most for the other members.")
        int holdSeconds,

        @JsonPropertyDescription("The volume's filesystem is frozen first.")
        boolean freeze,

        @JsonPropertyDescription("The hold that may end, since every member has reported one.")
        long releasedSerial,

        @JsonPropertyDescription("A hash of the serials of all those holds.")
        String round) {
    public SnapshotTerms {
        round = Objects.requireNonNullElse(round, "");
    }

    public SnapshotTerms released(long serial, String newRound) {
        return new SnapshotTerms(holdSeconds, freeze, serial, newRound);
    }
}

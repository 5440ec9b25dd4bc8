package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Objects;

/** Which ranges to list. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record RangeQuerySpec(
        @JsonPropertyDescription("The BlockSnapshot.") @Required @Size(min = 1, max = Names.VOLUME_LENGTH_MAX)
        String snapshot,

        @JsonPropertyDescription(
                "Another BlockSnapshot of the same volume. Without it, the ranges with data are listed.")
        @Size(max = Names.VOLUME_LENGTH_MAX)
        String base,

        @JsonPropertyDescription("The byte at which the list starts. Set it to status.reached for the next part.")
        @Min(0)
        long offset) {
    public RangeQuerySpec {
        snapshot = Objects.requireNonNullElse(snapshot, "");
        base = Objects.requireNonNullElse(base, "");
    }

    /** Throws an {@link IllegalArgumentException} that names the first field that is invalid. */
    public void validate() {
        Names.checkSnapshot(snapshot);
        if (!base.isEmpty()) {
            Names.checkSnapshot(base);
        }
        if (offset < 0) {
            throw new IllegalArgumentException("the offset cannot be negative");
        }
    }
}

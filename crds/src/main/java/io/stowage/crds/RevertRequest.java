package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Objects;
import java.util.UUID;

/** A request to give a detached volume the content of one of its snapshots. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record RevertRequest(
        @JsonPropertyDescription("The name of a BlockSnapshot of this volume.")
        @Required
        @Size(min = 1, max = Names.VOLUME_LENGTH_MAX)
        String snapshot,

        @JsonPropertyDescription("Any text. Each new value asks for one revert.") @Required @Size(min = 1, max = 64)
        String request) {

    public RevertRequest {
        snapshot = Objects.requireNonNullElse(snapshot, "");
        request = Objects.requireNonNullElse(request, "");
    }

    public static RevertRequest to(String snapshot) {
        return new RevertRequest(snapshot, UUID.randomUUID().toString());
    }
}

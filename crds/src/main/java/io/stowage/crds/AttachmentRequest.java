package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Objects;
import java.util.UUID;

/** A request to serve the volume on a node. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record AttachmentRequest(
        @JsonPropertyDescription("The node whose agent serves the volume.") @Required @Size(min = 1, max = 253)
        String node,

        @JsonPropertyDescription("Any text. A new value makes a new attachment, also on the same node.") @Size(max = 64)
        String request) {

    public AttachmentRequest {
        node = Objects.requireNonNullElse(node, "");
        request = Objects.requireNonNullElse(request, "");
    }

    /** A request that differs from all earlier ones, so that a detach just before it cannot go unnoticed. */
    public static AttachmentRequest to(String node) {
        return new AttachmentRequest(node, UUID.randomUUID().toString());
    }
}

package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Objects;
import java.util.UUID;

/** A request to attach a shared volume to one more node. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SharerRequest(
        @JsonPropertyDescription("The node whose agent serves a LUN of the volume.") @Required @Size(min = 1, max = 253)
        String node,

        @JsonPropertyDescription("Any text. A new value makes a new attachment, also on the same node.") @Size(max = 64)
        String request,

        @JsonPropertyDescription("The target refuses this node's writes and reservations.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean readOnly) {
    public SharerRequest {
        node = Objects.requireNonNullElse(node, "");
        request = Objects.requireNonNullElse(request, "");
    }

    /** A request that differs from all earlier ones. */
    public static SharerRequest to(String node, boolean readOnly) {
        return new SharerRequest(node, UUID.randomUUID().toString(), readOnly);
    }
}

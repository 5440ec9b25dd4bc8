package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** One node's attachment of a shared volume. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record Sharer(
        @JsonPropertyDescription("The UUID of this attachment.")
        String id,

        @JsonPropertyDescription("The node that has a LUN of the volume.")
        String node,

        @JsonPropertyDescription("The request in spec.attachments that this answers.")
        String request,

        @JsonPropertyDescription("The target refuses this node's writes and reservations.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean readOnly,

        @JsonPropertyDescription("The boot of the node in which it was last served.")
        String servedBootId,

        @JsonPropertyDescription("Writes were lost that a consumer in that boot may rely on.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean lostWrites,

        @JsonPropertyDescription("That consumer was still running, so I/O fails until the node is attached anew.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean failed)
        implements SharerBuilder.With {
    public Sharer {
        id = Objects.requireNonNullElse(id, "");
        node = Objects.requireNonNullElse(node, "");
        request = Objects.requireNonNullElse(request, "");
        servedBootId = Objects.requireNonNullElse(servedBootId, "");
    }

    public static Sharer of(String id, SharerRequest requested) {
        return new Sharer(id, requested.node(), requested.request(), requested.readOnly(), "", false, false);
    }

    public boolean answers(SharerRequest requested) {
        return node.equals(requested.node()) && request.equals(requested.request()) && readOnly == requested.readOnly();
    }
}

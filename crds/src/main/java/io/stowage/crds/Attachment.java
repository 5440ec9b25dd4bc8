package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The right of one node to run the target of a volume. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record Attachment(
        @JsonPropertyDescription("The UUID of this attachment.")
        String id,

        @JsonPropertyDescription("The node that runs the target.")
        String node,

        @JsonPropertyDescription("False for a target that only heals or scrubs, and has no LUN.")
        boolean exported,

        @JsonPropertyDescription("The value of spec.attachment.request that this attachment answers.")
        String request,

        @JsonPropertyDescription("The boot of the node in which this attachment last served.")
        String servedBootId,

        @JsonPropertyDescription(
                "Every replica lost unflushed writes under a running consumer. I/O fails until the volume is "
                        + "attached anew.")
        boolean failed)
        implements AttachmentBuilder.With {

    public Attachment {
        id = Objects.requireNonNullElse(id, "");
        node = Objects.requireNonNullElse(node, "");
        request = Objects.requireNonNullElse(request, "");
        servedBootId = Objects.requireNonNullElse(servedBootId, "");
    }

    public boolean answers(@Nullable AttachmentRequest requested) {
        return exported && requested != null && node.equals(requested.node()) && request.equals(requested.request());
    }

    public Attachment withService(String servedBootId, boolean failed) {
        return with().servedBootId(servedBootId).failed(failed).build();
    }
}

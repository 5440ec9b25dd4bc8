package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the target of the current attachment last reported. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record TargetStatus(
        @JsonPropertyDescription("The attachment that this is about.")
        String attachmentId,

        @JsonPropertyDescription("Opening, Serving, or Failed when I/O fails.") @OpenEnum
        State state,

        @JsonPropertyDescription("What the target waits for, or why it failed.")
        String message,

        @JsonPropertyDescription("The size that its LUN has.")
        long sizeBytes,

        @JsonPropertyDescription("The features that both its agent and that agent's gateway have.")
        List<String> features,

        @JsonPropertyDescription("The progress of a long reconcile of the replicas after a crash, in steps of ten.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable
        Integer reconcilePercent,

        @JsonPropertyDescription("Present from when writes are held for a group until that snapshot is committed.")
        @Nullable
        SnapshotHold hold,

        @JsonPropertyDescription("With parity, once it is counted: what waits to be folded.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable
        Long unfoldedBytes,

        @JsonPropertyDescription("Why nothing can be folded.")
        String foldProblem,

        @JsonPropertyDescription("With sharers: where their agents reach the target.")
        String address,

        @JsonPropertyDescription("The sharers that it serves, by id, and whether each is connected.")
        Map<String, Boolean> sharers)
        implements TargetStatusBuilder.With {

    public TargetStatus {
        attachmentId = Objects.requireNonNullElse(attachmentId, "");
        message = Objects.requireNonNullElse(message, "");
        foldProblem = Objects.requireNonNullElse(foldProblem, "");
        state = Objects.requireNonNullElse(state, State.OPENING);
        address = Objects.requireNonNullElse(address, "");
        sharers = sharers == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(sharers));
        features = features == null ? List.of() : List.copyOf(features);
    }

    public TargetStatus(String attachmentId, State state, String message, long sizeBytes, List<String> features) {
        this(attachmentId, state, message, sizeBytes, features, null, null, null, "", "", Map.of());
    }

    /** A target that has announced no features. */
    public TargetStatus(String attachmentId, State state, String message, long sizeBytes) {
        this(attachmentId, state, message, sizeBytes, List.of());
    }

    /** The state of a target. */
    public enum State {
        @JsonProperty("Opening")
        OPENING("Opening"),
        @JsonProperty("Serving")
        SERVING("Serving"),
        @JsonProperty("Failed")
        FAILED("Failed");

        private final String text;

        State(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }
}

package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Objects;

/**
 * How the agent of a pool is connected. It changes only when a connection begins, ends or is questioned by another
 * gateway.
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record AgentStatus(
        @JsonPropertyDescription("The host and port of its replication service.")
        String address,

        @JsonPropertyDescription("The run of a gateway that it last connected to.")
        String gateway,

        @JsonPropertyDescription("Names that connection.") String session,

        @JsonPropertyDescription("Whether that connection is open.")
        boolean connected,

        @JsonPropertyDescription(
                "When another gateway asked whether the connection is still open. Without an answer, it "
                        + "counts as closed.")
        String doubtedAt,

        @JsonPropertyDescription("Its version. Absent for 0.1.0, and when told by a control plane of 0.1.0.")
        String version,

        @JsonPropertyDescription("The features that it has announced.")
        List<String> features,

        @JsonPropertyDescription("The features of that gateway.")
        List<String> gatewayFeatures)
        implements AgentStatusBuilder.With {

    public AgentStatus {
        address = Objects.requireNonNullElse(address, "");
        gateway = Objects.requireNonNullElse(gateway, "");
        session = Objects.requireNonNullElse(session, "");
        doubtedAt = Objects.requireNonNullElse(doubtedAt, "");
        version = Objects.requireNonNullElse(version, "");
        features = features == null ? List.of() : List.copyOf(features);
        gatewayFeatures = gatewayFeatures == null ? List.of() : List.copyOf(gatewayFeatures);
    }

    /** An agent that has announced nothing. */
    public AgentStatus(String address, String gateway, String session, boolean connected, String doubtedAt) {
        this(address, gateway, session, connected, doubtedAt, "", List.of(), List.of());
    }

    public AgentStatus withConnection(boolean connected, String doubtedAt) {
        return with().connected(connected).doubtedAt(doubtedAt).build();
    }
}

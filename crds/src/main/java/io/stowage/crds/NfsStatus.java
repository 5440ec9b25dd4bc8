package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** The NFS server of a volume whose files are shared. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record NfsStatus(
        @JsonPropertyDescription("The address of its Service, which stays for as long as the volume does.")
        String address,

        @JsonPropertyDescription("Its pod, as NAMESPACE/NAME. Absent while no node mounts the files.")
        String pod,

        @JsonPropertyDescription("The pod takes connections.")
        boolean ready,

        @JsonPropertyDescription("Why it does not.") String message)
        implements NfsStatusBuilder.With {
    public NfsStatus {
        address = Objects.requireNonNullElse(address, "");
        pod = Objects.requireNonNullElse(pod, "");
        message = Objects.requireNonNullElse(message, "");
    }
}

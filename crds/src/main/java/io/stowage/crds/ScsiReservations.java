package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The SCSI reservations of a shared volume. An initiator is named NODE/PORT. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record ScsiReservations(
        @JsonPropertyDescription("Raised by every change of the registrations.")
        long generation,

        @JsonPropertyDescription("The type of the persistent reservation, as in SPC-4. Zero for none.")
        int type,

        @JsonPropertyDescription("The initiator that took it.")
        String holder,

        @JsonPropertyDescription("The registered keys in hex, by initiator.")
        Map<String, String> keys,

        @JsonPropertyDescription("APTPL: the registrations stay when the last node detaches.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean throughPowerLoss,

        @JsonPropertyDescription("The session that holds a RESERVE(6) or (10).")
        String reservingSession) {
    public ScsiReservations {
        holder = Objects.requireNonNullElse(holder, "");
        keys = keys == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(keys));
        reservingSession = Objects.requireNonNullElse(reservingSession, "");
    }

    /** What is left when the last node detaches, which to SCSI is a loss of power. */
    public @Nullable ScsiReservations afterPowerLoss() {
        return throughPowerLoss ? new ScsiReservations(0, type, holder, keys, true, "") : null;
    }
}

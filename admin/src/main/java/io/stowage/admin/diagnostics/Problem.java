package io.stowage.admin.diagnostics;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Something that needs attention, such as {@code volume/data}, with the reason and the next step. */
public record Problem(Severity severity, String subject, String reason, String next) {
    /** Worst first. */
    public enum Severity {
        /** I/O waits or fails, or data is lost. */
        CRITICAL,
        /** Data has less protection than was asked for. */
        WARNING,
        NOTICE;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

package io.stowage.ui.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.stowage.admin.Waiter;
import java.io.IOException;

/**
 * An action that has passed its first checks, and has changed nothing yet.
 *
 * @param consequence what the user should know first; may be empty
 * @param nameToType empty unless the action loses data
 */
public record Plan(
        String title,
        String consequence,
        String nameToType,
        @JsonIgnore Work work) {
    /** Does the action, and returns the line that the command prints. */
    public interface Work {
        String run(Waiter waiter) throws IOException;
    }

    static Plan of(String title, Work work) {
        return new Plan(title, "", "", work);
    }

    Plan losing(String consequence, String nameToType) {
        return new Plan(title, consequence, nameToType, work);
    }

    Plan saying(String consequence) {
        return new Plan(title, consequence, nameToType, work);
    }
}

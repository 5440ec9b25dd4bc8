package io.stowage.ui.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.Waiter;
import java.io.IOException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An action that has passed its first checks, and has changed nothing yet.
 *
 * @param consequence what the user should know first; may be empty
 * @param nameToType empty unless the action loses data
 * @param uids of the resources that the consequence is about, since a name can pass to another while a dialog is open
 */
public record Plan(
        String title,
        String consequence,
        String nameToType,
        String uids,
        @JsonIgnore Work work) {
    /** Does the action, and returns the line that the command prints. */
    public interface Work {
        String run(Waiter waiter) throws IOException;
    }

    static Plan of(String title, Work work) {
        return new Plan(title, "", "", "", work);
    }

    Plan losing(String consequence, String nameToType, HasMetadata... about) {
        String uids = Stream.of(about)
                .map(resource -> resource.getMetadata().getUid())
                .collect(Collectors.joining(" "));
        return new Plan(title, consequence, nameToType, uids, work);
    }

    Plan saying(String consequence) {
        return new Plan(title, consequence, nameToType, uids, work);
    }
}

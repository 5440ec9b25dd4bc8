package io.stowage.volume.membership;

import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import java.util.function.Consumer;

/** The control plane, as a target sees it. */
public interface CommitPort {
    /**
     * Runs one of the two callbacks later, on the caller's loop. An unanswered commit may have been applied, or may yet be.
     */
    void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered);
}

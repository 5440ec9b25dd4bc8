package io.stowage.agent.transport;

import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A node's replicas, as the {@link ReplicationServer} needs them. */
public interface ServedReplicas {
    /** Serves a stream from the peer, which is the identity in the caller's certificate. */
    Port<Request> accept(String peer, Port<Reply> replies);

    /** Null unless the replica is in an open pool. */
    @Nullable
    UUID poolIdOf(String replicaId);
}

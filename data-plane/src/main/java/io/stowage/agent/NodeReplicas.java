package io.stowage.agent;

import io.stowage.agent.transport.ServedReplicas;
import io.stowage.node.Slice;
import io.stowage.node.routing.ReplicaDirectory;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Offers the node's replicas to the other agents whose connections are on one slice's loop.
 *
 * @param checkPeers false without TLS, where a peer has no identity to check
 */
record NodeReplicas(Slice slice, ReplicaDirectory directory, boolean checkPeers) implements ServedReplicas {
    @Override
    public Port<Request> accept(String peer, Port<Reply> replies) {
        Port<Request> replica = slice.accept(replies);
        return checkPeers
                ? new TargetAuthorization(slice.loop(), peer, directory::targetNodeOf, replica, replies)
                : replica;
    }

    @Override
    public @Nullable UUID poolIdOf(String replicaId) {
        return directory.poolIdOf(replicaId);
    }
}

package io.stowage.agent;

import io.stowage.agent.transport.ServedReplicas;
import io.stowage.loop.Loop;
import io.stowage.node.Node;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Offers the node's replicas to other agents.
 *
 * @param checkPeers false without TLS, where a peer has no identity to check
 */
record NodeReplicas(Loop loop, Node node, boolean checkPeers) implements ServedReplicas {
    @Override
    public Port<Request> accept(String peer, Port<Reply> replies) {
        Port<Request> replica = node.accept(replies);
        return checkPeers ? new TargetAuthorization(loop, peer, node::targetNodeOf, replica, replies) : replica;
    }

    @Override
    public @Nullable UUID poolIdOf(String replicaId) {
        return node.poolIdOf(replicaId);
    }
}

package io.stowage.agent;

import io.stowage.agent.transport.ServedReplicas;
import io.stowage.node.Shard;
import io.stowage.node.routing.ReplicaDirectory;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Offers the node's replicas to the other agents whose connections are on one shard's loop.
 *
 * @param checkPeers false without TLS, where a peer has no identity to check
 */
record NodeReplicas(Shard shard, ReplicaDirectory directory, boolean checkPeers) implements ServedReplicas {
    @Override
    public Port<Request> accept(String peer, Port<Reply> replies) {
        Port<Request> replica = shard.accept(replies);
        return checkPeers
                ? new TargetAuthorization(shard.loop(), peer, directory::targetNodeOf, replica, replies)
                : replica;
    }

    @Override
    public @Nullable UUID poolIdOf(String replicaId) {
        return directory.poolIdOf(replicaId);
    }
}

package io.stowage.agent.transport;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.grpc.ManagedChannel;
import io.stowage.loop.Invariant;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.Budget;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens replication streams to other agents, over one connection to each that lasts while it has streams. */
public final class ReplicationClient implements ReplicaConnector {
    private record Peer(String address, String node) {}

    /** @param sending shared by the streams, so that a frozen peer holds one share however many replicas it has */
    private record Connection(ManagedChannel channel, Budget.Account sending) {}

    private final NettyLoop loop;
    private final @Nullable Credentials tls;
    private final Budget sending;
    private final Map<Peer, Connection> connections = new HashMap<>();
    private final Multiset<Peer> streams = HashMultiset.create();

    public ReplicationClient(NettyLoop loop, @Nullable Credentials tls, Budget sending) {
        this.loop = loop;
        this.tls = tls;
        this.sending = sending;
    }

    @Override
    public Port<Request> connect(String node, String address, Port<Reply> replies) {
        try {
            return startStream(new Peer(address, node), replies);
        } catch (IllegalArgumentException e) {
            String reason = address.isEmpty() ? "its address is not known yet" : "its address is not valid: " + address;
            loop.execute(() -> replies.end(reason));
            return new Unconnected();
        }
    }

    private OutgoingStream startStream(Peer peer, Port<Reply> replies) {
        Connection connection = connections.computeIfAbsent(peer, this::open);
        OutgoingStream stream = new OutgoingStream(
                loop, connection.channel(), connection.sending(), replies, () -> streamEnded(peer, connection));
        streams.add(peer);
        // Targets pace their own attempts. gRPC's backoff would ignore an agent for minutes after it has come back.
        connection.channel().resetConnectBackoff();
        stream.start();
        return stream;
    }

    private void streamEnded(Peer peer, Connection connection) {
        Invariant.check(streams.remove(peer), "a stream left its connection twice");
        if (!streams.contains(peer)) {
            connections.remove(peer);
            connection.channel().shutdownNow();
        }
    }

    private Connection open(Peer peer) {
        return new Connection(
                Channels.to(peer.address(), Identities.ofNode(peer.node()), tls, loop)
                        .flowControlWindow(ReplicationMethod.REPLY_WINDOW_BYTES)
                        .maxInboundMessageSize(ReplicationMethod.MESSAGE_BYTES_MAX)
                        .build(),
                sending.newAccount());
    }

    private static final class Unconnected implements Port<Request> {
        @Override
        public void send(Request request) {
            request.payload().release();
        }

        @Override
        public void end(String reason) {}
    }
}

package io.stowage.agent.transport;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.net.HostAndPort;
import io.stowage.agent.grpc.GrpcClient;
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

/** Opens one loop's replication streams to other agents, over one connection to each that lasts while it has streams. */
public final class ReplicationClient implements ReplicaConnector {
    private record Peer(String address, String node) {}

    private record Connection(GrpcClient client, Budget.Account sending) {}

    private final NettyLoop loop;
    private final @Nullable Credentials tls;
    private final SendingAccounts sending;
    private final Map<Peer, Connection> connections = new HashMap<>();
    private final Multiset<Connection> streams = HashMultiset.create();

    public ReplicationClient(NettyLoop loop, @Nullable Credentials tls, SendingAccounts sending) {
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
        Connection connection =
                connections.compute(peer, (_, last) -> last == null || last.client.isClosed() ? open(peer) : last);
        OutgoingStream stream =
                new OutgoingStream(loop, connection.sending, replies, () -> streamEnded(peer, connection));
        streams.add(connection);
        connection.client.call(ReplicationMethod.NAME, sending.headers(), stream);
        return stream;
    }

    private void streamEnded(Peer peer, Connection connection) {
        Invariant.check(streams.remove(connection), "a stream left its connection twice");
        if (!streams.contains(connection)) {
            connections.remove(peer, connection);
            connection.client.close("its last stream has ended");
        }
    }

    private Connection open(Peer peer) {
        HostAndPort server = HostAndPort.fromString(peer.address).requireBracketsForIPv6();
        if (!server.hasPort() || server.getHost().isEmpty()) {
            throw new IllegalArgumentException(peer.address);
        }
        return new Connection(
                new GrpcClient(loop, server, Identities.ofNode(peer.node), tls, ReplicationMethod.TARGET_LIMITS),
                sending.of(loop, peer.node, peer.address));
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

package io.stowage.agent.transport;

import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.v1.PathsGrpc;
import io.stowage.protocol.v1.ProbeReply;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves this node's replicas to other agents, with an {@link IncomingStream} for each call. Also answers path checks. */
public final class ReplicationServer {
    /** Where one connection is served. {@code closed} runs when it has ended. */
    public record Seat(NettyLoop loop, ServedReplicas replicas, Runnable closed) {}

    private ReplicationServer() {}

    /** The seats are asked for on the control loop, one for each connection. */
    public static GrpcServer start(
            NettyLoop control,
            String node,
            InetSocketAddress listen,
            @Nullable Credentials tls,
            AgentMemory memory,
            Supplier<Seat> seats)
            throws IOException {
        PeerAccounts accounts = new PeerAccounts(memory);
        return GrpcServer.start(
                control, listen, tls, ReplicationMethod.REPLICA_LIMITS, () -> new Methods(node, seats.get(), accounts));
    }

    private record Methods(String node, Seat seat, PeerAccounts accounts) implements GrpcServer.Service {
        @Override
        public NettyLoop loop() {
            return seat.loop;
        }

        @Override
        public GrpcCall.@Nullable Listener accept(GrpcCall call, String method, GrpcServer.Peer peer) {
            if (method.equals(ReplicationMethod.NAME)) {
                return new IncomingStream(seat.loop, call, peer, seat.replicas, accounts);
            }
            return method.equals(PathsGrpc.getProbeMethod().getFullMethodName()) ? new Probed(node, call) : null;
        }

        @Override
        public void closed() {
            seat.closed.run();
        }
    }

    /** The answer to a {@link PathProbe}, whose request is only padding. */
    private record Probed(String node, GrpcCall call) implements GrpcCall.Listener {
        @Override
        public void onMessage(ByteBuf request) {}

        @Override
        public void onHalfClose() {
            byte[] reply = ProbeReply.newBuilder().setNode(node).build().toByteArray();
            call.respond(Map.of());
            call.send(GrpcCall.newMessage(reply.length).writeBytes(reply), () -> {});
            call.finish(Status.Code.OK, "");
        }

        @Override
        public void onEnd(String reason) {}
    }
}

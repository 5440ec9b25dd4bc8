package io.stowage.agent.transport;

import com.google.common.base.Throwables;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.netty.channel.ConnectTimeoutException;
import io.stowage.agent.transport.PathResult.Outcome;
import io.stowage.loop.NettyLoop;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.PathsGrpc;
import io.stowage.protocol.v1.ProbeRequest;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Tries the path to another agent's replication port, over a new connection with the credentials that a target has. */
public record PathProbe(NettyLoop loop, @Nullable Credentials tls) {
    /** Longer than the timeout of connecting, so that the two can be told apart. */
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);
    /** Fills several packets at any MTU. */
    private static final int LONG_MESSAGE_BYTES = 128 << 10;

    /** Blocks for up to ten seconds, so never call it on a loop. */
    public PathResult probe(String node, String address) {
        ManagedChannel channel;
        try {
            channel = Channels.to(address, Identities.ofNode(node), tls, loop).build();
        } catch (IllegalArgumentException e) {
            return new PathResult(Outcome.FAILED, node, address, "the address is not valid");
        }
        Outcome ifLate = Outcome.SILENT;
        try {
            String answering = send(channel, 0);
            if (!answering.equals(node)) {
                return new PathResult(Outcome.WRONG_NODE, node, address, answering);
            }
            ifLate = Outcome.LONG_PACKETS_LOST;
            send(channel, LONG_MESSAGE_BYTES);
            return new PathResult(Outcome.OK, node, address, "");
        } catch (StatusRuntimeException e) {
            return switch (e.getStatus().getCode()) {
                // An agent of 0.1.0 lacks the method, but has answered.
                case UNIMPLEMENTED -> new PathResult(Outcome.OK, node, address, "");
                case DEADLINE_EXCEEDED -> new PathResult(ifLate, node, address, "");
                default -> failure(node, address, e.getStatus());
            };
        } finally {
            channel.shutdownNow();
        }
    }

    private static String send(ManagedChannel channel, int bytes) {
        return PathsGrpc.newBlockingStub(channel)
                .withDeadlineAfter(CALL_TIMEOUT)
                .probe(ProbeRequest.newBuilder()
                        .setPadding(ByteString.copyFrom(new byte[bytes]))
                        .build())
                .getNode();
    }

    private static PathResult failure(String node, String address, Status status) {
        for (Throwable cause : Throwables.getCausalChain(status.asException())) {
            String message = String.valueOf(cause.getMessage());
            Outcome outcome = switch (cause) {
                case ConnectTimeoutException _ -> Outcome.TIMED_OUT;
                case NoRouteToHostException _ -> Outcome.NO_ROUTE;
                case ConnectException _ when message.contains("refused") -> Outcome.REFUSED;
                case CertificateException _ -> Outcome.WRONG_CERTIFICATE;
                default -> Outcome.FAILED;
            };
            if (outcome != Outcome.FAILED) {
                return new PathResult(outcome, node, address, outcome == Outcome.WRONG_CERTIFICATE ? message : "");
            }
        }
        return new PathResult(Outcome.FAILED, node, address, Channels.describe(status));
    }
}

package io.stowage.e2e.security;

import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.protocol.tls.Certificates;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.EnrollRequest;
import io.stowage.protocol.v1.EnrollmentGrpc;
import io.stowage.protocol.v1.GatewayGrpc;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.function.Consumer;

/** Calls a test's own gateway or agent on loopback with some credentials, and says how the call ended. */
public record Caller(ChannelCredentials credentials, int port) {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    String watch(String node) {
        return call(
                Identities.GATEWAY,
                channel -> gateway(channel)
                        .watch(WatchRequest.newBuilder().setNode(node).build())
                        .next());
    }

    String report(String node) {
        return call(
                Identities.GATEWAY,
                channel -> gateway(channel)
                        .report(NodeReport.newBuilder().setNode(node).build()));
    }

    String commit(String node) {
        CommitRequest request =
                CommitRequest.newBuilder().setNode(node).setVolumeName("none").build();
        return call(Identities.GATEWAY, channel -> gateway(channel).commit(request));
    }

    public String enroll(String node, String token) throws GeneralSecurityException {
        EnrollRequest request = EnrollRequest.newBuilder()
                .setNode(node)
                .setToken(token)
                .setPublicKey(
                        ByteString.copyFrom(Certificates.newKeys().getPublic().getEncoded()))
                .build();
        return call(
                Identities.GATEWAY,
                channel -> EnrollmentGrpc.newBlockingStub(channel)
                        .withDeadlineAfter(TIMEOUT)
                        .enroll(request));
    }

    /** The opening has no record, so a replica that lets it through refuses it as another volume's. */
    String open(String node, String replicaId) {
        return stream(
                node,
                Op.OPEN,
                OpenRequest.newBuilder().setReplicaId(replicaId).build().toByteArray());
    }

    /** For a join that the target's node refuses. */
    String join(String targetNode, JoinRequest join) {
        return stream(targetNode, Op.JOIN, join.toByteArray());
    }

    private String stream(String node, Op first, byte[] payload) {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, new Request(first, 1, Request.HEAD, 0, 0, Unpooled.wrappedBuffer(payload)));
        FrameCodec.appendChecksum(batch);
        MethodDescriptor<byte[], byte[]> method = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
                .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
                .setFullMethodName("stowage.v1.Replication/Stream")
                .build();
        return call(Identities.ofNode(node), channel -> {
            var stream = ClientCalls.blockingBidiStreamingCall(
                    channel, method, CallOptions.DEFAULT.withDeadlineAfter(TIMEOUT));
            try {
                stream.write(ByteBufUtil.getBytes(batch));
                while (stream.hasNext()) {
                    stream.read();
                }
            } catch (StatusException e) {
                throw e.getStatus().asRuntimeException();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
    }

    private static GatewayGrpc.GatewayBlockingStub gateway(ManagedChannel channel) {
        return GatewayGrpc.newBlockingStub(channel).withDeadlineAfter(TIMEOUT);
    }

    private String call(String server, Consumer<ManagedChannel> call) {
        ManagedChannel channel = Grpc.newChannelBuilderForAddress("127.0.0.1", port, credentials)
                .proxyDetector(_ -> null)
                .overrideAuthority(server)
                .build();
        try {
            call.accept(channel);
            return "OK";
        } catch (StatusRuntimeException e) {
            return e.getMessage();
        } finally {
            channel.shutdownNow();
        }
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

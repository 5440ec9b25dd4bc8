package io.stowage.agent.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.block.AlignedBuffers;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Our two ends of a stream with each other, and each with grpc-java, over real sockets. */
@Timeout(60)
class WireTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    private static final String FAREWELL = "ended: 100% sure, a+b, naïve";

    enum Ends {
        OURS,
        OLD_TARGET,
        OLD_REPLICA
    }

    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final NettyLoop target = new NettyLoop(bugs::add);
    private final NettyLoop replica = new NettyLoop(bugs::add);
    private final AgentMemory memory = AgentMemory.of(AgentMemory.DEFAULT_BYTES);
    private final ReplicationClient client = new ReplicationClient(target, null, new SendingAccounts(memory.sending()));
    private final List<AutoCloseable> servers = new ArrayList<>();
    private final List<Boolean> aligned = new CopyOnWriteArrayList<>();

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable server : servers) {
            server.close();
        }
        target.close();
        replica.close();
        assertThat(bugs).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void payloadsOfEverySizeComeBackWholeAndInOrderAndThenTheReason(Ends ends) throws Exception {
        Stream stream = new Stream(
                ends == Ends.OLD_TARGET ? new FirstReleaseClient(target) : client, "127.0.0.1:" + serve(ends));
        Random random = new Random(1);
        List<byte[]> sent = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            byte[] payload = new byte[i == 0 ? 0 : random.nextInt(1 << random.nextInt(21))];
            random.nextBytes(payload);
            sent.add(payload);
            stream.send(Op.WRITE, payload);
            if (i == 0) {
                assertThat(stream.answers.take()).isEmpty();
            }
        }
        stream.send(Op.FLUSH, new byte[0]);

        for (byte[] payload : sent.subList(1, sent.size())) {
            assertThat(Arrays.mismatch(stream.answers.take(), payload)).isEqualTo(-1);
        }
        assertThat(stream.ended.get()).isEqualTo(FAREWELL);
        assertThat(aligned).as("fit for the disk").doesNotContain(false);
    }

    @Test
    void aThousandStreamsThatEndAtOnceLeaveTheirConnectionToTheLastOne() throws Exception {
        String address = "127.0.0.1:" + serve(Ends.OURS);
        Stream survivor = new Stream(client, address);
        List<Stream> others = IntStream.range(0, 1000)
                .mapToObj(_ -> new Stream(client, address))
                .toList();
        for (Stream other : others) {
            other.send(Op.WRITE, new byte[1]);
            other.answers.take();
        }

        target.execute(() -> others.forEach(other -> other.requests.end("detached")));
        survivor.send(Op.WRITE, new byte[] {7});

        assertThat(survivor.answers.take()).containsExactly(7);
    }

    @Test
    void aNameIsResolvedAndEachFailureToConnectEndsTheStreamWithItsCause() throws Exception {
        int port = serve(Ends.OURS);
        Stream named = new Stream(client, "localhost:" + port);
        named.send(Op.WRITE, new byte[] {7});
        assertThat(named.answers.take()).containsExactly(7);

        servers.removeFirst().close();
        assertThat(new Stream(client, "127.0.0.1:" + port).ended.get()).contains("refused");
        assertThat(new Stream(client, "").ended.get()).isEqualTo("its address is not known yet");
        assertThat(new Stream(client, "::1:80").ended.get()).startsWith("its address is not valid");
    }

    @Test
    void aPeerThatSpeaksSomethingElseLosesOnlyItsConnection() throws Exception {
        int port = serve(Ends.OURS);
        try (Socket socket = new Socket(ANY_PORT.getAddress(), port)) {
            socket.getOutputStream()
                    .write("GET /metrics HTTP/1.1\r\nHost: node\r\n\r\n".getBytes(StandardCharsets.UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1))
                    .contains("HTTP/1");
        }
        Stream stream = new Stream(client, "127.0.0.1:" + port);
        stream.send(Op.WRITE, new byte[] {7});
        assertThat(stream.answers.take()).containsExactly(7);
    }

    @Test
    void thePathCheckIsAnswered() throws IOException {
        assertThat(new PathProbe(target, null)
                        .probe("b", "127.0.0.1:" + serve(Ends.OURS))
                        .outcome())
                .isEqualTo(PathResult.Outcome.OK);
    }

    private int serve(Ends ends) throws IOException {
        if (ends == Ends.OLD_REPLICA) {
            Server server = NettyServerBuilder.forAddress(ANY_PORT)
                    .addService(ServerServiceDefinition.builder("stowage.v1.Replication")
                            .addMethod(FirstReleaseMethod.STREAM, ServerCalls.asyncBidiStreamingCall(OldEcho::new))
                            .build())
                    .build()
                    .start();
            servers.add(server::shutdownNow);
            return server.getPort();
        }
        GrpcServer server = ReplicationServer.start(
                replica, "b", ANY_PORT, null, memory, () -> new ReplicationServer.Seat(replica, new Echo(), () -> {}));
        servers.add(server);
        return server.port();
    }

    /** Answers a write with its payload, and ends the stream at a flush. */
    private final class Echo implements ServedReplicas {
        @Override
        public UUID poolIdOf(String replicaId) {
            return null;
        }

        @Override
        public Port<Request> accept(String peer, Port<Reply> replies) {
            return new Port<>() {
                @Override
                public void send(Request request) {
                    aligned.add(!request.payload().isReadable() || AlignedBuffers.isAligned(request.payload()));
                    replica.execute(() -> {
                        if (request.op() == Op.FLUSH) {
                            replies.end(FAREWELL);
                        } else {
                            replies.send(new Reply(ReplyStatus.OK, request.id(), request.payload()));
                        }
                    });
                }

                @Override
                public void end(String reason) {}
            };
        }
    }

    private record OldEcho(StreamObserver<ByteBuf> replies) implements StreamObserver<ByteBuf> {
        @Override
        public void onNext(ByteBuf batch) {
            try {
                FrameCodec.readRequests(batch, request -> {
                    if (request.op() == Op.FLUSH) {
                        replies.onError(Status.ABORTED.withDescription(FAREWELL).asException());
                    } else {
                        replies.onNext(
                                FirstReleaseMethod.batchOf(new Reply(ReplyStatus.OK, request.id(), request.payload())));
                    }
                });
            } catch (MalformedFrameException e) {
                replies.onError(e);
            }
        }

        @Override
        public void onError(Throwable error) {}

        @Override
        public void onCompleted() {}
    }

    private final class Stream implements Port<Reply> {
        final BlockingQueue<byte[]> answers = new LinkedBlockingQueue<>();
        final CompletableFuture<String> ended = new CompletableFuture<>();
        Port<Request> requests;
        private int lastId;

        Stream(ReplicaConnector connector, String address) {
            target.execute(() -> requests = connector.connect("b", address, this));
        }

        void send(Op op, byte[] payload) {
            target.execute(() -> requests.send(
                    new Request(op, ++lastId, Request.HEAD, 0, payload.length, Unpooled.wrappedBuffer(payload))));
        }

        @Override
        public void send(Reply reply) {
            answers.add(ByteBufUtil.getBytes(reply.payload()));
            reply.payload().release();
        }

        @Override
        public void end(String reason) {
            ended.complete(reason);
        }
    }
}

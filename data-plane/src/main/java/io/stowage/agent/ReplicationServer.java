package io.stowage.agent;

import com.google.common.collect.MapMaker;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.Grpc;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.TlsServerCredentials.ClientAuth;
import io.grpc.netty.NettyServerBuilder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.node.Node;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.replica.Frames;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves this node's replicas to other agents. */
final class ReplicationServer {
    /** A stream takes no more requests while this much of its answers is unsent. */
    private static final int UNSENT_BYTES_MAX = 8 << 20;

    private static final int STREAMS_PER_CONNECTION_MAX = 16_384;

    /** The replicas of a node. */
    interface Replicas {
        /** Serves a stream from the peer, which is the identity in the caller's certificate. */
        Port<Request> accept(String peer, Port<Reply> replies);

        @Nullable
        UUID poolIdOf(String replicaId);
    }

    private record AccountKey(
            @Nullable SocketAddress peer, @Nullable UUID poolId) {}

    private final NettyLoop loop;
    private final Replicas replicas;
    private final AgentMemory memory;
    private final Map<AccountKey, Intake.Accounts> accounts =
            new MapMaker().weakValues().makeMap();
    // A disk that hangs keeps what all its peers have brought, so they count together.
    private final Map<Optional<UUID>, Budget.Group> receivingByPool =
            new MapMaker().weakValues().makeMap();
    private final Map<Optional<UUID>, Budget.Group> servingByPool =
            new MapMaker().weakValues().makeMap();

    private ReplicationServer(NettyLoop loop, Replicas replicas, AgentMemory memory) {
        this.loop = loop;
        this.replicas = replicas;
        this.memory = memory;
    }

    static Server start(
            NettyLoop loop, InetSocketAddress listen, @Nullable Credentials tls, Node node, AgentMemory memory)
            throws IOException {
        ServerCredentials credentials =
                tls == null ? InsecureServerCredentials.create() : tls.forServer(ClientAuth.REQUIRE);
        return start(loop, listen, credentials, memory, new Replicas() {
            @Override
            public Port<Request> accept(String peer, Port<Reply> replies) {
                Port<Request> replica = node.accept(replies);
                return tls == null ? replica : new TargetCheck(loop, peer, node::targetNodeOf, replica, replies);
            }

            @Override
            public @Nullable UUID poolIdOf(String replicaId) {
                return node.poolIdOf(replicaId);
            }
        });
    }

    static Server start(
            NettyLoop loop,
            InetSocketAddress listen,
            ServerCredentials credentials,
            AgentMemory memory,
            Replicas replicas)
            throws IOException {
        ReplicationServer server = new ReplicationServer(loop, replicas, memory);
        ServerCallHandler<ByteBuf, ByteBuf> handler = (call, _) -> server.new Stream(call).start();
        return NettyServerBuilder.forAddress(listen, credentials)
                .channelType(EpollServerSocketChannel.class)
                .withOption(ChannelOption.SO_REUSEADDR, true)
                .bossEventLoopGroup(loop.eventLoop())
                .workerEventLoopGroup(loop.eventLoop())
                .directExecutor()
                .flowControlWindow(ReplicationMethod.REQUEST_WINDOW_BYTES)
                .maxInboundMessageSize(ReplicationMethod.MESSAGE_BYTES_MAX)
                .maxConcurrentCallsPerConnection(STREAMS_PER_CONNECTION_MAX)
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .keepAliveTime(Channels.KEEP_ALIVE.multipliedBy(3).toMillis(), TimeUnit.MILLISECONDS)
                .keepAliveTimeout(Channels.KEEP_ALIVE.toMillis(), TimeUnit.MILLISECONDS)
                .addService(ServerServiceDefinition.builder(ReplicationMethod.SERVICE)
                        .addMethod(ReplicationMethod.STREAM, handler)
                        .build())
                .build()
                .start();
    }

    private Intake.Accounts accountsFor(ServerCall<?, ?> call, Request opening) {
        AccountKey key = new AccountKey(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR), poolIdIn(opening));
        Optional<UUID> pool = Optional.ofNullable(key.poolId());
        return accounts.computeIfAbsent(
                key,
                _ -> new Intake.Accounts(
                        receivingByPool
                                .computeIfAbsent(pool, _ -> memory.receiving().newGroup())
                                .newAccount(),
                        servingByPool
                                .computeIfAbsent(pool, _ -> memory.serving().newGroup())
                                .newAccount()));
    }

    /** Null for a request that the replica will refuse. */
    private @Nullable UUID poolIdIn(Request opening) {
        try {
            return replicas.poolIdOf(
                    OpenRequest.parseFrom(opening.payload().nioBuffer()).getReplicaId());
        } catch (InvalidProtocolBufferException _) {
            return null;
        }
    }

    private final class Stream extends ServerCall.Listener<ByteBuf> implements Port<Reply>, Intake.Target {
        private final ServerCall<ByteBuf, ByteBuf> call;
        private final Outbox outbox;
        private final Port<Request> requests;
        /** From the first request on, which names the replica. */
        private @Nullable Intake intake;

        private boolean paused;
        private boolean ended;

        Stream(ServerCall<ByteBuf, ByteBuf> call) {
            this.call = call;
            outbox = new Outbox(loop, call::sendMessage, call::isReady, this::sent);
            requests = replicas.accept(Identities.ofPeer(call.getAttributes()).orElse("a stranger"), this);
        }

        Stream start() {
            Metadata headers = new Metadata();
            headers.put(Reservation.ALLOWANCE, Integer.toString(Reservation.ALLOWANCE_BYTES));
            call.sendHeaders(headers);
            call.request(1);
            return this;
        }

        @Override
        public void onMessage(ByteBuf message) {
            loop.guard(() -> {
                try {
                    read(message);
                } catch (MalformedFrameException e) {
                    end("bad request: " + e.getMessage());
                } finally {
                    message.release();
                }
            });
            paused = true;
            askForMore();
        }

        private void read(ByteBuf message) throws MalformedFrameException {
            if (ended) {
                return;
            }
            if (intake != null && Reservation.is(message)) {
                intake.reserve(Reservation.bytesIn(message));
            } else {
                Frames.readRequests(message, this::receive);
            }
        }

        private void receive(Request request) {
            if (ended) {
                request.payload().release();
                return;
            }
            if (intake == null) {
                intake = new Intake(loop, accountsFor(call, request), requests, this);
            }
            try {
                intake.receive(request);
            } catch (MalformedFrameException e) {
                end("bad request: " + e.getMessage());
            }
        }

        private void askForMore() {
            if (paused && !ended && (intake == null || intake.wantsMore()) && outbox.unsentBytes() < UNSENT_BYTES_MAX) {
                paused = false;
                call.request(1);
            }
        }

        @Override
        public void resumed() {
            if (paused) {
                loop.execute(this::askForMore);
            }
        }

        @Override
        public void send(Reply reply) {
            if (ended || intake == null) {
                reply.payload().release();
            } else {
                int heldBytes = intake.answered(reply.id());
                Frames.append(outbox.batchFor(reply.payload(), heldBytes), reply);
            }
        }

        private void sent(long heldBytes) {
            if (intake != null) {
                intake.sent(heldBytes);
            }
            resumed();
        }

        @Override
        public void grant(int bytes) {
            outbox.sendAlone(Reservation.message(bytes));
        }

        @Override
        public void queued() {
            if (!ended) {
                outbox.sendAlone(ReplicationMethod.queuedNotice());
            }
        }

        @Override
        public void onReady() {
            loop.guard(outbox::checkDrained);
        }

        @Override
        public void end(String reason) {
            if (!ended) {
                outbox.flush();
                stop(reason);
                call.close(Status.ABORTED.withDescription(reason), new Metadata());
            }
        }

        @Override
        public void onHalfClose() {
            loop.guard(() -> end("the target has finished"));
        }

        @Override
        public void onCancel() {
            loop.guard(() -> stop("the stream broke"));
        }

        @Override
        public void onComplete() {
            onCancel();
        }

        private void stop(String reason) {
            if (!ended) {
                ended = true;
                outbox.discard();
                requests.end(reason);
                if (intake != null) {
                    intake.close();
                }
            }
        }
    }
}

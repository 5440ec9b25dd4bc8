package io.stowage.agent;

import com.google.common.primitives.Ints;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.Budget;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.replica.Frames;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Replication streams to other agents, over one connection to each that lasts while it has streams. */
final class ReplicationClient implements ReplicaConnector {
    /** Messages that gRPC may deliver before it is asked for more. Requests in flight bound the answers anyway. */
    private static final int RECEIVE_CREDIT = 1024;

    private record Peer(String address, String node) {}

    private static final class Connection {
        final Peer peer;
        final ManagedChannel channel;
        /** Shared by its streams, so that a frozen peer holds one share however many replicas it has. */
        final Budget.Account sending;

        int streams;

        Connection(Peer peer, ManagedChannel channel, Budget.Account sending) {
            this.sending = sending;
            this.peer = peer;
            this.channel = channel;
        }
    }

    private final NettyLoop loop;
    private final @Nullable Credentials tls;
    private final Budget sending;
    private final Map<Peer, Connection> connections = new HashMap<>();

    ReplicationClient(NettyLoop loop, @Nullable Credentials tls, Budget sending) {
        this.sending = sending;
        this.loop = loop;
        this.tls = tls;
    }

    @Override
    public Port<Request> connect(String node, String address, Port<Reply> replies) {
        try {
            return new Stream(connections.computeIfAbsent(new Peer(address, node), this::open), replies).start();
        } catch (IllegalArgumentException e) {
            String reason = address.isEmpty() ? "its address is not known yet" : "its address is not valid: " + address;
            loop.execute(() -> replies.end(reason));
            return new Unconnected();
        }
    }

    private Connection open(Peer peer) {
        return new Connection(
                peer,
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

    /** A request waits for the replica's memory, and then for ours to copy it to. Until then it is not copied. */
    private final class Stream extends ClientCall.Listener<ByteBuf> implements Port<Request> {
        private final Connection connection;
        private final Port<Reply> replies;
        private final ClientCall<ByteBuf, ByteBuf> call;
        private final Reserver reserver = new Reserver(loop, this::sendInTurn, this::askInTurn);
        private final StepQueue steps = new StepQueue(loop);
        private final StreamAccount memory;
        private final Outbox outbox;
        private boolean answered;
        private boolean ended;
        private int received;

        Stream(Connection connection, Port<Reply> replies) {
            this.connection = connection;
            this.replies = replies;
            call = connection.channel.newCall(ReplicationMethod.STREAM, CallOptions.DEFAULT);
            memory = new StreamAccount(loop, connection.sending, replies::queued);
            outbox = new Outbox(loop, this::sendMessage, call::isReady, memory::giveBack);
        }

        Stream start() {
            connection.streams++;
            // Targets pace their own attempts; gRPC's backoff would keep a returned agent waiting for minutes.
            connection.channel.resetConnectBackoff();
            call.start(this, new Metadata());
            call.request(RECEIVE_CREDIT);
            return this;
        }

        @Override
        public void send(Request request) {
            if (ended) {
                request.payload().release();
            } else {
                reserver.send(request);
            }
        }

        private void sendInTurn(Request request) {
            ByteBuf payload = request.payload();
            int bytes = payload.readableBytes();
            steps.add(memory, bytes, payload, () -> Frames.append(outbox.batchFor(payload, bytes), request));
        }

        private void askInTurn(int bytes) {
            steps.add(memory, 0, Unpooled.EMPTY_BUFFER, () -> outbox.sendAlone(Reservation.message(bytes)));
        }

        private void sendMessage(ByteBuf message) {
            if (answered) {
                call.sendMessage(message);
            } else {
                // gRPC forgets, without closing it, a message that waits for a connection that never comes.
                call.sendMessage(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(message)));
                message.release();
            }
        }

        @Override
        public void end(String reason) {
            if (ended) {
                return;
            }
            ended = true;
            reserver.close();
            steps.close();
            outbox.discard();
            memory.stopWaiting();
            memory.giveBackAll();
            call.cancel(reason, null);
            if (--connection.streams == 0) {
                connections.remove(connection.peer);
                connection.channel.shutdownNow();
            }
        }

        /** Until the first answer, gRPC may call from elsewhere: from the thread that was resolving the address. */
        private void onLoop(Runnable task) {
            if (answered && loop.eventLoop().inEventLoop()) {
                loop.guard(task);
            } else {
                loop.execute(task);
            }
        }

        @Override
        public void onHeaders(Metadata headers) {
            Integer allowance = Ints.tryParse(Objects.requireNonNullElse(headers.get(Reservation.ALLOWANCE), ""));
            if (allowance != null) {
                onLoop(() -> reserver.allow(allowance));
            }
        }

        @Override
        public void onReady() {
            onLoop(outbox::checkDrained);
        }

        @Override
        public void onMessage(ByteBuf message) {
            onLoop(() -> receive(message));
        }

        private void receive(ByteBuf message) {
            answered = true;
            try {
                if (!ended) {
                    read(message);
                    requestMore();
                }
            } catch (MalformedFrameException e) {
                end("bad answer");
                replies.end("bad answer: " + e.getMessage());
            } finally {
                message.release();
            }
        }

        private void read(ByteBuf message) throws MalformedFrameException {
            if (Reservation.is(message)) {
                reserver.granted(Reservation.bytesIn(message));
            } else if (ReplicationMethod.isQueuedNotice(message)) {
                replies.queued();
            } else {
                Frames.readReplies(message, reply -> {
                    reserver.answered(reply.id());
                    replies.send(reply);
                });
            }
        }

        private void requestMore() {
            if (!ended && ++received == RECEIVE_CREDIT / 2) {
                call.request(received);
                received = 0;
            }
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            String reason = Channels.describe(status);
            loop.execute(() -> {
                end(reason);
                replies.end(reason);
            });
        }
    }
}

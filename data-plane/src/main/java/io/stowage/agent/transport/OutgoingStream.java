package io.stowage.agent.transport;

import com.google.common.primitives.Ints;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.Budget;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.Objects;

/**
 * A target's end of one gRPC stream. A request first waits for memory on the replica's node, and then for memory on
 * this node for gRPC's copy of it. Until it has both, its payload is not copied.
 */
final class OutgoingStream extends ClientCall.Listener<ByteBuf> implements Port<Request> {
    /** Messages that gRPC may deliver before it is asked for more. Requests in flight bound the answers anyway. */
    private static final int RECEIVE_CREDIT = 1024;

    private enum State {
        /** No message has arrived yet, so there may be no connection. */
        CONNECTING,
        CONNECTED,
        ENDED
    }

    private final NettyLoop loop;
    private final ClientCall<ByteBuf, ByteBuf> call;
    private final Port<Reply> replies;
    private final Runnable leaveConnection;
    private final ReservationGate reservations;
    private final MemoryQueue steps;
    private final StreamAccount memory;
    private final Outbox outbox;
    private State state = State.CONNECTING;
    private int creditUsed;

    /** @param leaveConnection runs once, when the stream has ended */
    OutgoingStream(
            NettyLoop loop, Channel channel, Budget.Account sending, Port<Reply> replies, Runnable leaveConnection) {
        this.loop = loop;
        this.replies = replies;
        this.leaveConnection = leaveConnection;
        call = channel.newCall(ReplicationMethod.STREAM, CallOptions.DEFAULT);
        reservations = new ReservationGate(loop, this::sendInTurn, this::askInTurn);
        steps = new MemoryQueue(loop);
        memory = new StreamAccount(loop, sending, replies::queued);
        outbox = new Outbox(loop, this::sendMessage, call::isReady, memory::giveBack);
    }

    void start() {
        call.start(this, new Metadata());
        call.request(RECEIVE_CREDIT);
    }

    @Override
    public void send(Request request) {
        if (state == State.ENDED) {
            request.payload().release();
        } else {
            reservations.send(request);
        }
    }

    private void sendInTurn(Request request) {
        ByteBuf payload = request.payload();
        int bytes = payload.readableBytes();
        steps.add(memory, bytes, payload, () -> FrameCodec.append(outbox.batchFor(payload, bytes), request));
    }

    private void askInTurn(int bytes) {
        steps.add(memory, 0, Unpooled.EMPTY_BUFFER, () -> outbox.sendAlone(Reservation.message(bytes)));
    }

    private void sendMessage(ByteBuf message) {
        if (state == State.CONNECTED) {
            call.sendMessage(message);
        } else {
            // If the connection never comes, gRPC drops the message without closing it. A pooled buffer would leak.
            call.sendMessage(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(message)));
            message.release();
        }
    }

    @Override
    public void end(String reason) {
        if (state == State.ENDED) {
            return;
        }
        state = State.ENDED;
        reservations.close();
        steps.close();
        outbox.discard();
        memory.stopWaiting();
        memory.giveBackAll();
        call.cancel(reason, null);
        leaveConnection.run();
    }

    /** Until the first answer, gRPC may call from the thread that resolved the address, and not from the loop. */
    private void onLoop(Runnable task) {
        if (state == State.CONNECTED && loop.eventLoop().inEventLoop()) {
            loop.guard(task);
        } else {
            loop.execute(task);
        }
    }

    @Override
    public void onHeaders(Metadata headers) {
        Integer allowance = Ints.tryParse(Objects.requireNonNullElse(headers.get(Reservation.ALLOWANCE), ""));
        if (allowance != null) {
            onLoop(() -> reservations.allow(allowance));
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
        try {
            if (state != State.ENDED) {
                state = State.CONNECTED;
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
            reservations.granted(Reservation.bytesIn(message));
        } else if (ReplicationMethod.isQueuedNotice(message)) {
            replies.queued();
        } else {
            FrameCodec.readReplies(message, reply -> {
                reservations.answered(reply.id());
                replies.send(reply);
            });
        }
    }

    private void requestMore() {
        if (state != State.ENDED && ++creditUsed == RECEIVE_CREDIT / 2) {
            call.request(creditUsed);
            creditUsed = 0;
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

package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.Http2Headers;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.agent.grpc.GrpcClient;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.ArrayList;
import java.util.List;

/**
 * A target's end of one gRPC stream. A request first waits for the connection, then for memory on the replica's node,
 * and then for its share of what this node may have waiting for sockets.
 */
final class OutgoingStream implements GrpcClient.Caller, Port<Request> {
    private sealed interface State {
        record Connecting(List<Request> early) implements State {}

        record Running(GrpcCall call, Outbox outbox) implements State {}

        record Ended() implements State {}
    }

    private final Loop loop;
    private final Port<Reply> replies;
    private final Runnable leaveConnection;
    private final ReservationGate reservations;
    private final MemoryQueue steps;
    private final StreamAccount memory;
    private State state = new State.Connecting(new ArrayList<>());

    /** @param leaveConnection runs once, when the stream has ended */
    OutgoingStream(Loop loop, Budget.Account sending, Port<Reply> replies, Runnable leaveConnection) {
        this.loop = loop;
        this.replies = replies;
        this.leaveConnection = leaveConnection;
        reservations = new ReservationGate(loop, this::sendInTurn, this::askInTurn);
        steps = new MemoryQueue(loop);
        memory = new StreamAccount(loop, sending, replies::queued);
    }

    @Override
    public void onStart(GrpcCall call) {
        if (state instanceof State.Connecting(List<Request> early)) {
            state = new State.Running(call, new Outbox(loop, call, memory::giveBack));
            early.forEach(this::send);
        } else {
            call.cancel();
        }
    }

    @Override
    public void send(Request request) {
        switch (state) {
            case State.Connecting(List<Request> early) -> early.add(request);
            case State.Running _ -> reservations.send(request);
            case State.Ended _ -> request.payload().release();
        }
    }

    private void sendInTurn(Request request) {
        int bytes = request.payload().readableBytes();
        steps.add(memory, bytes, request.payload(), () -> outbox().add(request, bytes));
    }

    private void askInTurn(int bytes) {
        steps.add(memory, 0, Unpooled.EMPTY_BUFFER, () -> outbox().sendAlone(Reservation.message(bytes)));
    }

    private Outbox outbox() {
        if (state instanceof State.Running running) {
            return running.outbox();
        }
        throw new AssertionError("a stream sent while it was " + state);
    }

    @Override
    public void end(String reason) {
        State before = state;
        state = new State.Ended();
        switch (before) {
            case State.Connecting(List<Request> early) ->
                early.forEach(request -> request.payload().release());
            case State.Running(GrpcCall call, Outbox outbox) -> {
                reservations.close();
                steps.close();
                outbox.discard();
                memory.stopWaiting();
                memory.giveBackAllBut(outbox.heldForUnsent());
                call.cancel();
            }
            case State.Ended _ -> {
                return;
            }
        }
        leaveConnection.run();
    }

    @Override
    public void onHeaders(Http2Headers headers) {
        Integer allowance = headers.getInt(Reservation.ALLOWANCE);
        if (allowance != null) {
            reservations.allow(allowance);
        }
    }

    @Override
    public void onMessage(ByteBuf message) {
        try {
            if (Reservation.is(message)) {
                reservations.granted(Reservation.bytesIn(message));
            } else if (ReplicationMethod.isQueuedNotice(message)) {
                replies.queued();
            } else {
                FrameCodec.readReplies(message, this::receive);
            }
        } catch (MalformedFrameException e) {
            onEnd("bad answer: " + e.getMessage());
        }
    }

    private void receive(Reply reply) {
        reservations.answered(reply.id());
        replies.send(new Reply(reply.status(), reply.id(), ReplicationMethod.keep(reply.payload())));
    }

    @Override
    public void onEnd(String reason) {
        end(reason);
        replies.end(reason);
    }
}

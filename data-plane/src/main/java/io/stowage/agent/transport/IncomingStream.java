package io.stowage.agent.transport;

import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.stowage.loop.NettyLoop;
import io.stowage.protocol.tls.Identities;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;

/**
 * A replica's end of one gRPC stream. It decodes requests, admits them as memory allows, and sends the replies.
 *
 * <p>gRPC would answer an exception in a listener by closing the stream, and go on. So each listener method runs under
 * {@link NettyLoop#guard}, which halts the agent.
 */
final class IncomingStream extends ServerCall.Listener<ByteBuf> implements Port<Reply>, RequestAdmission.Sender {
    /** A stream takes no more requests while this much of its answers is unsent. */
    private static final int UNSENT_BYTES_MAX = 8 << 20;

    private sealed interface State {
        /** The first request names the replica, and so decides which accounts pay for the stream. */
        record AwaitingFirstRequest() implements State {}

        record Running(RequestAdmission admission) implements State {}

        record Ended() implements State {}
    }

    private final NettyLoop loop;
    private final ServerCall<ByteBuf, ByteBuf> call;
    private final ServedReplicas replicas;
    private final PeerAccounts accounts;
    private final Outbox outbox;
    private final Port<Request> requests;
    private State state = new State.AwaitingFirstRequest();
    /** gRPC has delivered a message, and has not been asked for the next. */
    private boolean paused;

    IncomingStream(NettyLoop loop, ServerCall<ByteBuf, ByteBuf> call, ServedReplicas replicas, PeerAccounts accounts) {
        this.loop = loop;
        this.call = call;
        this.replicas = replicas;
        this.accounts = accounts;
        outbox = new Outbox(loop, call::sendMessage, call::isReady, this::sent);
        requests = replicas.accept(Identities.ofPeer(call.getAttributes()).orElse("a stranger"), this);
    }

    IncomingStream start() {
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
            paused = true;
            askForMore();
        });
    }

    private void read(ByteBuf message) throws MalformedFrameException {
        if (state instanceof State.Running(RequestAdmission admission) && Reservation.is(message)) {
            admission.reserve(Reservation.bytesIn(message));
        } else if (!ended()) {
            FrameCodec.readRequests(message, this::receive);
        }
    }

    private void receive(Request request) {
        if (state instanceof State.AwaitingFirstRequest) {
            state = new State.Running(new RequestAdmission(loop, accountsFor(request), requests, this));
        }
        if (!(state instanceof State.Running(RequestAdmission admission))) {
            request.payload().release();
            return;
        }
        try {
            admission.receive(request);
        } catch (MalformedFrameException e) {
            end("bad request: " + e.getMessage());
        }
    }

    private PeerAccounts.Pair accountsFor(Request opening) {
        return accounts.of(
                call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR),
                replicas.poolIdOf(OpenRequests.replicaIdOrEmpty(opening)));
    }

    private void askForMore() {
        boolean wanted = switch (state) {
            case State.AwaitingFirstRequest _ -> true;
            case State.Running(RequestAdmission admission) -> admission.wantsMore();
            case State.Ended _ -> false;
        };
        if (paused && wanted && outbox.unsentBytes() < UNSENT_BYTES_MAX) {
            paused = false;
            call.request(1);
        }
    }

    @Override
    public void resumeReading() {
        if (paused) {
            loop.execute(this::askForMore);
        }
    }

    @Override
    public void send(Reply reply) {
        if (state instanceof State.Running(RequestAdmission admission)) {
            int heldBytes = admission.answered(reply.id());
            FrameCodec.append(outbox.batchFor(reply.payload(), heldBytes), reply);
        } else {
            reply.payload().release();
        }
    }

    private void sent(long heldBytes) {
        if (state instanceof State.Running(RequestAdmission admission)) {
            admission.sent(heldBytes);
        }
        resumeReading();
    }

    @Override
    public void grant(int bytes) {
        outbox.sendAlone(Reservation.message(bytes));
    }

    @Override
    public void queued() {
        if (!ended()) {
            outbox.sendAlone(ReplicationMethod.queuedNotice());
        }
    }

    @Override
    public void onReady() {
        loop.guard(outbox::checkDrained);
    }

    @Override
    public void end(String reason) {
        if (!ended()) {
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
        if (ended()) {
            return;
        }
        State before = state;
        state = new State.Ended();
        outbox.discard();
        requests.end(reason);
        if (before instanceof State.Running(RequestAdmission admission)) {
            admission.close();
        }
    }

    private boolean ended() {
        return state instanceof State.Ended;
    }
}

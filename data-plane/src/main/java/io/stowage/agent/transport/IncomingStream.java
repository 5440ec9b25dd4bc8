package io.stowage.agent.transport;

import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.loop.Loop;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sharing.ForwardedFrames;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A replica's end of one gRPC stream. It decodes requests, admits them as memory allows, and sends the replies. */
final class IncomingStream implements GrpcCall.Listener, Port<Reply>, RequestAdmission.Sender {
    /** A stream takes no more requests while this much of its answers is unsent. */
    private static final int UNSENT_BYTES_MAX = 8 << 20;

    private sealed interface State {
        /** The first request names the replica, and so decides which accounts pay for the stream. */
        record AwaitingFirstRequest() implements State {}

        record Running(RequestAdmission admission) implements State {}

        /** @param admission still takes back the memory of replies that leave */
        record Ended(@Nullable RequestAdmission admission) implements State {}
    }

    private final Loop loop;
    private final GrpcCall call;
    private final String peerKey;
    private final ServedReplicas replicas;
    private final PeerAccounts accounts;
    private final Outbox outbox;
    private final Port<Request> requests;
    private State state = new State.AwaitingFirstRequest();
    private boolean reserves;
    private boolean forwards;

    IncomingStream(Loop loop, GrpcCall call, GrpcServer.Peer peer, ServedReplicas replicas, PeerAccounts accounts) {
        this.loop = loop;
        this.call = call;
        this.peerKey = PeerAccounts.keyOf(peer);
        this.replicas = replicas;
        this.accounts = accounts;
        outbox = new Outbox(loop, call, this::sent);
        requests = replicas.accept(peer.identity().orElse("a stranger"), this);
        call.respond(Map.of(Reservation.ALLOWANCE, Integer.toString(Reservation.ALLOWANCE_BYTES)));
    }

    @Override
    public void onMessage(ByteBuf message) {
        try {
            if (state instanceof State.Running(RequestAdmission admission) && Reservation.is(message)) {
                reserve(admission, Reservation.bytesIn(message));
            } else {
                FrameCodec.readRequests(message, this::receive);
            }
        } catch (MalformedFrameException e) {
            end("bad request: " + e.getMessage());
        }
        if (!wantsMore()) {
            call.pause();
        }
    }

    private void reserve(RequestAdmission admission, int bytes) throws MalformedFrameException {
        if (!reserves) {
            reserves = true;
            call.widenWindow(ReplicationMethod.RESERVING_WINDOW_BYTES - ReplicationMethod.REPLICA_LIMITS.windowBytes());
        }
        admission.reserve(bytes);
    }

    private void receive(Request request) {
        if (state instanceof State.AwaitingFirstRequest) {
            forwards = request.op() == Op.JOIN;
            PeerAccounts.Pair payer = forwards
                    ? accounts.ofForwarder(loop, peerKey, ForwardedFrames.volumeIdOrEmpty(request))
                    : accounts.of(loop, peerKey, replicas.poolIdOf(OpenRequests.replicaIdOrEmpty(request)));
            state = new State.Running(new RequestAdmission(loop, payer, requests, this));
        }
        if (!(state instanceof State.Running(RequestAdmission admission))) {
            request.payload().release();
            return;
        }
        if (request.op() == Op.SCSI_READ && !forwards) {
            // Its stated cost may exceed a replica's whole budget.
            request.payload().release();
            end("bad request: a replica takes no SCSI command");
            return;
        }
        try {
            admission.receive(request.withPayload(ReplicationMethod.keep(request.payload())));
        } catch (MalformedFrameException e) {
            end("bad request: " + e.getMessage());
        }
    }

    private boolean wantsMore() {
        return outbox.unsentBytes() < UNSENT_BYTES_MAX
                && !(state instanceof State.Running(RequestAdmission admission) && !admission.wantsMore());
    }

    @Override
    public void resumeReading() {
        if (wantsMore()) {
            call.resume();
        }
    }

    @Override
    public void send(Reply reply) {
        if (state instanceof State.Running(RequestAdmission admission)) {
            outbox.add(reply, admission.answered(reply.id()));
        } else {
            reply.payload().release();
        }
    }

    private void sent(long heldBytes) {
        RequestAdmission admission = switch (state) {
            case State.AwaitingFirstRequest _ -> null;
            case State.Running running -> running.admission();
            case State.Ended ended -> ended.admission();
        };
        if (admission != null) {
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
        if (!(state instanceof State.Ended)) {
            outbox.sendAlone(ReplicationMethod.queuedNotice());
        }
    }

    @Override
    public void end(String reason) {
        outbox.flush();
        onEnd(reason);
        call.finish(Status.Code.ABORTED, reason);
    }

    @Override
    public void onHalfClose() {
        end("the target has finished");
    }

    @Override
    public void onEnd(String reason) {
        if (state instanceof State.Ended) {
            return;
        }
        RequestAdmission admission = state instanceof State.Running running ? running.admission() : null;
        state = new State.Ended(admission);
        outbox.discard();
        requests.end(reason);
        if (admission != null) {
            admission.close(outbox::heldForUnsent);
        }
    }
}

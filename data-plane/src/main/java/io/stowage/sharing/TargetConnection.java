package io.stowage.sharing;

import com.google.common.collect.Comparators;
import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.InitiatorSession;
import io.stowage.protocol.v1.JoinReply;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.volume.TargetPorts;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A forwarder's way to the target that it is assigned. It joins, and joins again whenever the stream ends. */
final class TargetConnection {
    private static final Logger LOG = LoggerFactory.getLogger(TargetConnection.class);

    /** A new target's node often hears of it a moment later than this one. */
    private static final Duration RETRY_MIN = Duration.ofMillis(20);

    private static final Duration RETRY_MAX = Duration.ofMillis(500);
    private static final int JOIN_ID = -1;

    interface Listener {
        /** The sessions to name in a join. */
        List<InitiatorSession> sessions();

        /** Requests may be sent from now on. The target knows the sessions that were named. */
        void joined(JoinReply reply, List<InitiatorSession> named);

        /** Borrows the payload. False if the reply makes no sense. */
        boolean receive(Reply reply);

        /** Nothing that was sent will be answered. */
        void lost();
    }

    private sealed interface State {
        record Waiting(Loop.Timer retry) implements State {}

        record Joining(Call call, List<InitiatorSession> named) implements State {}

        record Joined(Call call) implements State {}

        record Closed() implements State {}
    }

    private final TargetPorts ports;
    private final Listener listener;
    private ForwarderAssignment assignment;
    private State state = new State.Waiting(Loop.Timer.NONE);
    private Duration retry = RETRY_MIN;
    private String problem = "";

    TargetConnection(TargetPorts ports, ForwarderAssignment assignment, Listener listener) {
        this.ports = ports;
        this.assignment = assignment;
        this.listener = listener;
    }

    boolean joined() {
        return state instanceof State.Joined;
    }

    /** Why it is not joined. */
    String problem() {
        return problem.isEmpty()
                ? "the volume is opening"
                : "waiting for the target on " + assignment.getTargetNode() + ": " + problem;
    }

    /** Goes to another target at once. The address of the same one is kept while it is unknown. */
    void follow(ForwarderAssignment later) {
        ForwarderAssignment before = assignment;
        boolean sameTarget = later.getTargetAttachmentId().equals(before.getTargetAttachmentId());
        assignment = sameTarget && later.getTargetAddress().isEmpty()
                ? later.toBuilder().setTargetAddress(before.getTargetAddress()).build()
                : later;
        if (!sameTarget || (!isLocal() && !assignment.getTargetAddress().equals(before.getTargetAddress()))) {
            retry = RETRY_MIN;
            connect();
        }
    }

    private boolean isLocal() {
        return assignment.getTargetNode().equals(ports.node());
    }

    void connect() {
        if (state instanceof State.Closed) {
            return;
        }
        leave(new State.Waiting(Loop.Timer.NONE), "the forwarder has another target");
        if (assignment.getTargetAttachmentId().isEmpty()) {
            return;
        }
        Call call = new Call(isLocal() ? ports.local() : ports.remote());
        List<InitiatorSession> sessions = listener.sessions();
        state = new State.Joining(call, sessions);
        JoinRequest join = JoinRequest.newBuilder()
                .setVolumeId(assignment.getVolumeId())
                .setTargetAttachmentId(assignment.getTargetAttachmentId())
                .setSharerId(assignment.getSharer().getId())
                .setNode(ports.node())
                .setBootId(ports.bootId())
                .setRecordedBootId(assignment.getSharer().getServedBootId())
                .addAllSessions(sessions)
                .build();
        call.requests.send(new Request(Op.JOIN, JOIN_ID, 0, 0, 0, Unpooled.wrappedBuffer(join.toByteArray())));
    }

    /** Takes the request. */
    void send(Request request) {
        if (!(state instanceof State.Joined(Call call))) {
            throw new AssertionError("a forwarder sent while it was " + state);
        }
        call.requests.send(request);
    }

    void close() {
        leave(new State.Closed(), "the forwarder has ended");
    }

    private void leave(State next, String reason) {
        State before = state;
        state = next;
        switch (before) {
            case State.Waiting(Loop.Timer timer) -> timer.cancel();
            case State.Joining joining -> joining.call.requests.end(reason);
            case State.Joined(Call call) -> {
                call.requests.end(reason);
                listener.lost();
            }
            case State.Closed _ -> {}
        }
    }

    private final class Call implements Port<Reply> {
        final Port<Request> requests;

        Call(ReplicaConnector connector) {
            requests = connector.connect(assignment.getTargetNode(), assignment.getTargetAddress(), this);
        }

        @Override
        public void send(Reply reply) {
            try {
                if (state instanceof State.Joining(Call call, List<InitiatorSession> named) && equals(call)) {
                    if (!reply.ok() || reply.id() != JOIN_ID) {
                        end("it answered " + reply.status() + " to the join");
                        return;
                    }
                    JoinReply joined = JoinReply.parseFrom(reply.payload().nioBuffer());
                    state = new State.Joined(this);
                    retry = RETRY_MIN;
                    problem = "";
                    listener.joined(joined, named);
                } else if (state instanceof State.Joined(Call call) && equals(call) && !listener.receive(reply)) {
                    end("it sent an answer that fits no request");
                }
            } catch (InvalidProtocolBufferException e) {
                end("its answer can't be read: " + e.getMessage());
            } finally {
                reply.payload().release();
            }
        }

        @Override
        public void end(String reason) {
            boolean wasJoined = state instanceof State.Joined(Call call) && equals(call);
            if (wasJoined) {
                LOG.warn(
                        "{}: lost the target on {}: {}",
                        assignment.getVolumeName(),
                        assignment.getTargetNode(),
                        reason);
            }
            if (wasJoined || (state instanceof State.Joining joining && equals(joining.call))) {
                problem = reason;
                leave(new State.Waiting(ports.loop().schedule(retry, TargetConnection.this::connect)), reason);
                retry = Comparators.min(retry.multipliedBy(2), RETRY_MAX);
            }
        }
    }
}

package io.stowage.agent;

import io.stowage.loop.Loop;
import io.stowage.protocol.tls.Identities;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sharing.ForwardedFrames;
import java.time.Duration;
import java.util.function.UnaryOperator;

/**
 * Lets a stream open a replica only if its certificate is that of the node which, as the gateway says, runs the
 * volume's target. A mismatch is checked again for five seconds, since the target may have heard from the gateway before us.
 *
 * <p>A forwarder's stream may name only its own node. The target checks that this node is attached.
 */
final class TargetAuthorization implements Port<Request> {
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(20);
    private static final int RETRIES = 250;

    private sealed interface State {
        record AwaitingOpen() implements State {}

        /** Holds the opening back until the timer checks again. */
        record Waiting(Request opening, Loop.Timer retry) implements State {}

        /** From here on the replica gets every request, and drops those that come after the stream's end. */
        record Authorized() implements State {}

        record Refused() implements State {}
    }

    private final Loop loop;
    private final String peer;
    private final UnaryOperator<String> targetNodeOfReplica;
    private final Port<Request> replica;
    private final Port<Reply> replies;
    private State state = new State.AwaitingOpen();

    TargetAuthorization(
            Loop loop,
            String peer,
            UnaryOperator<String> targetNodeOfReplica,
            Port<Request> replica,
            Port<Reply> replies) {
        this.loop = loop;
        this.peer = peer;
        this.targetNodeOfReplica = targetNodeOfReplica;
        this.replica = replica;
        this.replies = replies;
    }

    @Override
    public void send(Request request) {
        if (state instanceof State.Authorized) {
            replica.send(request);
        } else if (state instanceof State.AwaitingOpen && request.op() == Op.OPEN) {
            try {
                check(request, OpenRequests.parse(request).getReplicaId(), RETRIES);
            } catch (MalformedFrameException e) {
                refuse(request, "bad request: " + e.getMessage());
            }
        } else if (state instanceof State.AwaitingOpen && request.op() == Op.JOIN) {
            checkJoin(request);
        } else {
            refuse(request, "a request came before the replica was open");
        }
    }

    private void checkJoin(Request join) {
        try {
            String node = ForwardedFrames.parseJoin(join).getNode();
            if (!node.isEmpty() && Identities.ofNode(node).equals(peer)) {
                state = new State.Authorized();
                replica.send(join);
            } else {
                refuse(join, peer + " may not forward for another node");
            }
        } catch (MalformedFrameException e) {
            refuse(join, "bad request: " + e.getMessage());
        }
    }

    private void check(Request opening, String replicaId, int retriesLeft) {
        String node = targetNodeOfReplica.apply(replicaId);
        if (!node.isEmpty() && Identities.ofNode(node).equals(peer)) {
            state = new State.Authorized();
            replica.send(opening);
        } else if (retriesLeft > 0) {
            state = new State.Waiting(
                    opening, loop.schedule(RETRY_INTERVAL, () -> check(opening, replicaId, retriesLeft - 1)));
        } else {
            state = new State.Refused();
            refuse(opening, "as far as this node knows, " + peer + " does not run the volume's target");
        }
    }

    /** Takes the request, which must not be the one that waits. */
    private void refuse(Request request, String reason) {
        request.payload().release();
        end(reason);
        replies.end(reason);
    }

    @Override
    public void end(String reason) {
        if (state instanceof State.Waiting(Request opening, Loop.Timer retry)) {
            retry.cancel();
            opening.payload().release();
        }
        if (!(state instanceof State.Authorized)) {
            state = new State.Refused();
        }
        replica.end(reason);
    }

    @Override
    public void afterDraining(Runnable drained) {
        replica.afterDraining(drained);
    }
}

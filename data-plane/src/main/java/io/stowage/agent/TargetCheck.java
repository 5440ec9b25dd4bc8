package io.stowage.agent;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.loop.Loop;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lets a stream open a replica only if its certificate is that of the node which, as the gateway says, runs the volume's
 * target. The opening waits a little, since the target may have heard from the gateway first.
 */
final class TargetCheck implements Port<Request> {
    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final int ATTEMPTS = 250;

    private final Loop loop;
    private final String peer;
    private final UnaryOperator<String> targetNodeOfReplica;
    private final Port<Request> replica;
    private final Port<Reply> replies;
    private @Nullable Request opening;
    private Loop.Timer timer = Loop.Timer.NONE;
    private boolean passed;
    private boolean ended;

    TargetCheck(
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
        if (passed) {
            replica.send(request);
        } else if (ended || opening != null || request.op() != Op.OPEN) {
            request.payload().release();
            refuse("a request came before the replica was open");
        } else {
            opening = request;
            try {
                check(
                        request,
                        OpenRequest.parseFrom(request.payload().nioBuffer()).getReplicaId(),
                        ATTEMPTS);
            } catch (InvalidProtocolBufferException e) {
                refuse("bad request: " + e.getMessage());
            }
        }
    }

    private void check(Request request, String replicaId, int attemptsLeft) {
        String node = targetNodeOfReplica.apply(replicaId);
        if (!node.isEmpty() && Identities.ofNode(node).equals(peer)) {
            passed = true;
            opening = null;
            replica.send(request);
        } else if (attemptsLeft > 0) {
            timer = loop.schedule(PAUSE, () -> check(request, replicaId, attemptsLeft - 1));
        } else {
            refuse("as far as this node knows, " + peer + " does not run the volume's target");
        }
    }

    private void refuse(String reason) {
        end(reason);
        replies.end(reason);
    }

    @Override
    public void end(String reason) {
        ended = true;
        timer.cancel();
        if (opening != null) {
            opening.payload().release();
            opening = null;
        }
        replica.end(reason);
    }

    @Override
    public void afterDraining(Runnable drained) {
        replica.afterDraining(drained);
    }
}

package io.stowage.node.routing;

import static java.util.Objects.requireNonNull;

import io.stowage.loop.Handoff;
import io.stowage.loop.Loop;
import io.stowage.replica.Op;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sharing.ForwardedFrames;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Joins the streams that begin on one loop to their replicas or targets: directly if that loop has them, or else across. */
public final class StreamRouter {
    private final Loop loop;
    private final ReplicaDirectory directory;
    private final Function<Port<Reply>, Port<Request>> ownReplicas;
    private final Function<Port<Reply>, Port<Request>> ownTargets;
    private final Map<StreamRouter, Handoff> handoffs = new HashMap<>();

    /**
     * @param ownReplicas serves a stream from the pools of this loop
     * @param ownTargets serves a forwarder's stream from the targets of this loop
     */
    public StreamRouter(
            Loop loop,
            ReplicaDirectory directory,
            Function<Port<Reply>, Port<Request>> ownReplicas,
            Function<Port<Reply>, Port<Request>> ownTargets) {
        this.ownTargets = ownTargets;
        this.loop = loop;
        this.directory = directory;
        this.ownReplicas = ownReplicas;
    }

    public Port<Request> accept(Port<Reply> replies) {
        return new Routed(replies);
    }

    private Handoff handoffTo(StreamRouter other) {
        return handoffs.computeIfAbsent(other, _ -> new Handoff(loop, other.loop));
    }

    /** A stream's first request names the replica or the target. Whatever is wrong with it, this loop will refuse it. */
    private final class Routed implements Port<Request> {
        private final Port<Reply> replies;
        private @Nullable Port<Request> session;

        Routed(Port<Reply> replies) {
            this.replies = replies;
        }

        @Override
        public void send(Request request) {
            if (session == null) {
                String replicaId = request.op() == Op.OPEN ? OpenRequests.replicaIdOrEmpty(request) : "";
                boolean joins = request.op() == Op.JOIN;
                StreamRouter far = (joins
                                ? directory.routerOfTarget(ForwardedFrames.volumeIdOrEmpty(request))
                                : directory.routerOf(replicaId))
                        .orElse(StreamRouter.this);
                Function<Port<Reply>, Port<Request>> server = joins ? far.ownTargets : far.ownReplicas;
                session = far.equals(StreamRouter.this)
                        ? server.apply(replies)
                        : new CrossingStream(handoffTo(far), () -> far.handoffTo(StreamRouter.this), server, replies);
            }
            session.send(request);
        }

        @Override
        public void end(String reason) {
            if (session == null) {
                session = ownReplicas.apply(replies);
            }
            session.end(reason);
        }

        @Override
        public void afterDraining(Runnable drained) {
            requireNonNull(session, "a stream drains after its end").afterDraining(drained);
        }
    }
}

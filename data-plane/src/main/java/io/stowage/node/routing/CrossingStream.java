package io.stowage.node.routing;

import static java.util.Objects.requireNonNull;

import io.stowage.loop.Handoff;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A stream to a replica whose pool is on another loop. Each message and its payload change loops together. */
final class CrossingStream implements Port<Request> {
    private final Handoff there;

    /** Made and used on the pool's loop. */
    private @Nullable FarEnd far;

    /** The supplier and the function run on the pool's loop. */
    CrossingStream(
            Handoff there, Supplier<Handoff> back, Function<Port<Reply>, Port<Request>> replicas, Port<Reply> replies) {
        this.there = there;
        there.send(() -> far = new FarEnd(back.get(), replicas, replies));
    }

    @Override
    public void send(Request request) {
        there.send(() -> requireNonNull(far).session.send(request));
    }

    @Override
    public void end(String reason) {
        there.send(() -> requireNonNull(far).session.end(reason));
    }

    @Override
    public void afterDraining(Runnable drained) {
        there.send(() -> requireNonNull(far).afterDraining(drained));
    }

    private static final class FarEnd implements Port<Reply> {
        private final Handoff back;
        private final Port<Reply> replies;
        private final Port<Request> session;

        FarEnd(Handoff back, Function<Port<Reply>, Port<Request>> replicas, Port<Reply> replies) {
            this.back = back;
            this.replies = replies;
            this.session = replicas.apply(this);
        }

        @Override
        public void send(Reply reply) {
            back.send(() -> replies.send(reply));
        }

        @Override
        public void end(String reason) {
            back.send(() -> replies.end(reason));
        }

        @Override
        public void queued() {
            back.send(replies::queued);
        }

        @Override
        public void afterDraining(Runnable drained) {
            session.afterDraining(() -> back.send(drained));
        }
    }
}

package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.loop.Loop;
import io.stowage.replica.Op;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.UUID;

/** Replicas that keep nothing. The id of a replica is the name of its pool; the pool "slow" answers when told to. */
final class ScriptedPools implements ServedReplicas {
    static final String SLOW = "slow";

    private final Loop loop;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private boolean quick;

    ScriptedPools(Loop loop) {
        this.loop = loop;
    }

    void answerOne() {
        if (!waiting.isEmpty()) {
            waiting.remove().run();
        }
    }

    void becomeQuick() {
        quick = true;
        while (!waiting.isEmpty()) {
            answerOne();
        }
    }

    @Override
    public UUID poolIdOf(String replicaId) {
        return UUID.nameUUIDFromBytes(replicaId.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public Port<Request> accept(String peer, Port<Reply> replies) {
        return new Port<>() {
            private boolean slow;
            private int lastId;
            private int unanswered;
            private Runnable drained = () -> {};

            @Override
            public void send(Request request) {
                if (request.id() != ++lastId) {
                    throw new IllegalStateException("request " + request.id() + " came out of order");
                }
                unanswered++;
                if (slow && !quick) {
                    waiting.add(() -> answer(request));
                } else {
                    loop.execute(() -> answer(request));
                }
                slow |= request.op() == Op.OPEN
                        && OpenRequests.replicaIdOrEmpty(request).equals(SLOW);
            }

            private void answer(Request request) {
                request.payload().release();
                ByteBuf data =
                        request.op() == Op.READ ? AlignedBuffers.allocate(request.length()) : Unpooled.EMPTY_BUFFER;
                replies.send(new Reply(ReplyStatus.OK, request.id(), data));
                if (--unanswered == 0) {
                    drained.run();
                }
            }

            @Override
            public void afterDraining(Runnable next) {
                drained = next;
                if (unanswered == 0) {
                    next.run();
                }
            }

            @Override
            public void end(String reason) {}
        };
    }
}

package io.stowage.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class PoolQueueTest {
    private final SimLoop loop = new SimLoop();
    private final PoolQueue pool = new PoolQueue();
    private final Volume first = new Volume();
    private final Volume second = new Volume();

    @Test
    void aStreamBehindAnothersRequestsIsToldWhileTheyAreAnswered() {
        first.write(10);
        second.write(1);

        first.answerSlowly(10);

        assertThat(second.timesQueued).isEqualTo(10);
        assertThat(first.timesQueued).as("it waits only for itself").isZero();
    }

    @Test
    void aRequestThatOthersOvertakeIsNotExcused() {
        second.write(1);
        first.write(10);

        first.answerSlowly(10);

        assertThat(second.timesQueued).isZero();
    }

    private final class Volume implements Port<Reply> {
        private final Queue<Runnable> answers = new ArrayDeque<>();
        private final ReplicaMeter meter = new ReplicaMeter(pool);
        private final Port<Request> stream = new MeteredStream(loop, _ -> meter, this::replica, this);
        private int lastId;
        int timesQueued;

        Volume() {
            stream.send(new Request(Op.OPEN, ++lastId, Request.HEAD, 0, 0, Unpooled.EMPTY_BUFFER));
            answers.remove().run();
        }

        private Port<Request> replica(Port<Reply> replies) {
            return new Port<>() {
                @Override
                public void send(Request request) {
                    answers.add(() -> replies.send(new Reply(ReplyStatus.OK, request.id(), Unpooled.EMPTY_BUFFER)));
                }

                @Override
                public void end(String reason) {}
            };
        }

        void write(int count) {
            loop.runFor(Duration.ofMillis(1));
            for (int i = 0; i < count; i++) {
                stream.send(new Request(Op.WRITE, ++lastId, Request.HEAD, 0, 4096, Unpooled.EMPTY_BUFFER));
            }
        }

        void answerSlowly(int count) {
            for (int i = 0; i < count; i++) {
                loop.runFor(Duration.ofSeconds(1));
                answers.remove().run();
            }
        }

        @Override
        public void queued() {
            timesQueued++;
        }

        @Override
        public void send(Reply reply) {}

        @Override
        public void end(String reason) {}
    }
}

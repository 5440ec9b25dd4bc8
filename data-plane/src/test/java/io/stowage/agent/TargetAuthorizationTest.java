package io.stowage.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TargetAuthorizationTest {
    private final SimLoop loop = new SimLoop();
    private final Recorder<Request> replica = new Recorder<>();
    private final Recorder<Reply> replies = new Recorder<>();
    private String targetNode = "old";
    private final Port<Request> stream =
            new TargetAuthorization(loop, Identities.ofNode("new"), _ -> targetNode, replica, replies);
    private final Request opening =
            request(Op.OPEN, OpenRequest.newBuilder().setReplicaId("r").build().toByteArray());

    @Test
    void anOpeningWaitsUntilThisNodeHearsOfTheNewTarget() {
        stream.send(opening);
        loop.runFor(Duration.ofSeconds(1));
        assertThat(replica.messages).isEmpty();

        targetNode = "new";
        loop.runFor(Duration.ofSeconds(10));
        Request flush = request(Op.FLUSH, new byte[1]);
        stream.send(flush);

        assertThat(replica.messages).containsExactly(opening, flush);
        assertThat(replies.ends).isEmpty();
    }

    @Test
    void anotherNodeIsRefusedInTheEnd() {
        stream.send(opening);
        assertRefused("does not run the volume's target", opening);
    }

    @Test
    void aRequestBehindAWaitingOpeningEndsTheStream() {
        Request early = request(Op.WRITE, new byte[1]);
        stream.send(opening);
        stream.send(early);
        targetNode = "new";
        assertRefused("before the replica was open", opening, early);
    }

    @Test
    void aMalformedOpeningEndsTheStream() {
        Request malformed = request(Op.OPEN, new byte[] {-1});
        stream.send(malformed);
        assertRefused("bad request", malformed);
    }

    private void assertRefused(String reason, Request... sent) {
        loop.runFor(Duration.ofSeconds(10));
        assertThat(replica.messages).isEmpty();
        assertThat(replica.ends)
                .isEqualTo(replies.ends)
                .singleElement()
                .asString()
                .contains(reason);
        assertThat(sent).allMatch(request -> request.payload().refCnt() == 0);
    }

    private static Request request(Op op, byte[] payload) {
        return new Request(op, 1, Request.HEAD, 0, 0, Unpooled.wrappedBuffer(payload));
    }

    private static final class Recorder<T> implements Port<T> {
        final List<T> messages = new ArrayList<>();
        final List<String> ends = new ArrayList<>();

        @Override
        public void send(T message) {
            messages.add(message);
        }

        @Override
        public void end(String reason) {
            ends.add(reason);
        }
    }
}

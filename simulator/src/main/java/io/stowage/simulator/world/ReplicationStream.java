package io.stowage.simulator.world;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.node.Node;
import io.stowage.node.Slice;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A replication stream over a simulated connection. As in the agent, the frames of one turn of the loop travel as one
 * batch with a checksum.
 */
final class ReplicationStream {
    private interface Reader {
        void read(ByteBuf batch) throws MalformedFrameException;
    }

    private final World world;
    private final BatchingPort<Request> requests;
    private final BatchingPort<Reply> replies;
    private final Port<Reply> target;
    private final Slice server;
    private @Nullable Runnable leaveSeat;
    private @Nullable Port<Request> session;

    private ReplicationStream(World world, Network.Connection connection, Port<Reply> target, Node.Seat seat) {
        this.world = world;
        this.target = target;
        this.server = seat.slice();
        this.leaveSeat = seat.closed();
        this.requests = new BatchingPort<>(connection.client, FrameCodec::append, this::readRequests);
        this.replies = new BatchingPort<>(connection.server, FrameCodec::append, this::readReplies);
        connection.client.onEnd(target::end);
        connection.server.onEnd(reason -> {
            session().end(reason);
            leaveSeat();
        });
    }

    private void leaveSeat() {
        if (leaveSeat != null) {
            leaveSeat.run();
            leaveSeat = null;
        }
    }

    static Port<Request> open(World world, Network.Connection connection, Port<Reply> target, Node.Seat seat) {
        return new ReplicationStream(world, connection, target, seat).requests;
    }

    /** A stream to an address where no agent listens. */
    static Port<Request> refused(SimProcess process, long afterNanos, Port<Reply> target) {
        process.after(afterNanos, () -> target.end("the connection was refused"));
        return new Port<>() {
            @Override
            public void send(Request request) {
                request.payload().release();
            }

            @Override
            public void end(String reason) {}
        };
    }

    private Port<Request> session() {
        if (session == null) {
            session = server.accept(replies);
        }
        return session;
    }

    private void readRequests(ByteBuf batch) {
        if (!read(batch, bytes -> FrameCodec.readRequests(bytes, session()::send), replies.end.process)) {
            session().end("bad request");
            replies.end("bad request");
        }
    }

    private void readReplies(ByteBuf batch) {
        if (!read(batch, bytes -> FrameCodec.readReplies(bytes, target::send), requests.end.process)) {
            requests.end("bad answer");
            target.end("bad answer");
        }
    }

    private static boolean read(ByteBuf batch, Reader reader, SimProcess process) {
        try {
            reader.read(process.track(batch));
            return true;
        } catch (MalformedFrameException e) {
            return false;
        } finally {
            batch.release();
        }
    }

    private final class BatchingPort<T> implements Port<T> {
        private final Network.End end;
        private final BiConsumer<ByteBuf, T> encoder;
        private final Consumer<ByteBuf> receiver;
        private @Nullable ByteBuf batch;

        BatchingPort(Network.End end, BiConsumer<ByteBuf, T> encoder, Consumer<ByteBuf> receiver) {
            this.end = end;
            this.encoder = encoder;
            this.receiver = receiver;
        }

        @Override
        public void send(T message) {
            if (batch == null) {
                batch = Unpooled.buffer();
                end.process.execute(this::flush);
            }
            encoder.accept(batch, message);
        }

        @Override
        public void end(String reason) {
            flush();
            end.close(reason);
            if (equals(replies)) {
                leaveSeat();
            }
        }

        private void flush() {
            ByteBuf full = batch;
            batch = null;
            if (full == null) {
                return;
            }
            FrameCodec.appendChecksum(full);
            world.countReplicationBytes(full.readableBytes());
            if (end.takeDamage()) {
                int index = world.random.between(0, full.writerIndex() - 1);
                full.setByte(index, full.getByte(index) ^ 1);
                world.count(Fault.FRAME_DAMAGED, "");
            }
            end.send(() -> receiver.accept(full));
        }
    }
}

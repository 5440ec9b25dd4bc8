package io.stowage.agent.grpc;

import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Headers;
import io.stowage.loop.NettyLoop;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One end of a gRPC call. */
public final class GrpcCall {
    /** Runs under {@link NettyLoop#guard}, and never inside a method of its call. */
    public interface Listener {
        /** For a client: the server's response has begun. */
        default void onHeaders(Http2Headers headers) {}

        /** Borrows the message, which may be a part of a much larger buffer. */
        void onMessage(ByteBuf message);

        /** For a server: the client has sent its last message. */
        default void onHalfClose() {}

        /** The peer has ended the call, or the connection is lost. */
        void onEnd(String reason);
    }

    private final NettyLoop loop;
    private final Http2Link link;
    private final int streamId;
    private final MessageReader reader;
    private Listener listener = new Unheard();

    /** What arrived while the call was paused. The peer's window stays shut by as much. */
    private @Nullable ByteBuf backlog;

    private boolean paused;
    private boolean halfClosed;
    private boolean responded;
    private boolean ended;

    GrpcCall(NettyLoop loop, Http2Link link, int streamId, int messageBytesMax) {
        this.loop = loop;
        this.link = link;
        this.streamId = streamId;
        this.reader = new MessageReader(messageBytesMax);
    }

    void listen(Listener chosen) {
        listener = chosen;
    }

    /** An empty buffer for a message of that length, with room before it for what {@link #send} adds. */
    public static ByteBuf newMessage(int bytes) {
        return PooledByteBufAllocator.DEFAULT
                .directBuffer(MessageReader.PREFIX_BYTES + bytes)
                .setIndex(MessageReader.PREFIX_BYTES, MessageReader.PREFIX_BYTES);
    }

    /**
     * Takes a message that begins with a buffer from {@link #newMessage}. The callback runs once the socket has it, or
     * never will; that may be inside this call.
     */
    public void send(ByteBuf message, Runnable sent) {
        if (ended) {
            message.release();
            sent.run();
            return;
        }
        message.setByte(0, 0).setInt(1, message.readableBytes()).readerIndex(0);
        link.writeData(streamId, message).addListener(_ -> loop.guard(sent));
    }

    /** For a server, before its first message. */
    @SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the connection.
    public void respond(Map<String, String> headers) {
        Http2Headers response = GrpcHeaders.response();
        headers.forEach(response::set);
        responded = true;
        link.writeHeaders(streamId, response, false);
    }

    /** For a server: ends the call after the messages so far. */
    public void finish(Status.Code code, String message) {
        if (stop()) {
            link.writeHeaders(streamId, GrpcHeaders.trailers(responded, code, message), true)
                    .addListener(_ -> loop.execute(() -> link.reset(streamId, Http2Error.NO_ERROR)));
        }
    }

    /** Ends the call at once. */
    public void cancel() {
        if (stop()) {
            link.reset(streamId, Http2Error.CANCEL);
        }
    }

    /** No message is delivered from now until {@link #resume}. */
    public void pause() {
        paused = true;
    }

    public void resume() {
        if (paused) {
            paused = false;
            if (backlog != null) {
                loop.execute(this::deliverBacklog);
            }
        }
    }

    /** Lets the peer have so many more bytes in flight. */
    public void widenWindow(int bytes) {
        link.widenWindow(streamId, bytes);
    }

    void headersArrived(Http2Headers headers) {
        if (!ended) {
            loop.guard(() -> listener.onHeaders(headers));
        }
    }

    /** Borrows the data, and returns how much of it is done with. */
    int dataArrived(ByteBuf data) {
        int bytes = data.readableBytes();
        if (backlog == null) {
            deliver(data);
        }
        if (ended || !data.isReadable()) {
            return bytes;
        }
        int keptBytes = data.readableBytes();
        backlog = (backlog == null ? PooledByteBufAllocator.DEFAULT.directBuffer(keptBytes) : backlog).writeBytes(data);
        return bytes - keptBytes;
    }

    private void deliverBacklog() {
        ByteBuf data = backlog;
        if (data == null || paused) {
            return;
        }
        int bytes = data.retain().readableBytes();
        deliver(data);
        if (!ended) {
            link.consumed(streamId, bytes - data.readableBytes());
        }
        if (!ended) {
            backlog = restOf(data);
            tellHalfClose();
        }
        data.release();
    }

    /** Takes the backlog. More is appended to what this returns, which may move its bytes. */
    private static @Nullable ByteBuf restOf(ByteBuf data) {
        boolean partsAreKept = data.refCnt() > 2;
        if (data.isReadable() && !partsAreKept) {
            return data.discardSomeReadBytes();
        }
        ByteBuf rest = data.isReadable() ? data.copy() : null;
        data.release();
        return rest;
    }

    private void deliver(ByteBuf data) {
        try {
            while (!paused && !ended && data.isReadable()) {
                ByteBuf message = reader.next(data);
                if (message != null) {
                    loop.guard(() -> listener.onMessage(message));
                    message.release();
                }
            }
        } catch (IOException e) {
            closed("bad message: " + e.getMessage());
            link.reset(streamId, Http2Error.PROTOCOL_ERROR);
        }
    }

    void halfCloseArrived() {
        halfClosed = true;
        tellHalfClose();
    }

    private void tellHalfClose() {
        if (halfClosed && backlog == null && !ended) {
            halfClosed = false;
            loop.guard(listener::onHalfClose);
        }
    }

    void closed(String reason) {
        if (stop()) {
            loop.execute(() -> listener.onEnd(reason));
        }
    }

    /** False if the call has ended already. */
    private boolean stop() {
        if (ended) {
            return false;
        }
        ended = true;
        reader.close();
        if (backlog != null) {
            backlog.release();
            backlog = null;
        }
        return true;
    }

    /** Of a call that was refused. */
    static final class Unheard implements Listener {
        @Override
        public void onMessage(ByteBuf message) {}

        @Override
        public void onEnd(String reason) {}
    }
}

package io.stowage.agent.grpc;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import io.stowage.loop.Loop;

/** The sending side of one HTTP/2 connection. What all its calls send in a turn of the loop leaves in one write. */
final class Http2Link {
    private final Loop loop;
    private final Http2ConnectionHandler codec;
    private final ChannelHandlerContext context;
    private final Runnable endOfTurn = this::endOfTurn;
    private boolean flushScheduled;

    Http2Link(Loop loop, Http2ConnectionHandler codec, ChannelHandlerContext context) {
        this.loop = loop;
        this.codec = codec;
        this.context = context;
    }

    ChannelFuture writeHeaders(int streamId, Http2Headers headers, boolean last) {
        scheduleFlush();
        return codec.encoder().writeHeaders(context, streamId, headers, 0, last, context.newPromise());
    }

    /** Takes the data. */
    ChannelFuture writeData(int streamId, ByteBuf data) {
        scheduleFlush();
        ChannelFuture sent = codec.encoder().writeData(context, streamId, data, 0, false, context.newPromise());
        // Left in the codec's queue, it would share a frame with the next message, and arrive unaligned.
        attempt(() -> codec.encoder().flowController().writePendingBytes());
        return sent;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the connection.
    void reset(int streamId, Http2Error error) {
        if (codec.connection().stream(streamId) != null) {
            scheduleFlush();
            codec.resetStream(context, streamId, error.code(), context.newPromise());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    void ping() {
        scheduleFlush();
        codec.encoder().writePing(context, false, 0, context.newPromise());
    }

    /** Lets the peer send that much again. */
    void consumed(int streamId, int bytes) {
        scheduleFlush();
        attempt(() -> codec.decoder().flowController().consumeBytes(codec.connection().stream(streamId), bytes));
    }

    /** Lets the peer have so much more in flight: on a stream, or with the id zero on the whole connection. */
    void widenWindow(int streamId, int bytes) {
        Http2Stream stream = codec.connection().stream(streamId);
        if (stream != null) {
            scheduleFlush();
            attempt(() -> codec.decoder().flowController().incrementWindowSize(stream, bytes));
        }
    }

    private interface Step {
        void run() throws Http2Exception;
    }

    private void attempt(Step step) {
        try {
            step.run();
        } catch (Http2Exception e) {
            codec.onError(context, true, e);
        }
    }

    private void scheduleFlush() {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.execute(endOfTurn);
        }
    }

    private void endOfTurn() {
        flushScheduled = false;
        codec.flush(context);
    }
}

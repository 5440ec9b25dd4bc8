package io.stowage.agent.grpc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2LocalFlowController;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.stowage.loop.NettyLoop;
import io.stowage.loop.SocketReads;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One HTTP/2 connection, of a client or a server. It hands each frame to its call, and notices a silent peer. */
final class GrpcConnection extends ChannelInboundHandlerAdapter {
    private static final int CALLS_MAX = 16_384;
    private static final int CONNECTION_WINDOW_BYTES = 64 << 20;

    /** Above what the memory budget lets a peer's calls send, so that the codec does not cut their messages. */
    private static final WriteBufferWaterMark UNSENT_BYTES = new WriteBufferWaterMark(32 << 20, 64 << 20);

    private static final int SILENCES_BEFORE_PING = 2;
    private static final int REASON_BYTES_MAX = 200;

    interface Owner {
        /** Calls may be started. */
        default void opened(GrpcConnection connection) {}

        /** For a server: gives a new call its listener. */
        default GrpcCall.Listener accept(GrpcCall call, Http2Headers request) {
            throw new IllegalStateException("only a server is called");
        }

        void closed(String reason);
    }

    private final NettyLoop loop;
    private final Channel channel;
    private final GrpcLimits limits;
    private final Owner owner;
    private final Http2Connection state;
    private final Http2Connection.PropertyKey callKey;
    private @Nullable Http2Link link;
    private @Nullable String failure;
    private int silences;

    private GrpcConnection(NettyLoop loop, Channel channel, boolean server, GrpcLimits limits, Owner owner) {
        this.loop = loop;
        this.channel = channel;
        this.limits = limits;
        this.owner = owner;
        state = new DefaultHttp2Connection(server);
        callKey = state.newKey();
    }

    /** Call it on the loop, before the channel is active. */
    static void install(
            NettyLoop loop, Channel channel, boolean server, @Nullable SslHandler tls, GrpcLimits limits, Owner owner) {
        int frameBytesMax = MessageReader.PREFIX_BYTES + limits.messageBytesMax();
        FrameAssembler frames =
                new FrameAssembler(server, frameBytesMax, MessageReader.PREFIX_BYTES + limits.alignedAt());
        channel.config()
                .setAllocator(PooledByteBufAllocator.DEFAULT)
                .setRecvByteBufAllocator(tls == null ? frames.reads() : new SocketReads(_ -> null))
                .setWriteBufferWaterMark(UNSENT_BYTES);
        ChannelPipeline pipeline = channel.pipeline();
        pipeline.addLast(new IdleStateHandler(limits.silence().toMillis(), 0, 0, TimeUnit.MILLISECONDS));
        if (tls != null) {
            pipeline.addLast(tls);
        }
        GrpcConnection connection = new GrpcConnection(loop, channel, server, limits, owner);
        Http2ConnectionHandler codec = connection.newCodec(frameBytesMax);
        pipeline.addLast(frames, codec, connection);
        connection.link = new Http2Link(loop, codec, pipeline.context(codec));
    }

    private Http2ConnectionHandler newCodec(int frameBytesMax) {
        // The connection's window is always refilled, so that a paused call stops no other.
        state.local()
                .flowController(new DefaultHttp2LocalFlowController(
                        state, DefaultHttp2LocalFlowController.DEFAULT_WINDOW_UPDATE_RATIO, true));
        UniformStreamByteDistributor turns = new UniformStreamByteDistributor(state);
        turns.minAllocationChunk(frameBytesMax);
        state.remote().flowController(new DefaultHttp2RemoteFlowController(state, turns));
        Frames frames = new Frames();
        state.addListener(frames);
        return new Http2ConnectionHandlerBuilder()
                .connection(state)
                .frameListener(frames)
                .initialSettings(Http2Settings.defaultSettings()
                        .initialWindowSize(limits.windowBytes())
                        .maxFrameSize(frameBytesMax)
                        .maxConcurrentStreams(CALLS_MAX))
                // Hundreds of volumes may detach at once, and each resets its stream.
                .decoderEnforceMaxRstFramesPerWindow(0, 0)
                .encoderEnforceMaxRstFramesPerWindow(0, 0)
                .gracefulShutdownTimeoutMillis(0)
                .build();
    }

    /** For a client. */
    GrpcCall start(Http2Headers request, GrpcCall.Listener listener) {
        int streamId = state.local().incrementAndGetNextStreamId();
        GrpcCall call = new GrpcCall(loop, link(), streamId, limits.messageBytesMax());
        call.listen(listener);
        link().writeHeaders(streamId, request, false).addListener(sent -> {
            if (!sent.isSuccess()) {
                call.closed(failure == null ? describe(sent.cause()) : failure);
            }
        });
        Http2Stream stream = state.stream(streamId);
        if (stream != null) {
            stream.setProperty(callKey, call);
        }
        return call;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // channelInactive tells of the end.
    void close(String reason) {
        if (failure == null) {
            failure = reason;
        }
        channel.close();
    }

    /** The innermost cause has the plainest words. */
    static String describe(Throwable problem) {
        Throwable cause = Throwables.getRootCause(problem);
        return cause.getMessage() == null ? "the connection was lost" : cause.getMessage();
    }

    private Http2Link link() {
        return requireNonNull(link);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        link().widenWindow(Http2CodecUtil.CONNECTION_STREAM_ID, CONNECTION_WINDOW_BYTES);
        loop.guard(() -> owner.opened(this));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (failure == null) {
            failure = "the connection was lost";
        }
        String reason = failure;
        loop.guard(() -> owner.closed(reason));
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslHandshakeCompletionEvent handshake && !handshake.isSuccess()) {
            close(describe(handshake.cause()));
        } else if (event instanceof IdleStateEvent idle) {
            silences = idle.isFirst() ? 1 : silences + 1;
            if (silences == SILENCES_BEFORE_PING) {
                link().ping();
            } else if (silences > SILENCES_BEFORE_PING) {
                close("the peer does not answer pings");
            }
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(describe(cause));
    }

    private final class Frames extends Http2EventAdapter {
        private @Nullable GrpcCall callOf(int streamId) {
            Http2Stream stream = state.stream(streamId);
            return stream == null ? null : stream.getProperty(callKey);
        }

        @Override
        public void onHeadersRead(
                ChannelHandlerContext context,
                int streamId,
                Http2Headers headers,
                int dependency,
                short weight,
                boolean exclusive,
                int padding,
                boolean last) {
            GrpcCall call = callOf(streamId);
            if (state.isServer()) {
                call = call == null ? accept(streamId, headers) : call;
                if (last) {
                    call.halfCloseArrived();
                }
            } else if (call != null && last) {
                call.closed(GrpcHeaders.reasonIn(headers));
                link().reset(streamId, Http2Error.CANCEL);
            } else if (call != null) {
                call.headersArrived(headers);
            }
        }

        private GrpcCall accept(int streamId, Http2Headers request) {
            GrpcCall call = new GrpcCall(loop, link(), streamId, limits.messageBytesMax());
            state.stream(streamId).setProperty(callKey, call);
            loop.guard(() -> call.listen(owner.accept(call, request)));
            return call;
        }

        @Override
        public int onDataRead(ChannelHandlerContext context, int streamId, ByteBuf data, int padding, boolean last) {
            GrpcCall call = callOf(streamId);
            int doneBytes = call == null ? data.readableBytes() : call.dataArrived(data);
            if (call != null && last && state.isServer()) {
                call.halfCloseArrived();
            } else if (call != null && last) {
                call.closed("the stream ended without a status");
                link().reset(streamId, Http2Error.CANCEL);
            }
            return doneBytes + padding;
        }

        /** The codec deals with its own errors, and tells them only in this way. */
        @Override
        public void onGoAwaySent(int lastStreamId, long errorCode, ByteBuf text) {
            if (failure == null && errorCode != Http2Error.NO_ERROR.code()) {
                int bytes = Math.min(text.readableBytes(), REASON_BYTES_MAX);
                failure = "HTTP/2 failed: " + text.toString(text.readerIndex(), bytes, StandardCharsets.UTF_8);
            }
        }

        @Override
        public void onGoAwayReceived(int lastStreamId, long errorCode, ByteBuf text) {
            onGoAwaySent(lastStreamId, errorCode, text);
        }

        @Override
        public void onStreamClosed(Http2Stream stream) {
            GrpcCall call = stream.getProperty(callKey);
            if (call != null) {
                call.closed(failure == null ? "the stream broke" : failure);
            }
        }
    }
}

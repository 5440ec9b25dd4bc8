package io.stowage.agent.grpc;

import com.google.common.net.HostAndPort;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.ssl.SslHandler;
import io.stowage.loop.NettyLoop;
import io.stowage.loop.Workers;
import io.stowage.protocol.tls.Credentials;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** A connection to one server, which begins when it is made and is never made again. */
public final class GrpcClient {
    private static final int CONNECT_TIMEOUT_MILLIS = 3000;

    /** Not the shared workers, which a resolver that hangs would take from all digests and handshakes. */
    private static final Executor PREPARERS = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("connect-", 0).daemon().factory());

    /** What becomes of a call that was asked for. */
    public interface Caller extends GrpcCall.Listener {
        /** Runs in a later task. If there is no connection, {@link #onEnd} runs instead. */
        void onStart(GrpcCall call);
    }

    private sealed interface State {
        record Connecting(List<Runnable> waiting) implements State {}

        record Open(GrpcConnection connection) implements State {}

        record Closed(String reason) implements State {}
    }

    /** @param problem why there is no address */
    private record Route(
            @Nullable InetSocketAddress address, @Nullable SslHandler tls, String problem) {}

    private final NettyLoop loop;
    private final GrpcLimits limits;
    private final boolean secure;
    private final String authority;
    private State state = new State.Connecting(new ArrayList<>());

    /** @param identity the name that the server's certificate must have */
    public GrpcClient(
            NettyLoop loop, HostAndPort server, String identity, @Nullable Credentials tls, GrpcLimits limits) {
        this.loop = loop;
        this.limits = limits;
        secure = tls != null;
        authority = secure ? identity : server.toString();
        PREPARERS.execute(() -> loop.guard(() -> {
            Route route = prepare(server, identity, tls);
            loop.execute(() -> connect(route));
        }));
    }

    private static Route prepare(HostAndPort server, String identity, @Nullable Credentials tls) {
        try {
            InetSocketAddress address =
                    new InetSocketAddress(InetAddress.getByName(server.getHost()), server.getPort());
            // A context for each connection, since a resumed session would skip the check of certificates.
            SslHandler handler = tls == null
                    ? null
                    : tls.newClientContext()
                            .newHandler(PooledByteBufAllocator.DEFAULT, identity, server.getPort(), Workers.SHARED);
            return new Route(address, handler, "");
        } catch (IOException e) {
            return new Route(null, null, String.valueOf(e.getMessage()));
        }
    }

    private void connect(Route route) {
        if (route.address == null || isClosed()) {
            close(route.problem);
            return;
        }
        new Bootstrap()
                .group(loop.eventLoop())
                .channel(EpollSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                .option(EpollChannelOption.TCP_USER_TIMEOUT, (int)
                        limits.silence().toMillis())
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        GrpcConnection.install(loop, channel, false, route.tls, limits, new Events());
                    }
                })
                .connect(route.address)
                .addListener(connected -> {
                    if (!connected.isSuccess()) {
                        loop.execute(() -> close(
                                Objects.requireNonNullElse(connected.cause().getMessage(), "cannot connect")));
                    }
                });
    }

    public void call(String method, Map<String, String> headers, Caller caller) {
        Http2Headers request = GrpcHeaders.request(secure, authority, method);
        headers.forEach(request::set);
        loop.execute(() -> start(request, caller));
    }

    private void start(Http2Headers request, Caller caller) {
        switch (state) {
            case State.Connecting(List<Runnable> waiting) -> waiting.add(() -> start(request, caller));
            case State.Open(GrpcConnection connection) -> caller.onStart(connection.start(request, caller));
            case State.Closed(String reason) -> caller.onEnd(reason);
        }
    }

    public boolean isClosed() {
        return state instanceof State.Closed;
    }

    /** Ends every call. May be repeated. */
    public void close(String reason) {
        if (!isClosed()) {
            become(new State.Closed(reason), reason);
        }
    }

    private void become(State next, String reason) {
        State before = state;
        state = next;
        switch (before) {
            case State.Connecting(List<Runnable> waiting) -> waiting.forEach(loop::execute);
            case State.Open(GrpcConnection connection) -> connection.close(reason);
            case State.Closed _ -> throw new AssertionError("a closed client became " + next);
        }
    }

    private final class Events implements GrpcConnection.Owner {
        @Override
        public void opened(GrpcConnection connection) {
            if (state instanceof State.Closed(String reason)) {
                connection.close(reason);
            } else {
                become(new State.Open(connection), "");
            }
        }

        @Override
        public void closed(String reason) {
            close(reason);
        }
    }
}

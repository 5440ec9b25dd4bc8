package io.stowage.agent.grpc;

import io.grpc.Status;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.stowage.loop.NettyLoop;
import io.stowage.loop.Workers;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A listening socket, whose connections are each served on a loop that the owner picks. */
public final class GrpcServer implements AutoCloseable {
    private static final Duration HANDSHAKE_TIME = Duration.ofSeconds(30);

    /**
     * Who makes a call.
     *
     * @param identity the name in the peer's certificate, if it has shown one
     * @param headers of its call
     */
    public record Peer(SocketAddress address, Optional<String> identity, Http2Headers headers) {}

    /** Serves the calls of one connection. */
    public interface Service {
        NettyLoop loop();

        /** Runs on that loop. Null if there is no such method. */
        GrpcCall.@Nullable Listener accept(GrpcCall call, String method, Peer peer);

        /** The connection has ended. */
        void closed();
    }

    private final Channel listener;

    private GrpcServer(Channel listener) {
        this.listener = listener;
    }

    /** The services are asked for on the accepting loop, one for each connection. */
    public static GrpcServer start(
            NettyLoop accepting,
            InetSocketAddress address,
            @Nullable Credentials tls,
            GrpcLimits limits,
            Supplier<Service> services)
            throws IOException {
        SslContext context = tls == null ? null : tls.newServerContext();
        ChannelFuture bound = new ServerBootstrap()
                .group(accepting.eventLoop())
                .channel(EpollServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                // This takes each connection before Netty would give it a loop, so the child handler is never used.
                .handler(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext unused, Object accepted) {
                        accepting.guard(() -> serve((Channel) accepted, context, limits, services.get()));
                    }
                })
                .childHandler(new ChannelInboundHandlerAdapter())
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause().getMessage(), bound.cause());
        }
        return new GrpcServer(bound.channel());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Netty closes a channel that it cannot register.
    private static void serve(Channel channel, @Nullable SslContext context, GrpcLimits limits, Service service) {
        SslHandler tls = context == null ? null : context.newHandler(PooledByteBufAllocator.DEFAULT, Workers.SHARED);
        if (tls != null) {
            tls.setHandshakeTimeoutMillis(HANDSHAKE_TIME.toMillis());
        }
        channel.closeFuture().addListener(_ -> service.closed());
        channel.pipeline().addLast(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel registered) {
                GrpcConnection.install(
                        service.loop(), channel, true, tls, limits, new Calls(service, channel.remoteAddress(), tls));
            }
        });
        service.loop().eventLoop().register(channel);
    }

    private record Calls(
            Service service,
            SocketAddress address,
            @Nullable SslHandler tls) implements GrpcConnection.Owner {
        @Override
        public GrpcCall.Listener accept(GrpcCall call, Http2Headers request) {
            Optional<String> identity =
                    Identities.ofPeer(tls == null ? null : tls.engine().getSession());
            GrpcCall.Listener listener =
                    service.accept(call, GrpcHeaders.methodOf(request), new Peer(address, identity, request));
            if (listener == null) {
                call.finish(Status.Code.UNIMPLEMENTED, "no such method");
                return new GrpcCall.Unheard();
            }
            return listener;
        }

        @Override
        public void closed(String reason) {}
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Connections that are open go on until their loops close. Call it from outside the loops. */
    @Override
    public void close() {
        listener.close().awaitUninterruptibly();
    }
}

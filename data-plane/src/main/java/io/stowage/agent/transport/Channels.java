package io.stowage.agent.transport;

import com.google.common.net.UrlEscapers;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.stowage.loop.NettyLoop;
import io.stowage.protocol.tls.Credentials;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Builds the agent's grpc-java channels. They run on the control loop, and notice a dead peer by keep-alive pings. */
public final class Channels {
    /** The shortest that gRPC allows. */
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);

    private static final Duration KEEP_ALIVE_TIMEOUT = Duration.ofSeconds(5);
    private static final int CONNECT_TIMEOUT_MILLIS = 3000;

    private Channels() {}

    /** Throws IllegalArgumentException unless the address is host:port. */
    public static NettyChannelBuilder to(String address, String identity, @Nullable Credentials tls, NettyLoop loop) {
        return tls == null
                ? builder(address, InsecureChannelCredentials.create(), loop)
                : builder(address, tls.forClient(), loop).overrideAuthority(identity);
    }

    public static NettyChannelBuilder builder(String address, ChannelCredentials credentials, NettyLoop loop) {
        // The target is a URI, whose path may not hold the brackets of an IPv6 address.
        String uri = "dns:///" + UrlEscapers.urlPathSegmentEscaper().escape(address);
        return NettyChannelBuilder.forTarget(uri, credentials)
                .channelType(EpollSocketChannel.class)
                .eventLoopGroup(loop.eventLoop())
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                .directExecutor()
                .disableRetry()
                .disableServiceConfigLookUp()
                .proxyDetector(target -> null)
                .keepAliveTime(KEEP_ALIVE.toMillis(), TimeUnit.MILLISECONDS)
                .keepAliveTimeout(KEEP_ALIVE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** The status in a few words, for a log line. */
    public static String describe(Status status) {
        Throwable cause = status.getCause();
        if (cause != null && cause.getMessage() != null) {
            return cause.getMessage();
        }
        return status.getDescription() == null ? "the stream ended: " + status.getCode() : status.getDescription();
    }
}

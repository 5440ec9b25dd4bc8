package io.stowage.protocol;

import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;

/** gRPC over Unix sockets, at paths of any length. */
public final class UnixSockets {
    private static final int PATH_BYTES_MAX = 100;
    private static final EventLoopGroup GROUP = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("unix-sockets", true), EpollIoHandler.newFactory());

    private UnixSockets() {}

    /**
     * Replaces a stale socket file. Only the owner may connect. The permissions are set just after the socket opens, so
     * its directory must be private too.
     */
    public static Server serve(Path socket, List<ServerServiceDefinition> services) throws IOException {
        Files.deleteIfExists(socket);
        Server server = NettyServerBuilder.forAddress(address(socket))
                .channelType(EpollServerDomainSocketChannel.class)
                .withChildOption(ChannelOption.SO_KEEPALIVE, null)
                .bossEventLoopGroup(GROUP)
                .workerEventLoopGroup(GROUP)
                .addServices(services)
                .build()
                .start();
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
        return server;
    }

    public static ManagedChannel connect(Path socket) {
        return NettyChannelBuilder.forAddress(address(socket))
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .eventLoopGroup(GROUP)
                .overrideAuthority("localhost")
                .usePlaintext()
                .build();
    }

    /** The kernel takes only short paths, so a long one is reached through a link to its directory. */
    private static DomainSocketAddress address(Path socket) {
        Path absolute = socket.toAbsolutePath();
        if (absolute.toString().getBytes(StandardCharsets.UTF_8).length <= PATH_BYTES_MAX) {
            return new DomainSocketAddress(absolute.toString());
        }
        try {
            Path holder = Files.createTempDirectory(Path.of("/tmp"), "stowage-socket");
            Path link = Files.createSymbolicLink(holder.resolve("d"), Objects.requireNonNull(absolute.getParent()));
            holder.toFile().deleteOnExit();
            link.toFile().deleteOnExit();
            return new DomainSocketAddress(link.resolve(absolute.getFileName()).toString());
        } catch (IOException e) {
            throw new UncheckedIOException("cannot shorten the socket path " + absolute, e);
        }
    }
}

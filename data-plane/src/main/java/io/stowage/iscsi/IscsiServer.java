package io.stowage.iscsi;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.util.NetUtil;
import io.stowage.block.ExportRoutes;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.Budget;
import io.stowage.scsi.Exports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;

/** The listening socket, and a portal for each data loop. It is started and closed from outside the loops. */
public final class IscsiServer implements ExportRoutes, AutoCloseable {
    private final Channel listener;
    private final Portal entrance;
    private final List<Portal.Door> doors;

    private IscsiServer(Channel listener, Portal entrance, List<Portal.Door> doors) {
        this.listener = listener;
        this.entrance = entrance;
        this.doors = doors;
    }

    /** The control loop accepts connections, and serves discovery. */
    public static IscsiServer start(NettyLoop control, List<NettyLoop> loops, InetSocketAddress address, Budget memory)
            throws IOException {
        Portal entrance = new Portal(control, memory, control::fail);
        ChannelFuture bound = new ServerBootstrap()
                .group(control.eventLoop())
                .channel(EpollServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.TCP_NODELAY, true)
                // The default allocator gets new, zeroed memory for each read and each batch of answers.
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        entrance.setAddress(channel);
                        Connection.serve(channel, entrance);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String where = NetUtil.toSocketAddressString(address);
            throw new IOException(
                    "cannot listen for iSCSI on " + where + ": " + bound.cause().getMessage(), bound.cause());
        }
        List<Portal.Door> doors = loops.stream()
                .map(loop -> new Portal.Door(new Portal(loop, memory, loop::fail), loop.eventLoop()))
                .toList();
        return new IscsiServer(bound.channel(), entrance, doors);
    }

    public Exports exports(int loop) {
        return doors.get(loop).portal();
    }

    @Override
    public void route(String volumeName, int loop) {
        entrance.route(volumeName, doors.get(loop));
    }

    @Override
    public void unroute(String volumeName) {
        entrance.unroute(volumeName);
    }

    @Override
    public void markComplete() {
        entrance.markComplete();
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    @Override
    public void close() {
        listener.close().awaitUninterruptibly();
        listener.eventLoop().submit(entrance::close).awaitUninterruptibly();
        doors.forEach(door -> door.sockets().submit(door.portal()::close).awaitUninterruptibly());
    }
}

package io.stowage.iscsi;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.util.NetUtil;
import io.stowage.block.Exports;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import java.io.IOException;
import java.net.InetSocketAddress;

/** The listening socket. It is started and closed from outside the data loop. */
public final class IscsiServer implements AutoCloseable {
    private final Channel listener;
    private final Portal portal;

    private IscsiServer(Channel listener, Portal portal) {
        this.listener = listener;
        this.portal = portal;
    }

    /** With the memory that the chart gives an agent. */
    public static IscsiServer start(NettyLoop loop, InetSocketAddress address) throws IOException {
        return start(loop, address, AgentMemory.of(AgentMemory.DEFAULT_BYTES).commands());
    }

    public static IscsiServer start(NettyLoop loop, InetSocketAddress address, Budget memory) throws IOException {
        Portal portal = new Portal(loop, memory, loop::fail);
        ChannelFuture bound = new ServerBootstrap()
                .group(loop.eventLoop())
                .channel(EpollServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.TCP_NODELAY, true)
                // The default allocator gets new, zeroed memory for each read and each batch of answers.
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        portal.setAddress(NetUtil.toSocketAddressString((InetSocketAddress) channel.localAddress()));
                        Connection.serve(channel, portal);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String where = NetUtil.toSocketAddressString(address);
            throw new IOException(
                    "cannot listen for iSCSI on " + where + ": " + bound.cause().getMessage(), bound.cause());
        }
        return new IscsiServer(bound.channel(), portal);
    }

    public Exports exports() {
        return portal;
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    @Override
    public void close() {
        listener.close().awaitUninterruptibly();
        listener.eventLoop().submit(portal::close).awaitUninterruptibly();
    }
}

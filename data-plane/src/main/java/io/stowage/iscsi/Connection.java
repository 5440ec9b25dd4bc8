package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.UnixChannel;
import io.stowage.loop.Loop;
import io.stowage.loop.SocketReads;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One socket on one loop: from its accept or its arrival, to its close or its move to its volume's loop. */
final class Connection extends ChannelInboundHandlerAdapter implements Login.Outcomes {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    /** With this much unsent, the socket is not read until the initiator has caught up. */
    private static final WriteBufferWaterMark UNSENT_BYTES = new WriteBufferWaterMark(2 << 20, 4 << 20);

    private static final WriteBufferWaterMark UNAUTHENTICATED_UNSENT_BYTES =
            new WriteBufferWaterMark(16 << 10, 32 << 10);

    private final Portal portal;
    private final PduWriter writer;
    private final Channel channel;
    private final Login login;
    private final PduDecoder decoder;
    private final SocketReads reads;
    private final Runnable closer = this::close;
    private Loop.Timer deadline = Loop.Timer.NONE;
    private String volume = "";
    private boolean closed;

    private Connection(Channel channel, Portal portal) {
        this.channel = channel;
        this.portal = portal;
        writer = new PduWriter(channel, portal.loop);
        login = new Login(this, portal, writer);
        decoder = new PduDecoder(channel.alloc(), login);
        reads = new SocketReads(decoder);
    }

    static Connection serve(Channel channel, Portal portal) {
        Connection connection = new Connection(channel, portal);
        channel.config()
                .setRecvByteBufAllocator(connection.reads)
                .setWriteBufferWaterMark(UNAUTHENTICATED_UNSENT_BYTES);
        channel.pipeline().addLast(connection);
        connection.closeAfter(Limits.LOGIN_TIME);
        portal.addUnauthenticated(connection.closer);
        return connection;
    }

    /** An initiator waits for each answer of a login, so nothing is on its way in either direction. */
    @Override
    public void moveTo(Portal.Door door, Login.Begun begun) {
        leavePortal();
        channel.config().setAutoRead(false);
        channel.pipeline().remove(this);
        // Netty deregisters in a later task, after the writer's for this turn.
        channel.deregister().addListener(_ -> {
            if (writer.hasUnsent()) {
                writer.close();
            } else if (channel.isOpen()) {
                // A channel keeps state of its first loop, so only the socket moves.
                Channel moved =
                        new EpollSocketChannel(((UnixChannel) channel).fd().intValue());
                moved.config().setAllocator(channel.alloc());
                door.sockets().register(moved).addListener(_ -> arrive(moved, door.portal(), begun));
            }
        });
    }

    private static void arrive(Channel channel, Portal portal, Login.Begun begun) {
        Connection connection = serve(channel, portal);
        try {
            if (portal.isClosed() || !channel.isActive()) {
                connection.close();
            } else {
                portal.setAddress(channel);
                connection.login.resume(begun);
            }
        } catch (RuntimeException e) {
            channel.pipeline().fireExceptionCaught(e);
        }
    }

    @Override
    public void beginDiscovery(Phase session, Parameters agreed) {
        closeAfter(Limits.DISCOVERY_TIME);
        enter(session, agreed, Limits.LOGIN_SEGMENT_BYTES);
    }

    @Override
    public void beginSession(Phase session, Parameters agreed, String volumeName) {
        volume = volumeName;
        deadline.cancel();
        portal.removeUnauthenticated(closer);
        channel.config().setWriteBufferWaterMark(UNSENT_BYTES);
        enter(session, agreed, Limits.SEGMENT_BYTES);
    }

    private void enter(Phase session, Parameters agreed, int segmentBytesMax) {
        decoder.enter(session, segmentBytesMax, agreed.headerDigest(), agreed.dataDigest());
        writer.useDigests(agreed.headerDigest(), agreed.dataDigest());
    }

    private void closeAfter(Duration time) {
        deadline.cancel();
        deadline = portal.loop.schedule(time, closer);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        try {
            if (reads.filledGap()) {
                decoder.gapFilled(in.readableBytes());
            } else {
                decoder.feed(in);
            }
        } catch (ProtocolViolation violation) {
            if (volume.isEmpty()) {
                portal.warnRateLimited("ended an iSCSI connection: " + violation.getMessage());
            } else {
                LOG.warn("volume {}: ended an iSCSI session: {}", volume, violation.getMessage());
            }
            close();
        } finally {
            in.release();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        channel.config().setAutoRead(channel.isWritable());
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        close();
    }

    /**
     * A bug in a session may have left the engine half changed, so it halts the agent. Anyone may attempt a login or
     * a discovery, so a bug there only ends the connection.
     */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            if (volume.isEmpty()) {
                LOG.error("an iSCSI login failed on an internal error", cause);
            } else {
                portal.onBug.accept(cause);
            }
        }
        close();
    }

    @Override
    public void close() {
        if (!closed) {
            leavePortal();
            writer.close();
        }
    }

    private void leavePortal() {
        closed = true;
        deadline.cancel();
        portal.removeUnauthenticated(closer);
        decoder.close();
    }
}

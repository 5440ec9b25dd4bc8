package io.stowage.agent.grpc;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import io.stowage.loop.SocketReads;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Gives the HTTP/2 codec only whole frames, so that it never has to copy. A frame that has not arrived whole gets its
 * final buffer at once, and without TLS the socket is read straight into that.
 */
final class FrameAssembler extends ChannelInboundHandlerAdapter implements SocketReads.Gaps {
    private static final int HEADER_BYTES = Http2CodecUtil.FRAME_HEADER_LENGTH;

    private final SocketReads reads = new SocketReads(this);
    private final ByteBuf header =
            Unpooled.wrappedBuffer(new byte[HEADER_BYTES]).clear();
    private final int payloadBytesMax;
    private final int paddingBytes;
    private int prefaceBytesLeft;
    private @Nullable ByteBuf partial;

    /** @param alignedAt the byte of an assembled frame's payload that is placed at the start of a block */
    FrameAssembler(boolean server, int payloadBytesMax, int alignedAt) {
        this.payloadBytesMax = payloadBytesMax;
        paddingBytes = BlockDevice.BLOCK_BYTES - HEADER_BYTES - alignedAt;
        prefaceBytesLeft = server ? Http2CodecUtil.connectionPrefaceBuf().readableBytes() : 0;
    }

    /** For a socket whose bytes come here unchanged. */
    SocketReads reads() {
        return reads;
    }

    @Override
    public @Nullable ByteBuf gap(int bytesMin) {
        return partial == null || partial.writableBytes() < bytesMin
                ? null
                : partial.retainedSlice(partial.writerIndex(), partial.writableBytes())
                        .clear();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        try {
            if (partial != null && reads.filledGap()) {
                passIfWhole(context, partial.writerIndex(partial.writerIndex() + in.readableBytes()));
                return;
            }
            while (in.isReadable() && context.channel().isActive()) {
                take(context, in);
            }
        } finally {
            in.release();
        }
    }

    private void take(ChannelHandlerContext context, ByteBuf in) {
        if (partial != null) {
            passIfWhole(context, partial.writeBytes(in, Math.min(in.readableBytes(), partial.writableBytes())));
            return;
        }
        int wholeBytes = header.isReadable() ? 0 : countWholeBytes(in);
        if (wholeBytes > 0) {
            context.fireChannelRead(in.readRetainedSlice(wholeBytes));
        } else if (!header.writeBytes(in, Math.min(in.readableBytes(), header.writableBytes()))
                .isWritable()) {
            beginFrame(context);
        }
    }

    private int countWholeBytes(ByteBuf in) {
        int bytes = Math.min(prefaceBytesLeft, in.readableBytes());
        prefaceBytesLeft -= bytes;
        while (bytes + HEADER_BYTES <= in.readableBytes()) {
            int end = bytes + HEADER_BYTES + in.getUnsignedMedium(in.readerIndex() + bytes);
            if (end > in.readableBytes()) {
                break;
            }
            bytes = end;
        }
        return bytes;
    }

    private void beginFrame(ChannelHandlerContext context) {
        int payloadBytes = header.getUnsignedMedium(0);
        if (payloadBytes > payloadBytesMax) {
            header.clear();
            context.fireExceptionCaught(new IOException("the peer does not speak HTTP/2, or sent too long a frame"));
            return;
        }
        partial = AlignedBuffers.allocate(paddingBytes + HEADER_BYTES + payloadBytes)
                .setIndex(paddingBytes, paddingBytes)
                .writeBytes(header);
        header.clear();
        passIfWhole(context, partial);
    }

    private void passIfWhole(ChannelHandlerContext context, ByteBuf frame) {
        if (!frame.isWritable()) {
            partial = null;
            context.fireChannelRead(frame);
        }
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }
}

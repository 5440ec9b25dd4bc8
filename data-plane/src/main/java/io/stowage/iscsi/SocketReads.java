package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/** Chooses what a socket is read into: a fresh buffer, or the final buffer of a long data segment, to save a copy. */
final class SocketReads extends DefaultMaxMessagesRecvByteBufAllocator {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int GAP_BYTES_MIN = 16 << 10;
    private static final int READS_PER_TURN = 16;

    private final PduDecoder decoder;
    private boolean intoGap;

    SocketReads(PduDecoder decoder) {
        super(READS_PER_TURN);
        this.decoder = decoder;
    }

    /** Borrows what was read. */
    void deliver(ByteBuf in) throws ProtocolViolation {
        if (intoGap) {
            intoGap = false;
            decoder.gapFilled(in.readableBytes());
        } else {
            decoder.feed(in);
        }
    }

    @Override
    public ExtendedHandle newHandle() {
        return new MaxMessageHandle() {
            @Override
            public int guess() {
                return BUFFER_BYTES;
            }

            @Override
            public ByteBuf allocate(ByteBufAllocator allocator) {
                ByteBuf gap = decoder.gap(GAP_BYTES_MIN);
                intoGap = gap != null;
                return gap != null ? gap : allocator.directBuffer(BUFFER_BYTES);
            }
        };
    }
}

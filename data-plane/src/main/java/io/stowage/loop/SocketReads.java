package io.stowage.loop;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.util.concurrent.FastThreadLocal;
import org.jspecify.annotations.Nullable;

/**
 * Chooses what a socket is read into: the final buffer of long data, to save a copy, or else one buffer that all
 * sockets of the loop share, which stays in the processor's cache.
 */
public final class SocketReads extends DefaultMaxMessagesRecvByteBufAllocator {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int GAP_BYTES_MIN = 16 << 10;
    private static final int READS_PER_TURN = 16;

    private static final FastThreadLocal<ByteBuf> SHARED = new FastThreadLocal<>() {
        @Override
        protected void onRemoval(ByteBuf buffer) {
            buffer.release();
        }
    };

    /** A decoder that knows where the next bytes belong. */
    public interface Gaps {
        /** An empty view of that place, which the caller takes, if it has at least that size. */
        @Nullable
        ByteBuf gap(int bytesMin);
    }

    private final Gaps decoder;
    private boolean intoGap;

    public SocketReads(Gaps decoder) {
        super(READS_PER_TURN);
        this.decoder = decoder;
    }

    /** Whether the last read went into a gap, so that its bytes are in place already. */
    public boolean filledGap() {
        return intoGap;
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
                return gap != null ? gap : shared();
            }
        };
    }

    /** If a decoder still has a part of the last read, the buffer is left to it. */
    private static ByteBuf shared() {
        ByteBuf buffer = SHARED.getIfExists();
        if (buffer == null || buffer.refCnt() > 1) {
            SHARED.remove();
            buffer = PooledByteBufAllocator.DEFAULT.directBuffer(BUFFER_BYTES, BUFFER_BYTES);
            SHARED.set(buffer);
        }
        return buffer.clear().retain();
    }
}

package io.stowage.block;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.lang.foreign.MemorySegment;

/** Pooled buffers that direct I/O can use as they are. A write from any other is copied first. */
public final class AlignedBuffers {
    private static final int ALIGNMENT = 4096;

    /** Netty's usual chunks hold only three long transfers, and would be freed and faulted in again all the time. */
    private static final int CHUNK_ORDER = 11;

    private static final PooledByteBufAllocator POOL = new PooledByteBufAllocator(
            true,
            0,
            1,
            8192,
            CHUNK_ORDER,
            PooledByteBufAllocator.defaultSmallCacheSize(),
            PooledByteBufAllocator.defaultNormalCacheSize(),
            false,
            ALIGNMENT);

    private AlignedBuffers() {}

    /** A buffer with exactly that many readable bytes, of undefined content. */
    public static ByteBuf allocate(int bytes) {
        return POOL.directBuffer(bytes, bytes).writerIndex(bytes);
    }

    /** Whether the readable bytes are one aligned piece of native memory. */
    public static boolean isAligned(ByteBuf buffer) {
        return buffer.isDirect()
                && buffer.isContiguous()
                && ((address(buffer) + buffer.readerIndex()) & (ALIGNMENT - 1)) == 0;
    }

    public static long address(ByteBuf buffer) {
        return buffer.hasMemoryAddress()
                ? buffer.memoryAddress()
                : MemorySegment.ofBuffer(buffer.nioBuffer(0, 1)).address();
    }
}

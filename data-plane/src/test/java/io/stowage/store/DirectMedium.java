package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.sim.SimDisk;

/** Passes by a simulated disk's cache. */
record DirectMedium(SimDisk disk) implements Format1Writer.Medium {
    @Override
    public void write(long position, ByteBuf blocks) {
        for (int at = 0; at < blocks.capacity(); at += BLOCK_BYTES) {
            disk.writeBlock(position + at, ByteBufUtil.getBytes(blocks, at, BLOCK_BYTES));
        }
    }

    @Override
    public ByteBuf readBlock(long position) {
        return Unpooled.wrappedBuffer(disk.readBlock(position));
    }

    @Override
    public void flush() {
        // Each write is durable.
    }
}

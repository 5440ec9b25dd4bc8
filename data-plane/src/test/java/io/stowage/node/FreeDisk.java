package io.stowage.node;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.collection.LongObjectHashMap;
import io.stowage.block.AlignedBuffers;
import io.stowage.disk.Disk;
import io.stowage.loop.Loop;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** A disk that costs nothing. It keeps only blocks that are not zeros, which for a load of zeros is the metadata. */
final class FreeDisk implements Disk {
    private static final int BLOCK_BYTES = 4096;

    private final Loop loop;
    private final long sizeBytes;
    private final LongObjectHashMap<byte[]> blocks = new LongObjectHashMap<>();
    private final Queue<Done> ended = new ArrayDeque<>();
    private final Runnable answer = this::answer;

    FreeDisk(Loop loop, long sizeBytes) {
        this.loop = loop;
        this.sizeBytes = sizeBytes;
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public ByteBuf allocate(int bytes) {
        return AlignedBuffers.allocate(bytes);
    }

    @Override
    public boolean takesAsItIs(ByteBuf buffer) {
        return AlignedBuffers.isAligned(buffer);
    }

    @Override
    public void read(long position, ByteBuf buffer, int index, int length, Done done) {
        for (int at = 0; at < length; at += BLOCK_BYTES) {
            byte[] block = blocks.get(keyOf(position + at));
            if (block != null) {
                buffer.setBytes(index + at, block);
            } else if (!isZeros(buffer, index + at)) {
                buffer.setZero(index + at, BLOCK_BYTES);
            }
        }
        end(done);
    }

    /** Metadata begins with a stamp or ends with a checksum, so a block's two ends tell it from zeros. */
    private static boolean isZeros(ByteBuf buffer, int index) {
        return (buffer.getLong(index) | buffer.getLong(index + BLOCK_BYTES - Long.BYTES)) == 0;
    }

    /** The table takes consecutive keys badly. */
    private static long keyOf(long position) {
        return position / BLOCK_BYTES * 0x9E37_79B9_7F4A_7C15L;
    }

    @Override
    public void write(long position, ByteBuf buffer, int index, int length, Done done) {
        for (int at = 0; at < length; at += BLOCK_BYTES) {
            if (isZeros(buffer, index + at)) {
                blocks.remove(keyOf(position + at));
            } else {
                blocks.put(keyOf(position + at), ByteBufUtil.getBytes(buffer, index + at, BLOCK_BYTES));
            }
        }
        end(done);
    }

    @Override
    public boolean canWriteDurably() {
        return true;
    }

    @Override
    public void writeDurably(long position, ByteBuf buffer, int index, int length, Done done) {
        write(position, buffer, index, length, done);
    }

    @Override
    public void flush(Done done) {
        end(done);
    }

    @Override
    public void discard(long position, long length, Done done) {
        end(done);
    }

    @Override
    public void close(Runnable closed) {
        loop.execute(closed);
    }

    private void end(Done done) {
        if (ended.isEmpty()) {
            loop.execute(answer);
        }
        ended.add(done);
    }

    private void answer() {
        List<Done> all = List.copyOf(ended);
        ended.clear();
        all.forEach(done -> done.done(0));
    }
}

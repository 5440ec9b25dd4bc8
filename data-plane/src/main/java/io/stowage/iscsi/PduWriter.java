package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.stowage.loop.Loop;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Encodes PDUs. Those of one turn of the loop leave in one write to the socket. */
final class PduWriter {
    /** Data up to this size is copied into the batch, which is cheaper than sending a buffer of its own. */
    static final int COPY_BYTES_MAX = 16 << 10;

    private static final int BATCH_BYTES = 64 << 10;
    private static final int HEADERS_BATCH_BYTES = 1 << 10;
    private static final int FRAMING_BYTES_MAX = Header.BYTES + 3 + 2 * PduDecoder.DIGEST_BYTES;

    private final Channel channel;
    private final Loop loop;
    private final Header header = new Header();
    private final CRC32C crc = new CRC32C();
    private final Runnable endOfTurn = this::endOfTurn;
    private boolean headerDigest;
    private boolean dataDigest;
    private @Nullable ByteBuf batch;
    private boolean scheduled;
    private boolean stalled;
    private boolean closed;

    PduWriter(Channel channel, Loop loop) {
        this.channel = channel;
        this.loop = loop;
    }

    void useDigests(boolean ofHeader, boolean ofData) {
        headerDigest = ofHeader;
        dataDigest = ofData;
    }

    /** The header of the next PDU, to fill in before {@link #send}. */
    Header begin(int opcode, int flags, int taskTag) {
        return header.begin(opcode, flags, taskTag);
    }

    void send() {
        send(Unpooled.EMPTY_BUFFER);
    }

    /** Borrows the data. */
    void send(ByteBuf data) {
        send(data, data.readerIndex(), data.readableBytes());
    }

    void send(ByteBuf data, int from, int length) {
        if (closed) {
            return;
        }
        boolean copied = length <= COPY_BYTES_MAX;
        header.setDataBytes(length);
        ByteBuf out = batchWithRoom(FRAMING_BYTES_MAX + (copied ? length : 0)).writeBytes(header.bytes);
        if (headerDigest) {
            crc.update(header.bytes);
            writeDigest(out);
        }
        if (length == 0) {
            return;
        }
        if (copied) {
            out.writeBytes(data, from, length);
        } else {
            writeBatch();
            write(data.retainedSlice(from, length));
        }
        int padding = Header.paddingAfter(length);
        if (padding > 0) {
            batchWithRoom(padding).writeZero(padding);
        }
        if (dataDigest) {
            crc.update(data.nioBuffer(from, length));
            crc.update(new byte[padding]);
            writeDigest(batchWithRoom(PduDecoder.DIGEST_BYTES));
        }
    }

    private void writeDigest(ByteBuf out) {
        out.writeIntLE((int) crc.getValue());
        crc.reset();
    }

    private ByteBuf batchWithRoom(int bytes) {
        if (batch != null && batch.writableBytes() < bytes) {
            writeBatch();
        }
        if (batch == null) {
            batch = channel.alloc().directBuffer(capacityFor(bytes));
        }
        if (!scheduled) {
            scheduled = true;
            loop.execute(endOfTurn);
        }
        return batch;
    }

    /**
     * While the socket is backed up, allocate exactly what is needed. The limit on unsent data counts bytes, not
     * capacity, so many nearly empty batches could exhaust memory.
     */
    private int capacityFor(int bytes) {
        return hasUnsent() ? bytes : bytes > FRAMING_BYTES_MAX ? BATCH_BYTES : HEADERS_BATCH_BYTES;
    }

    boolean hasUnsent() {
        return channel.bytesBeforeUnwritable() <= channel.config().getWriteBufferHighWaterMark();
    }

    private void writeBatch() {
        if (batch != null) {
            write(batch);
            batch = null;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure reaches the connection's exceptionCaught.
    private void write(ByteBuf bytes) {
        channel.write(bytes, channel.voidPromise());
    }

    private void endOfTurn() {
        scheduled = false;
        writeBatch();
        channel.flush();
        stalled = hasUnsent();
    }

    /** Whether the socket refused a part of the last turn's PDUs. */
    boolean isStalled() {
        return stalled;
    }

    /** Runs the task once all that was sent so far has left for the socket, or never will. */
    void afterSending(Runnable task) {
        writeBatch();
        channel.write(Unpooled.EMPTY_BUFFER).addListener(_ -> loop.execute(task));
    }

    /** Sends what the socket takes at once. A peer that does not read cannot keep the connection open. */
    void close() {
        closed = true;
        writeBatch();
        channel.flush();
        channel.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }
}

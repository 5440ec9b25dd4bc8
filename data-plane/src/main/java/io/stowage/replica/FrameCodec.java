package io.stowage.replica;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.StoredReplica;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The wire form of requests and replies. A batch is frames followed by their CRC32C, since TCP's checksum is too weak
 * for stored data. A frame is a header and a payload; numbers are big-endian.
 */
public final class FrameCodec {
    private static final int CODE_OFFSET = 0;
    private static final int ID_OFFSET = 4;
    private static final int LAYER_OFFSET = 8;
    private static final int OFFSET_OFFSET = 16;
    private static final int LENGTH_OFFSET = 24;
    private static final int PAYLOAD_BYTES_OFFSET = 28;

    public static final int HEADER_BYTES = 32;
    public static final int CHECKSUM_BYTES = 4;
    /** The longest read or write, with room for the state bytes of a {@link BlockSurvey}. */
    public static final int PAYLOAD_BYTES_MAX = StoredReplica.TRANSFER_BYTES_MAX + 1024;

    private FrameCodec() {}

    /** Takes the request's payload. A composite batch links to it, and any other gets a copy. */
    public static void append(ByteBuf batch, Request request) {
        append(
                batch,
                request.op().code,
                request.id(),
                request.layer(),
                request.offset(),
                request.length(),
                request.payload());
    }

    /** Takes the reply's payload. */
    public static void append(ByteBuf batch, Reply reply) {
        append(batch, reply.status().code, reply.id(), 0, 0, 0, reply.payload());
    }

    private static void append(ByteBuf batch, int code, int id, long layer, long offset, int length, ByteBuf payload) {
        int payloadBytes = payload.readableBytes();
        batch.writeInt(code)
                .writeInt(id)
                .writeLong(layer)
                .writeLong(offset)
                .writeInt(length)
                .writeInt(payloadBytes);
        if (batch instanceof CompositeByteBuf parts) {
            parts.capacity(parts.writerIndex()).addFlattenedComponents(true, payload);
        } else {
            batch.writeBytes(payload, payload.readerIndex(), payloadBytes);
            payload.release();
        }
    }

    /** Completes the batch. */
    public static void appendChecksum(ByteBuf batch) {
        int checksum = checksum(batch, batch.writerIndex());
        if (batch instanceof CompositeByteBuf parts) {
            parts.addComponent(true, Unpooled.copyInt(checksum));
        } else {
            batch.writeInt(checksum);
        }
    }

    /** Borrows the batch. */
    public static void readRequests(ByteBuf batch, Consumer<Request> receiver) throws MalformedFrameException {
        int end = checkedEnd(batch);
        for (int at = batch.readerIndex(); at < end; ) {
            int payloadBytes = payloadBytes(batch, at, end);
            Op op = Op.ofCode(batch.getInt(at + CODE_OFFSET));
            if (op == null) {
                throw new MalformedFrameException("unknown request " + batch.getInt(at + CODE_OFFSET));
            }
            receiver.accept(new Request(
                    op,
                    batch.getInt(at + ID_OFFSET),
                    batch.getLong(at + LAYER_OFFSET),
                    batch.getLong(at + OFFSET_OFFSET),
                    batch.getInt(at + LENGTH_OFFSET),
                    payload(batch, at, payloadBytes)));
            at += HEADER_BYTES + payloadBytes;
        }
    }

    /** Borrows the batch. */
    public static void readReplies(ByteBuf batch, Consumer<Reply> receiver) throws MalformedFrameException {
        int end = checkedEnd(batch);
        for (int at = batch.readerIndex(); at < end; ) {
            int payloadBytes = payloadBytes(batch, at, end);
            ReplyStatus status = ReplyStatus.ofCode(batch.getInt(at + CODE_OFFSET));
            if (status == null) {
                throw new MalformedFrameException("unknown status " + batch.getInt(at + CODE_OFFSET));
            }
            receiver.accept(new Reply(status, batch.getInt(at + ID_OFFSET), payload(batch, at, payloadBytes)));
            at += HEADER_BYTES + payloadBytes;
        }
    }

    /** Verifies the checksum, and returns the index at which the frames end. */
    private static int checkedEnd(ByteBuf batch) throws MalformedFrameException {
        int end = batch.writerIndex() - CHECKSUM_BYTES;
        if (end < batch.readerIndex() || batch.getInt(end) != checksum(batch, end)) {
            throw new MalformedFrameException("a batch does not match its checksum");
        }
        return end;
    }

    private static int payloadBytes(ByteBuf batch, int at, int end) throws MalformedFrameException {
        int room = end - at - HEADER_BYTES;
        int payloadBytes = room < 0 ? -1 : batch.getInt(at + PAYLOAD_BYTES_OFFSET);
        if (payloadBytes < 0 || payloadBytes > Math.min(room, PAYLOAD_BYTES_MAX)) {
            throw new MalformedFrameException("a frame is cut short or too long");
        }
        return payloadBytes;
    }

    private static ByteBuf payload(ByteBuf batch, int at, int payloadBytes) {
        return payloadBytes == 0 ? Unpooled.EMPTY_BUFFER : batch.retainedSlice(at + HEADER_BYTES, payloadBytes);
    }

    private static int checksum(ByteBuf batch, int end) {
        CRC32C crc = new CRC32C();
        for (ByteBuffer part : batch.nioBuffers(batch.readerIndex(), end - batch.readerIndex())) {
            crc.update(part);
        }
        return (int) crc.getValue();
    }
}

package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.StoredReplica;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The wire form of requests and replies. A batch is frames followed by their CRC32C, since TCP's checksum is too weak
 * for stored data. A frame is a header and a payload; numbers are big-endian.
 *
 * <p>A write may carry its blocks' checksums after its payload. The batch's CRC32C then covers those in place of the
 * payload, so that each side reads the data once.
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

    /** A bit of the code. */
    private static final int CARRIES_CHECKSUMS = 0x100;

    /** The longest read or write, with room for the state bytes of a {@link BlockSurvey}. */
    public static final int PAYLOAD_BYTES_MAX = StoredReplica.TRANSFER_BYTES_MAX + 1024;

    private FrameCodec() {}

    public static int bytesOf(Frame frame) {
        return HEADER_BYTES + frame.payload().readableBytes() + trailerBytesOf(frame);
    }

    private static int trailerBytesOf(Frame frame) {
        CarriedChecksums checksums = checksumsOf(frame);
        return checksums == null ? 0 : checksums.blocks() * CHECKSUM_BYTES;
    }

    private static @Nullable CarriedChecksums checksumsOf(Frame frame) {
        return frame instanceof Request request ? request.checksums() : null;
    }

    /** Copies the frame into the batch, and releases its payload. */
    public static void append(ByteBuf batch, Frame frame) {
        ByteBuf payload = frame.payload();
        writeHeader(batch, frame);
        batch.writeBytes(payload, payload.readerIndex(), payload.readableBytes());
        payload.release();
        writeTrailer(batch, frame);
    }

    /**
     * A complete batch of this one frame, which links to the payload instead of copying it. Takes both.
     *
     * @param start an empty buffer for the header. What lies before its reader index stays before the batch's
     */
    public static ByteBuf linked(ByteBuf start, Frame frame) {
        int index = start.readerIndex();
        writeHeader(start, frame);
        ByteBuf end = start.alloc().directBuffer(trailerBytesOf(frame) + CHECKSUM_BYTES);
        writeTrailer(end, frame);
        CRC32C crc = new CRC32C();
        update(crc, start, index, start.writerIndex());
        ByteBuf covered = end.isReadable() ? end : frame.payload();
        update(crc, covered, covered.readerIndex(), covered.writerIndex());
        end.writeInt((int) crc.getValue());
        return start.alloc()

                // Netty appends to it while the window is shut, and would copy it all at its limit of parts.
                .compositeDirectBuffer(Integer.MAX_VALUE)
                .addComponents(true, start.readerIndex(0), frame.payload(), end)
                .readerIndex(index);
    }

    private static void writeHeader(ByteBuf batch, Frame frame) {
        switch (frame) {
            case Request request ->
                batch.writeInt(request.op().code | (request.checksums() == null ? 0 : CARRIES_CHECKSUMS))
                        .writeInt(request.id())
                        .writeLong(request.layer())
                        .writeLong(request.offset())
                        .writeInt(request.length());
            case Reply reply ->
                batch.writeInt(reply.status().code).writeInt(reply.id()).writeZero(PAYLOAD_BYTES_OFFSET - LAYER_OFFSET);
        }
        batch.writeInt(frame.payload().readableBytes());
    }

    private static void writeTrailer(ByteBuf batch, Frame frame) {
        CarriedChecksums checksums = checksumsOf(frame);
        if (checksums != null) {
            checksums.writeTo(batch);
        }
    }

    /** Completes the batch. */
    public static void appendChecksum(ByteBuf batch) {
        batch.writeInt(checksum(batch, batch.writerIndex()));
    }

    /** Borrows the batch. */
    public static void readRequests(ByteBuf batch, Consumer<Request> receiver) throws MalformedFrameException {
        int end = checkedEnd(batch);
        for (int at = batch.readerIndex(); at < end; ) {
            int next = checkedFrameEnd(batch, at, end);
            int code = batch.getInt(at + CODE_OFFSET);
            Op op = Op.ofCode(code & ~CARRIES_CHECKSUMS);
            if (op == null) {
                throw new MalformedFrameException("unknown request " + code);
            }
            CarriedChecksums checksums = carriesChecksums(batch, at) ? verifiedChecksums(batch, at) : null;
            receiver.accept(new Request(
                    op,
                    batch.getInt(at + ID_OFFSET),
                    batch.getLong(at + LAYER_OFFSET),
                    batch.getLong(at + OFFSET_OFFSET),
                    batch.getInt(at + LENGTH_OFFSET),
                    payload(batch, at),
                    checksums));
            at = next;
        }
    }

    private static CarriedChecksums verifiedChecksums(ByteBuf batch, int at) throws MalformedFrameException {
        int payloadBytes = batch.getInt(at + PAYLOAD_BYTES_OFFSET);
        CarriedChecksums checksums =
                CarriedChecksums.read(batch, at + HEADER_BYTES + payloadBytes, payloadBytes / BLOCK_BYTES);
        if (payloadBytes % BLOCK_BYTES != 0 || !checksums.match(batch, at + HEADER_BYTES)) {
            throw new MalformedFrameException("a write does not match its checksums");
        }
        return checksums;
    }

    /** Borrows the batch. */
    public static void readReplies(ByteBuf batch, Consumer<Reply> receiver) throws MalformedFrameException {
        int end = checkedEnd(batch);
        for (int at = batch.readerIndex(); at < end; ) {
            int next = checkedFrameEnd(batch, at, end);
            ReplyStatus status = ReplyStatus.ofCode(batch.getInt(at + CODE_OFFSET));
            if (status == null) {
                throw new MalformedFrameException("unknown status " + batch.getInt(at + CODE_OFFSET));
            }
            receiver.accept(new Reply(status, batch.getInt(at + ID_OFFSET), payload(batch, at)));
            at = next;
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

    private static int checkedFrameEnd(ByteBuf batch, int at, int end) throws MalformedFrameException {
        int next = frameEnd(batch, at, end);
        if (next < 0) {
            throw new MalformedFrameException("a frame is cut short or too long");
        }
        return next;
    }

    /** Negative unless a whole frame of a valid length starts there. */
    private static int frameEnd(ByteBuf batch, int at, int end) {
        int payloadBytes = end - at < HEADER_BYTES ? -1 : batch.getInt(at + PAYLOAD_BYTES_OFFSET);
        if (payloadBytes < 0 || payloadBytes > PAYLOAD_BYTES_MAX) {
            return -1;
        }
        int trailerBytes = carriesChecksums(batch, at) ? payloadBytes / BLOCK_BYTES * CHECKSUM_BYTES : 0;
        int next = at + HEADER_BYTES + payloadBytes + trailerBytes;
        return next > end ? -1 : next;
    }

    private static boolean carriesChecksums(ByteBuf batch, int at) {
        return (batch.getInt(at + CODE_OFFSET) & CARRIES_CHECKSUMS) != 0;
    }

    private static ByteBuf payload(ByteBuf batch, int at) {
        int payloadBytes = batch.getInt(at + PAYLOAD_BYTES_OFFSET);
        return payloadBytes == 0 ? Unpooled.EMPTY_BUFFER : batch.retainedSlice(at + HEADER_BYTES, payloadBytes);
    }

    /** Of all bytes but the payloads that carry their own. */
    private static int checksum(ByteBuf batch, int end) {
        CRC32C crc = new CRC32C();
        int from = batch.readerIndex();
        for (int at = from, next; (next = frameEnd(batch, at, end)) >= 0; at = next) {
            if (carriesChecksums(batch, at)) {
                update(crc, batch, from, at + HEADER_BYTES);
                from = at + HEADER_BYTES + batch.getInt(at + PAYLOAD_BYTES_OFFSET);
            }
        }
        update(crc, batch, from, end);
        return (int) crc.getValue();
    }

    private static void update(CRC32C crc, ByteBuf bytes, int from, int to) {
        for (ByteBuffer part : bytes.nioBuffers(from, to - from)) {
            crc.update(part);
        }
    }
}

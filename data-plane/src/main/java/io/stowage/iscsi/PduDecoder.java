package io.stowage.iscsi;

import static io.stowage.iscsi.ProtocolViolation.rejectIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.stowage.loop.SocketReads;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Cuts a byte stream into PDUs. It holds at most one, and checks a length before it allocates. */
final class PduDecoder implements SocketReads.Gaps {
    static final int DIGEST_BYTES = 4;

    private enum Part {
        HEADER,
        /** Additional header segments, and the header's digest. */
        HEADER_END,
        DATA,
        /** Padding, and the data's digest. */
        DATA_END,
        CLOSED
    }

    private final ByteBufAllocator allocator;
    private final Header header = new Header();
    private final ByteBuffer trailer =
            ByteBuffer.allocate(255 * 4 + DIGEST_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final CRC32C crc = new CRC32C();
    private Phase phase;
    private int dataBytesMax = Limits.LOGIN_SEGMENT_BYTES;
    private int headerDigestBytes;
    private int dataDigestBytes;

    private Part part = Part.HEADER;
    private int partBytes = Header.BYTES;
    private int missingBytes = Header.BYTES;
    private ByteBuf data = Unpooled.EMPTY_BUFFER;
    private boolean discarding;

    PduDecoder(ByteBufAllocator allocator, Phase phase) {
        this.allocator = allocator;
        this.phase = phase;
    }

    /** Switches to another phase and its limits, from the next PDU on. */
    void enter(Phase next, int segmentBytesMax, boolean headerDigest, boolean dataDigest) {
        phase = next;
        dataBytesMax = segmentBytesMax;
        headerDigestBytes = headerDigest ? DIGEST_BYTES : 0;
        dataDigestBytes = dataDigest ? DIGEST_BYTES : 0;
    }

    /** Borrows the input. */
    void feed(ByteBuf in) throws ProtocolViolation {
        while (part != Part.CLOSED && (missingBytes == 0 || in.isReadable())) {
            int bytes = Math.min(missingBytes, in.readableBytes());
            if (bytes > 0) {
                take(in, bytes);
                missingBytes -= bytes;
            }
            if (missingBytes == 0) {
                finishPart();
            }
        }
    }

    private void take(ByteBuf in, int bytes) {
        if (part != Part.DATA) {
            in.readBytes(part == Part.HEADER ? header.bytes : trailer.array(), partBytes - missingBytes, bytes);
        } else if (discarding) {
            if (dataDigestBytes > 0) {
                crc.update(in.nioBuffer(in.readerIndex(), bytes));
            }
            in.skipBytes(bytes);
        } else if (hasDestination()) {
            data.writeBytes(in, bytes);
        } else if (bytes == partBytes) {
            data = in.readRetainedSlice(bytes);
        } else {
            data = allocator.directBuffer(partBytes).writeBytes(in, bytes);
        }
    }

    private boolean hasDestination() {
        return data.capacity() > 0;
    }

    /** The buffer for the rest of a long data segment, so that the socket can be read into it without a copy. */
    @Override
    public @Nullable ByteBuf gap(int bytesMin) {
        return part == Part.DATA && hasDestination() && missingBytes >= bytesMin
                ? data.retainedSlice(data.writerIndex(), missingBytes).clear()
                : null;
    }

    void gapFilled(int bytes) throws ProtocolViolation {
        if (part == Part.DATA) {
            data.writerIndex(data.writerIndex() + bytes);
            missingBytes -= bytes;
            feed(Unpooled.EMPTY_BUFFER);
        }
    }

    @SuppressWarnings("ReferenceEquality") // All empty buffers are equal.
    private void receiveInto(@Nullable ByteBuf destination) {
        discarding = destination == Phase.DISCARD;
        data = destination == null ? Unpooled.EMPTY_BUFFER : destination;
    }

    private void finishPart() throws ProtocolViolation {
        int dataBytes = header.dataBytes();
        switch (part) {
            case HEADER -> expect(Part.HEADER_END, header.additionalBytes() + headerDigestBytes);
            case HEADER_END -> {
                if (headerDigestBytes > 0) {
                    crc.update(header.bytes);
                    checkDigest("the header's digest is wrong");
                }
                rejectIf(dataBytes > dataBytesMax, "a data segment is longer than agreed");
                receiveInto(phase.destinationFor(header));
                expect(Part.DATA, dataBytes);
            }
            case DATA -> expect(Part.DATA_END, dataBytes == 0 ? 0 : Header.paddingAfter(dataBytes) + dataDigestBytes);
            case DATA_END -> {
                if (dataDigestBytes > 0 && dataBytes > 0) {
                    if (!discarding) {
                        crc.update(data.nioBuffer(data.writerIndex() - dataBytes, dataBytes));
                    }
                    checkDigest("the data's digest is wrong");
                }
                deliver();
            }
            case CLOSED -> {}
        }
    }

    private void checkDigest(String message) throws ProtocolViolation {
        int at = partBytes - DIGEST_BYTES;
        crc.update(trailer.array(), 0, at);
        rejectIf((int) crc.getValue() != trailer.getInt(at), message);
        crc.reset();
    }

    private void deliver() throws ProtocolViolation {
        ByteBuf whole = data;
        data = Unpooled.EMPTY_BUFFER;
        expect(Part.HEADER, Header.BYTES);
        try {
            phase.handle(header, whole);
        } finally {
            whole.release();
        }
    }

    private void expect(Part next, int bytes) {
        part = next;
        partBytes = bytes;
        missingBytes = bytes;
    }

    /** Drops what is half read, and all later input. */
    void close() {
        if (part != Part.CLOSED) {
            part = Part.CLOSED;
            data.release();
            data = Unpooled.EMPTY_BUFFER;
            phase.closed();
        }
    }
}

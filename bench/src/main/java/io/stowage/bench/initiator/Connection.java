package io.stowage.bench.initiator;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.zip.CRC32C;

/**
 * A socket that carries PDUs. They are built in one buffer and read in place from another, so that a whole batch costs
 * one write, one wait and one read.
 */
final class Connection implements Closeable {
    /** The longest data segment that we send or take. */
    static final int SEGMENT_BYTES_MAX = 256 << 10;

    private static final int BUFFER_BYTES = 4 * SEGMENT_BYTES_MAX;
    private static final int DIGEST_BYTES = 4;
    private static final int PDU_BYTES_MAX = Pdu.HEADER_BYTES + SEGMENT_BYTES_MAX + 2 * DIGEST_BYTES;

    private final SocketChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer outDigestView = out.duplicate();
    private final ByteBuffer inDigestView = in.duplicate();
    private final CRC32C crc = new CRC32C();
    private int headerDigestBytes;
    private int dataDigestBytes;

    // Offsets in the receive buffer: the current PDU, its data, and the PDU after it.
    private int header;
    private int data;
    private int nextPdu;

    private Connection(SocketChannel socket) throws IOException {
        this.socket = socket;
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        selector = Selector.open();
        key = socket.register(selector, SelectionKey.OP_READ);
    }

    static Connection open(String host, int port, Duration timeout) throws IOException {
        var address = new InetSocketAddress(host, port);
        if (address.isUnresolved()) {
            throw new RefusedException("the host name " + host + " is unknown");
        }
        SocketChannel socket = SocketChannel.open();
        try {
            socket.socket().connect(address, (int) timeout.toMillis());
            return new Connection(socket);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    void useDigests(boolean ofHeaders, boolean ofData) {
        headerDigestBytes = ofHeaders ? DIGEST_BYTES : 0;
        dataDigestBytes = ofData ? DIGEST_BYTES : 0;
    }

    /** Whether a PDU of any size can be begun. */
    boolean hasRoom() {
        return out.remaining() >= PDU_BYTES_MAX;
    }

    /** Starts a PDU with a zeroed header. Set its fields, then {@link #end} it. */
    Connection begin(int opcode, int flags) {
        for (int field = 0; field < Pdu.HEADER_BYTES; field += Long.BYTES) {
            setLong(field, 0);
        }
        return setInt(0, opcode << 24 | flags << 16);
    }

    Connection setInt(int field, int value) {
        out.putInt(out.position() + field, value);
        return this;
    }

    Connection setLong(int field, long value) {
        out.putLong(out.position() + field, value);
        return this;
    }

    void end() {
        end(out, 0, 0);
    }

    /** Ends the PDU with a copy of some bytes as its data segment. */
    void end(ByteBuffer source, int offset, int length) {
        setInt(Pdu.LENGTHS, length);
        advance(Pdu.HEADER_BYTES, headerDigestBytes);
        if (length > 0) {
            out.put(out.position(), source, offset, length);
            for (int i = length; i < padded(length); i++) {
                out.put(out.position() + i, (byte) 0);
            }
            advance(padded(length), dataDigestBytes);
        }
    }

    private void advance(int length, int digestBytes) {
        int start = out.position();
        out.position(start + length);
        if (digestBytes > 0) {
            out.putInt(digest(outDigestView, start, length));
        }
    }

    /**
     * Sends what the socket takes, and then waits for input, or for room to send more. This invalidates the current
     * PDU.
     *
     * @return whether anything arrived
     */
    boolean exchange(long waitMillis) throws IOException, InterruptedException {
        boolean wasFull = !hasRoom();
        if (out.position() > 0) {
            socket.write(out.flip());
            out.compact();
        }
        key.interestOps(SelectionKey.OP_READ | (wasFull || out.position() > 0 ? SelectionKey.OP_WRITE : 0));
        int ready = selector.select(_ -> {}, waitMillis);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (ready == 0) {
            return false;
        }
        in.flip().position(nextPdu).compact();
        nextPdu = 0;
        int received = socket.read(in);
        if (received < 0) {
            throw new EOFException("the target closed the connection");
        }
        return received > 0;
    }

    /** Moves to the next PDU, if the whole of it has arrived. */
    boolean next() throws IOException {
        int available = in.position() - nextPdu;
        if (available < Pdu.HEADER_BYTES) {
            return false;
        }
        int lengths = in.getInt(nextPdu + Pdu.LENGTHS);
        int headerBytes = Pdu.HEADER_BYTES + (lengths >>> 24) * Integer.BYTES;
        int dataBytes = padded(lengths & 0xFF_FFFF);
        if (dataBytes > SEGMENT_BYTES_MAX) {
            throw new RefusedException("the peer sent an oversized PDU; is it an iSCSI target?");
        }
        int total = headerBytes + headerDigestBytes + dataBytes + (dataBytes > 0 ? dataDigestBytes : 0);
        if (available < total) {
            return false;
        }
        header = nextPdu;
        data = header + headerBytes + headerDigestBytes;
        nextPdu += total;
        if ((headerDigestBytes > 0 && !digestMatches(header, headerBytes))
                || (dataDigestBytes > 0 && dataBytes > 0 && !digestMatches(data, dataBytes))) {
            throw new IOException("a PDU from the target failed its digest");
        }
        return true;
    }

    int opcode() {
        return getByte(0) & Pdu.OPCODE_MASK;
    }

    int getByte(int field) {
        return Byte.toUnsignedInt(in.get(header + field));
    }

    int getInt(int field) {
        return in.getInt(header + field);
    }

    long getLong(int field) {
        return in.getLong(header + field);
    }

    int dataLength() {
        return getInt(Pdu.LENGTHS) & 0xFF_FFFF;
    }

    void copyData(ByteBuffer destination, int offset) {
        destination.put(offset, in, data, dataLength());
    }

    byte[] dataBytes() {
        byte[] bytes = new byte[dataLength()];
        in.get(data, bytes);
        return bytes;
    }

    private boolean digestMatches(int start, int length) {
        return digest(inDigestView, start, length) == in.getInt(start + length);
    }

    /** Digests are the one field that travels least significant byte first. */
    private int digest(ByteBuffer view, int start, int length) {
        crc.reset();
        crc.update(view.limit(start + length).position(start));
        return Integer.reverseBytes((int) crc.getValue());
    }

    private static int padded(int length) {
        return (length + 3) & ~3;
    }

    @Override
    public void close() throws IOException {
        try (socket) {
            selector.close();
        }
    }
}

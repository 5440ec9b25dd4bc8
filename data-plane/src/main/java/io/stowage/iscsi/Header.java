package io.stowage.iscsi;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A Basic Header Segment (RFC 7143, 11.2.1), used again for each PDU. Which fields count depends on the opcode. */
final class Header {
    static final int BYTES = 48;
    static final int NO_TAG = -1;
    static final int FINAL = 0x80;
    static final int CONTINUE = 0x40;

    // One byte each.
    static final int RESPONSE = 2;
    static final int STATUS = 3;
    static final int VERSION_MIN = 3;
    // Eight bytes each.
    static final int LUN = 8;
    static final int ISID_AND_TSIH = 8;
    static final int CDB = 32;
    // Four bytes each.
    static final int TASK_TAG = 16;
    static final int TRANSFER_TAG = 20;
    static final int EXPECTED_LENGTH = 20;
    static final int REFERENCED_TAG = 20;
    static final int CMD_SN = 24;
    static final int STAT_SN = 24;
    static final int EXP_CMD_SN = 28;
    static final int EXP_STAT_SN = 28;
    static final int MAX_CMD_SN = 32;
    static final int REFERENCED_CMD_SN = 32;
    static final int DATA_SN = 36;
    static final int LOGIN_STATUS = 36;
    static final int BUFFER_OFFSET = 40;
    static final int RESIDUAL = 44;
    static final int DESIRED_LENGTH = 44;

    private static final int LENGTHS = 4;
    private static final int IMMEDIATE = 0x40;

    final byte[] bytes = new byte[BYTES];
    private final ByteBuffer view = ByteBuffer.wrap(bytes);

    Header copy() {
        Header copy = new Header();
        copy.view.put(0, bytes);
        return copy;
    }

    int opcode() {
        return bytes[0] & 0x3F;
    }

    boolean immediate() {
        return (bytes[0] & IMMEDIATE) != 0;
    }

    int flags() {
        return bytes[1] & 0xFF;
    }

    boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    int additionalBytes() {
        return (get(LENGTHS) >>> 24) * Integer.BYTES;
    }

    int dataBytes() {
        return get(LENGTHS) & 0xFF_FFFF;
    }

    int taskTag() {
        return get(TASK_TAG);
    }

    int get(int field) {
        return view.getInt(field);
    }

    long getLong(int field) {
        return view.getLong(field);
    }

    Header begin(int opcode, int flags, int taskTag) {
        Arrays.fill(bytes, (byte) 0);
        return setByte(0, opcode).setByte(1, flags).set(TASK_TAG, taskTag);
    }

    void setDataBytes(int length) {
        set(LENGTHS, length);
    }

    Header setByte(int field, int value) {
        bytes[field] = (byte) value;
        return this;
    }

    Header set(int field, int value) {
        view.putInt(field, value);
        return this;
    }

    Header setLong(int field, long value) {
        view.putLong(field, value);
        return this;
    }

    static int paddingAfter(int dataBytes) {
        return -dataBytes & 3;
    }
}

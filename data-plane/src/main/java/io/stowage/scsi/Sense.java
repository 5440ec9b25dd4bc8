package io.stowage.scsi;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;

/**
 * Why a command failed.
 *
 * @param code the additional sense code and its qualifier
 * @param information negative when there is none
 * @param cdbByte where in the CDB the fault is; negative when that is not said
 */
public record Sense(int key, int code, long information, int cdbByte) {
    private static final int FIXED_BYTES = 18;
    private static final int DESCRIPTOR_BYTES = 20;

    private static final int MEDIUM_ERROR = 0x3;
    private static final int HARDWARE_ERROR = 0x4;
    private static final int ILLEGAL_REQUEST = 0x5;
    private static final int UNIT_ATTENTION = 0x6;
    private static final int DATA_PROTECT = 0x7;
    private static final int ABORTED_COMMAND = 0xB;
    private static final int MISCOMPARE = 0xE;

    static final Sense NONE = new Sense(0, 0);
    static final Sense UNREADABLE = new Sense(MEDIUM_ERROR, 0x1100);
    public static final Sense UNIT_FAILED = new Sense(HARDWARE_ERROR, 0x3E01);
    static final Sense INVALID_TRANSFER = new Sense(ILLEGAL_REQUEST, 0x0E03);
    static final Sense PARAMETER_LENGTH = new Sense(ILLEGAL_REQUEST, 0x1A00);
    static final Sense INVALID_OPCODE = new Sense(ILLEGAL_REQUEST, 0x2000);
    static final Sense OUT_OF_RANGE = new Sense(ILLEGAL_REQUEST, 0x2100);
    static final Sense INVALID_FIELD = new Sense(ILLEGAL_REQUEST, 0x2400);
    static final Sense NO_SUCH_UNIT = new Sense(ILLEGAL_REQUEST, 0x2500);
    static final Sense INVALID_PARAMETER = new Sense(ILLEGAL_REQUEST, 0x2600);
    static final Sense INVALID_RELEASE = new Sense(ILLEGAL_REQUEST, 0x2604);
    static final Sense CANNOT_SAVE = new Sense(ILLEGAL_REQUEST, 0x3900);
    static final Sense TOO_MANY_REGISTRATIONS = new Sense(ILLEGAL_REQUEST, 0x5504);
    static final Sense RESET = new Sense(UNIT_ATTENTION, 0x2903);
    static final Sense RESERVATIONS_PREEMPTED = new Sense(UNIT_ATTENTION, 0x2A03);
    static final Sense RESERVATIONS_RELEASED = new Sense(UNIT_ATTENTION, 0x2A04);
    static final Sense REGISTRATIONS_PREEMPTED = new Sense(UNIT_ATTENTION, 0x2A05);
    static final Sense CAPACITY_CHANGED = new Sense(UNIT_ATTENTION, 0x2A09);
    static final Sense WRITE_PROTECTED = new Sense(DATA_PROTECT, 0x2700);
    static final Sense COMMANDS_CLEARED = new Sense(UNIT_ATTENTION, 0x2F00);

    static final Sense DATA_LOST = new Sense(ABORTED_COMMAND, 0x4705);

    private Sense(int key, int code) {
        this(key, code, -1, -1);
    }

    static Sense miscompareAt(int byteOffset) {
        return new Sense(MISCOMPARE, 0x1D00, byteOffset, -1);
    }

    static Sense invalidFieldAt(int cdbByte) {
        return new Sense(ILLEGAL_REQUEST, INVALID_FIELD.code, -1, cdbByte);
    }

    /** For reads only. After a write, Linux would take the sectors before this one as written. */
    static Sense unreadableAt(long offset) {
        return new Sense(MEDIUM_ERROR, UNREADABLE.code, offset / BlockDevice.SECTOR_BYTES, -1);
    }

    static Sense of(Outcome failure) {
        return failure == Outcome.UNREADABLE ? UNREADABLE : UNIT_FAILED;
    }

    public int bytes() {
        return fitsFixedFormat() ? FIXED_BYTES : DESCRIPTOR_BYTES;
    }

    private boolean fitsFixedFormat() {
        return information <= 0xFFFF_FFFFL;
    }

    public ByteBuf writeTo(ByteBuf out) {
        return fitsFixedFormat() ? writeFixed(out) : writeDescriptor(out);
    }

    /** With one descriptor, of the information (SPC-4, 4.5.2). */
    private ByteBuf writeDescriptor(ByteBuf out) {
        return out.writeByte(0x72)
                .writeByte(key)
                .writeShort(code)
                .writeInt(DESCRIPTOR_BYTES - 8)
                .writeInt(0x00_0A_80_00) // Its type, its length, VALID.
                .writeLong(information);
    }

    /** SPC-4, 4.5.3. */
    private ByteBuf writeFixed(ByteBuf out) {
        return out.writeByte(information < 0 ? 0x70 : 0xF0)
                .writeByte(0)
                .writeByte(key)
                .writeInt((int) Math.max(information, 0))
                .writeByte(FIXED_BYTES - 8)
                .writeInt(0)
                .writeShort(code)
                .writeInt(cdbByte < 0 ? 0 : 0xC0_0000 | cdbByte);
    }
}

package io.stowage.bench.initiator;

/** Opcodes, flags and field offsets of the basic header segment (RFC 7143, section 11). */
final class Pdu {
    static final int HEADER_BYTES = 48;

    static final int NOP_OUT = 0x00;
    static final int SCSI_COMMAND = 0x01;
    static final int LOGIN_REQUEST = 0x03;
    static final int DATA_OUT = 0x05;
    static final int LOGOUT_REQUEST = 0x06;
    static final int NOP_IN = 0x20;
    static final int SCSI_RESPONSE = 0x21;
    static final int LOGIN_RESPONSE = 0x23;
    static final int DATA_IN = 0x25;
    static final int R2T = 0x31;
    static final int ASYNC_MESSAGE = 0x32;
    static final int REJECT = 0x3F;
    static final int OPCODE_MASK = 0x3F;
    static final int IMMEDIATE = 0x40;

    static final int FINAL = 0x80;
    static final int COMMAND_READS = 0x40;
    static final int COMMAND_WRITES = 0x20;
    static final int SIMPLE_TASK = 0x01;
    static final int DATA_HAS_STATUS = 0x01;
    static final int UNDERFLOW = 0x02;
    static final int LOGIN_TRANSIT = 0x80;
    static final int LOGIN_CONTINUES = 0x40;

    static final int FLAGS = 1;
    static final int RESPONSE = 2;
    static final int STATUS = 3;
    static final int LENGTHS = 4;
    static final int LUN = 8;
    static final int ISID = 8;
    static final int TASK_TAG = 16;
    static final int TRANSFER_TAG = 20;
    static final int EXPECTED_LENGTH = 20;
    static final int CMD_SN = 24;
    static final int STAT_SN = 24;
    static final int EXP_STAT_SN = 28;
    static final int EXP_CMD_SN = 28;
    static final int MAX_CMD_SN = 32;
    static final int CDB = 32;
    static final int DATA_SN = 36;
    static final int LOGIN_STATUS = 36;
    static final int ASYNC_EVENT = 36;
    static final int BUFFER_OFFSET = 40;
    static final int DESIRED_LENGTH = 44;

    static final int NO_TAG = 0xFFFF_FFFF;

    private Pdu() {}
}

package io.stowage.scsi;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The supported commands. Each is given by its CDB usage data: the opcode, then a mask of the bits that count. */
enum Operation {
    TEST_UNIT_READY(Kind.PROBE, "00 00 00000000"),
    REQUEST_SENSE(Kind.IDENTIFY, "03 01 0000ff00"),
    READ_6(Kind.READ, "08 1f ffffff00"),
    WRITE_6(Kind.WRITE, "0a 1f ffffff00"),
    INQUIRY(Kind.IDENTIFY, "12 01 ffffff00"),
    MODE_SELECT_6(Kind.CONTROL, "15 11 0000ff00"),
    RESERVE_6(Kind.RESERVE, "16 00 00000000"),
    RELEASE_6(Kind.RESERVE, "17 00 00000000"),
    MODE_SENSE_6(Kind.DESCRIBE, "1a 08 ffffff00"),
    START_STOP_UNIT(Kind.WRITE, "1b 01 000ff700"),
    SEND_DIAGNOSTIC(Kind.CONTROL, "1d 04 00000000"),
    PREVENT_ALLOW_REMOVAL(Kind.CONTROL, "1e 00 00000300"),
    READ_CAPACITY_10(Kind.PROBE, "25 00 00000000 00000000"),
    READ_10(Kind.READ, "28 f8 ffffffff 00ffff00"),
    WRITE_10(Kind.WRITE, "2a f8 ffffffff 00ffff00"),
    WRITE_AND_VERIFY_10(Kind.WRITE, "2e f2 ffffffff 00ffff00"),
    VERIFY_10(Kind.READ, "2f f6 ffffffff 00ffff00"),
    PRE_FETCH_10(Kind.READ, "34 02 ffffffff 00ffff00"),
    SYNCHRONIZE_CACHE_10(Kind.WRITE, "35 02 ffffffff 00ffff00"),
    READ_DEFECT_DATA_10(Kind.DESCRIBE, "37 00 1f000000 00ffff00"),
    WRITE_SAME_10(Kind.WRITE, "41 e8 ffffffff 00ffff00"),
    UNMAP(Kind.WRITE, "42 00 00000000 00ffff00"),
    MODE_SELECT_10(Kind.CONTROL, "55 11 00000000 00ffff00"),
    RESERVE_10(Kind.RESERVE, "56 00 00000000 00000000"),
    RELEASE_10(Kind.RESERVE, "57 00 00000000 00000000"),
    MODE_SENSE_10(Kind.DESCRIBE, "5a 18 ffff0000 00ffff00"),
    READ_KEYS(Kind.PROBE, "5e 00 00000000 00ffff00"),
    READ_RESERVATION(Kind.PROBE, "5e 01 00000000 00ffff00"),
    REPORT_CAPABILITIES(Kind.PROBE, "5e 02 00000000 00ffff00"),
    READ_FULL_STATUS(Kind.PROBE, "5e 03 00000000 00ffff00"),
    REGISTER(Kind.PROBE, "5f 00 000000ff ffffff00"),
    RESERVE(Kind.PROBE, "5f 01 ff0000ff ffffff00"),
    RELEASE(Kind.PROBE, "5f 02 ff0000ff ffffff00"),
    CLEAR(Kind.PROBE, "5f 03 000000ff ffffff00"),
    PREEMPT(Kind.PROBE, "5f 04 ff0000ff ffffff00"),
    PREEMPT_AND_ABORT(Kind.PROBE, "5f 05 ff0000ff ffffff00"),
    REGISTER_IGNORING_KEY(Kind.PROBE, "5f 06 000000ff ffffff00"),
    READ_16(Kind.READ, "88 f8 ffffffffffffffff ffffffff 0000"),
    COMPARE_AND_WRITE(Kind.WRITE, "89 f8 ffffffffffffffff 000000ff 0000"),
    WRITE_16(Kind.WRITE, "8a f8 ffffffffffffffff ffffffff 0000"),
    ORWRITE(Kind.WRITE, "8b f8 ffffffffffffffff ffffffff 0000"),
    WRITE_AND_VERIFY_16(Kind.WRITE, "8e f2 ffffffffffffffff ffffffff 0000"),
    VERIFY_16(Kind.READ, "8f f6 ffffffffffffffff ffffffff 0000"),
    PRE_FETCH_16(Kind.READ, "90 02 ffffffffffffffff ffffffff 0000"),
    SYNCHRONIZE_CACHE_16(Kind.WRITE, "91 02 ffffffffffffffff ffffffff 0000"),
    WRITE_SAME_16(Kind.WRITE, "93 e9 ffffffffffffffff ffffffff 0000"),
    READ_CAPACITY_16(Kind.PROBE, "9e 10 0000000000000000 ffffffff 0000"),
    GET_LBA_STATUS(Kind.READ, "9e 12 ffffffffffffffff ffffffff 0000"),
    REPORT_LUNS(Kind.IDENTIFY, "a0 00 ff000000 ffffffff 0000"),
    REPORT_OPERATIONS(Kind.PROBE, "a3 0c 87ffffff ffffffff 0000"),
    REPORT_TASK_FUNCTIONS(Kind.PROBE, "a3 0d 00000000 ffffffff 0000"),
    READ_12(Kind.READ, "a8 f8 ffffffff ffffffff 0000"),
    WRITE_12(Kind.WRITE, "aa f8 ffffffff ffffffff 0000"),
    WRITE_AND_VERIFY_12(Kind.WRITE, "ae f2 ffffffff ffffffff 0000"),
    VERIFY_12(Kind.READ, "af f6 ffffffff ffffffff 0000"),
    READ_DEFECT_DATA_12(Kind.DESCRIBE, "b7 1f 00000000 ffffffff 0000");

    /** Decides whether another initiator's reservation blocks the command (SPC-4, 5.12.1; SBC-3, 4.17). */
    enum Kind {
        /** Passes every reservation and unit attention. */
        IDENTIFY,
        /** Passes persistent reservations. */
        PROBE,
        /** Counts as a read, but needs no medium. */
        DESCRIBE,
        /** Counts as a write, but needs no medium. */
        CONTROL,
        /** RESERVE and RELEASE, which have rules of their own. */
        RESERVE,
        READ,
        WRITE
    }

    static final List<Operation> ALL = List.of(values());

    private static final int SERVICE_ACTIONS = 32;
    private static final @Nullable Operation[] BY_CODE = new Operation[256 * SERVICE_ACTIONS];

    static {
        for (Operation operation : ALL) {
            BY_CODE[operation.opcode * SERVICE_ACTIONS + operation.serviceAction] = operation;
        }
    }

    final Kind kind;
    final int opcode;
    final int serviceAction;
    private final String usage;

    Operation(Kind kind, String usage) {
        this.kind = kind;
        this.usage = usage.replace(" ", "");
        this.opcode = HexFormat.fromHexDigits(this.usage, 0, 2);
        this.serviceAction = hasServiceActions(opcode) ? HexFormat.fromHexDigits(this.usage, 2, 4) : 0;
    }

    static boolean hasServiceActions(int opcode) {
        return opcode == 0x5E || opcode == 0x5F || opcode == 0x9E || opcode == 0xA3;
    }

    static @Nullable Operation of(Cdb cdb) {
        return of(cdb.opcode(), hasServiceActions(cdb.opcode()) ? cdb.serviceAction() : 0);
    }

    static @Nullable Operation of(int opcode, int serviceAction) {
        return serviceAction < SERVICE_ACTIONS ? BY_CODE[opcode * SERVICE_ACTIONS + serviceAction] : null;
    }

    boolean usesMedium() {
        return kind == Kind.READ || kind == Kind.WRITE;
    }

    boolean concernsReservations() {
        return kind == Kind.RESERVE || opcode == READ_KEYS.opcode || opcode == REGISTER.opcode;
    }

    boolean changesReservations() {
        return kind == Kind.RESERVE || opcode == REGISTER.opcode;
    }

    /** Whether a read-only initiator is refused. It may flush. */
    boolean changesUnit() {
        return changesReservations()
                || (kind == Kind.WRITE
                        && this != SYNCHRONIZE_CACHE_10
                        && this != SYNCHRONIZE_CACHE_16
                        && this != START_STOP_UNIT);
    }

    byte[] usage() {
        return HexFormat.of().parseHex(usage);
    }
}

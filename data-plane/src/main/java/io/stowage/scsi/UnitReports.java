package io.stowage.scsi;

import static io.stowage.block.BlockDevice.SECTOR_BYTES;
import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Small commands that describe the unit. */
final class UnitReports {
    private static final int WITH_TIMEOUTS = 0x80;
    private static final int SUPPORTED = 3;
    private static final int NOT_SUPPORTED = 1;

    private UnitReports() {}

    /** A 32-bit field that is all ones when the number does not fit. */
    static int saturated(long number) {
        return (int) Math.min(number, 0xFFFF_FFFFL);
    }

    static void capacity10(ScsiTask task, long sectors) {
        task.report(Unpooled.buffer().writeInt(saturated(sectors - 1)).writeInt(SECTOR_BYTES), 8);
    }

    static void capacity16(ScsiTask task, long sectors) {
        ByteBuf data = Unpooled.buffer()
                .writeLong(sectors - 1)
                .writeInt(SECTOR_BYTES)
                .writeShort(Integer.numberOfTrailingZeros(BlockDevice.BLOCK_BYTES / SECTOR_BYTES))
                .writeShort(0xC000) // Thin, and unmapped sectors read as zeros.
                .writeZero(16);
        task.report(data, task.cdb.field(10, 4));
    }

    static void sense(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.flag(0x01), Sense.INVALID_FIELD); // The descriptor format.
        Sense sense = task.toLunZero
                ? Objects.requireNonNullElse(task.nexus.takeAttention(), Sense.NONE)
                : Sense.NO_SUCH_UNIT;
        task.report(sense.writeTo(Unpooled.buffer()), task.cdb.u8(4));
    }

    /** Only the default self-test, which has nothing to test. */
    static void selfTest(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.flag(0xE0) || task.cdb.field(3, 2) != 0, Sense.INVALID_FIELD);
        task.succeed();
    }

    /** The lists are empty, in whichever format was asked for. */
    static void defects(ScsiTask task) {
        Cdb cdb = task.cdb;
        if (task.operation == Operation.READ_DEFECT_DATA_10) {
            task.report(Unpooled.buffer().writeShort(cdb.u8(2) & 0x1F).writeZero(2), cdb.field(7, 2));
        } else {
            task.report(Unpooled.buffer().writeShort(cdb.u8(1) & 0x1F).writeZero(6), cdb.field(6, 4));
        }
    }

    static void luns(ScsiTask task) throws CheckCondition {
        int selection = task.cdb.u8(2);
        refuseIf(selection > 2, Sense.INVALID_FIELD);
        int listBytes = selection == 1 ? 0 : Long.BYTES; // There are no well-known units.
        task.report(Unpooled.buffer().writeInt(listBytes).writeZero(4 + listBytes), task.cdb.field(6, 4));
    }

    /** ABORT TASK, ABORT TASK SET, CLEAR TASK SET and LOGICAL UNIT RESET. */
    static void taskFunctions(ScsiTask task) {
        task.report(Unpooled.buffer().writeByte(0xD8).writeZero(3), task.cdb.field(6, 4));
    }

    /** REPORT SUPPORTED OPERATION CODES (SPC-4, 6.35). */
    static void operations(ScsiTask task) throws CheckCondition {
        Cdb cdb = task.cdb;
        boolean timeouts = (cdb.u8(2) & WITH_TIMEOUTS) != 0;
        int option = cdb.u8(2) & 7;
        int opcode = cdb.u8(3);
        int action = (int) cdb.field(4, 2);
        boolean hasActions = Operation.hasServiceActions(opcode);
        boolean plain = !hasActions && Operation.of(opcode, 0) != null;
        refuseIf(option > 3 || (option == 1 && hasActions) || (option == 2 && plain), Sense.invalidFieldAt(2));
        ByteBuf data = option == 0 ? all(timeouts) : one(Operation.of(opcode, option == 1 ? 0 : action), timeouts);
        task.report(data, cdb.field(6, 4));
    }

    private static ByteBuf all(boolean timeouts) {
        ByteBuf data = Unpooled.buffer().writeInt(0);
        for (Operation operation : Operation.ALL) {
            data.writeByte(operation.opcode)
                    .writeMedium(operation.serviceAction)
                    .writeShort((timeouts ? 2 : 0) | (Operation.hasServiceActions(operation.opcode) ? 1 : 0))
                    .writeShort(Cdb.lengthOf(operation.opcode));
            if (timeouts) {
                writeUnknownTimeouts(data);
            }
        }
        return data.setInt(0, data.writerIndex() - Integer.BYTES);
    }

    private static ByteBuf one(@Nullable Operation operation, boolean timeouts) {
        if (operation == null) {
            return Unpooled.buffer().writeShort(NOT_SUPPORTED).writeShort(0);
        }
        byte[] usage = operation.usage();
        ByteBuf data = Unpooled.buffer()
                .writeShort(SUPPORTED | (timeouts ? WITH_TIMEOUTS : 0))
                .writeShort(usage.length)
                .writeBytes(usage);
        if (timeouts) {
            writeUnknownTimeouts(data);
        }
        return data;
    }

    private static void writeUnknownTimeouts(ByteBuf data) {
        data.writeShort(10).writeZero(10);
    }
}

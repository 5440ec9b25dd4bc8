package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;

import io.stowage.block.BlockDevice;
import java.util.UUID;
import java.util.function.LongSupplier;

/** Performs the commands that need neither the medium nor the reservations, so that they are answered during a pause. */
public final class UnitDescription {
    private static final int NACA_AND_LINK = 0x05;

    private final Inquiry inquiry;
    private final LongSupplier sizeBytes;

    public UnitDescription(String targetName, UUID volumeId, LongSupplier sizeBytes) {
        this.inquiry = new Inquiry(targetName, volumeId);
        this.sizeBytes = sizeBytes;
    }

    /** Ends a task that {@link ScsiTask#describesUnit}, whatever is reserved. */
    public void answer(ScsiTask task) {
        try {
            perform(check(task), task);
        } catch (CheckCondition refusal) {
            task.fail(refusal.sense);
        }
    }

    /** The checks that every command passes first. */
    static Operation check(ScsiTask task) throws CheckCondition {
        Operation operation = task.operation;
        if (operation == null || operation.kind != Operation.Kind.IDENTIFY) {
            refuseIf(!task.toLunZero, Sense.NO_SUCH_UNIT);
            Sense attention = task.nexus.takeAttention();
            if (attention != null) {
                throw new CheckCondition(attention);
            }
        }
        if (operation == null) {
            boolean knownOpcode = Operation.hasServiceActions(task.cdb.opcode());
            throw new CheckCondition(knownOpcode ? Sense.invalidFieldAt(1) : Sense.INVALID_OPCODE);
        }
        refuseIf((task.cdb.control() & NACA_AND_LINK) != 0, Sense.INVALID_FIELD);
        return operation;
    }

    void perform(Operation operation, ScsiTask task) throws CheckCondition {
        long sectors = sizeBytes.getAsLong() / BlockDevice.SECTOR_BYTES;
        switch (operation) {
            case TEST_UNIT_READY, PREVENT_ALLOW_REMOVAL -> task.succeed();
            case INQUIRY -> inquiry.answer(task);
            case MODE_SENSE_6, MODE_SENSE_10 -> ModePages.sense(task, sectors);
            case MODE_SELECT_6, MODE_SELECT_10 -> ModePages.select(task);
            case READ_CAPACITY_10 -> UnitReports.capacity10(task, sectors);
            case READ_CAPACITY_16 -> UnitReports.capacity16(task, sectors);
            case REQUEST_SENSE -> UnitReports.sense(task);
            case SEND_DIAGNOSTIC -> UnitReports.selfTest(task);
            case READ_DEFECT_DATA_10, READ_DEFECT_DATA_12 -> UnitReports.defects(task);
            case REPORT_LUNS -> UnitReports.luns(task);
            case REPORT_OPERATIONS -> UnitReports.operations(task);
            case REPORT_TASK_FUNCTIONS -> UnitReports.taskFunctions(task);
            default -> throw new AssertionError(operation + " does not describe the unit");
        }
    }
}

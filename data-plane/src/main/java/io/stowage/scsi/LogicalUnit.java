package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.scsi.Operation.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** LUN 0 of a target: checks who may do what, and hands each command to the class that performs it. */
public final class LogicalUnit {
    private static final int NACA_AND_LINK = 0x05;

    private final BlockDevice device;
    private final List<Nexus> nexuses = new ArrayList<>();
    private final TaskGate gate = new TaskGate(this::run);
    private final Reservations reservations = new Reservations(nexuses);
    private final Transfers transfers;
    private final Comparisons comparisons;
    private final Provisioning provisioning;
    private final Inquiry inquiry;
    private long announcedSizeBytes;

    public LogicalUnit(String targetName, UUID volumeId, BlockDevice device) {
        this.device = device;
        transfers = new Transfers(device);
        comparisons = new Comparisons(device);
        provisioning = new Provisioning(device);
        inquiry = new Inquiry(targetName, volumeId);
        announcedSizeBytes = device.sizeBytes();
    }

    public Nexus connect(String initiatorPort, Nexus.TaskSet tasks) {
        announceGrowth();
        Nexus nexus = new Nexus(initiatorPort, tasks);
        nexuses.add(nexus);
        return nexus;
    }

    public void disconnect(Nexus nexus) {
        nexuses.remove(nexus);
        reservations.nexusLost(nexus);
    }

    public void reset() {
        reservations.reset();
        for (Nexus nexus : nexuses) {
            nexus.tasks.abortAll();
            nexus.raise(Sense.RESET);
        }
    }

    public void clearTasks(Nexus asker) {
        for (Nexus nexus : nexuses) {
            if (nexus.tasks.abortAll() && nexus != asker) {
                nexus.raise(Sense.COMMANDS_CLEARED);
            }
        }
    }

    /** Takes the data that the initiator sent with the command. The task may end inside this call. */
    public void execute(ScsiTask task, ByteBuf dataOut) {
        task.receive(dataOut);
        if (task.usesMedium()) {
            gate.enter(task);
        } else {
            run(task);
        }
    }

    private void run(ScsiTask task) {
        if (!task.continueOrEnd(Outcome.OK)) {
            return;
        }
        try {
            Operation operation = check(task);
            if (reservations.allow(task.nexus, operation)) {
                perform(operation, task);
            } else {
                task.conflict();
            }
        } catch (CheckCondition refusal) {
            task.fail(refusal.sense);
        }
    }

    private Operation check(ScsiTask task) throws CheckCondition {
        Operation operation = task.operation;
        if (operation == null || operation.kind != Kind.IDENTIFY) {
            refuseIf(!task.toLunZero, Sense.NO_SUCH_UNIT);
            announceGrowth();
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

    private void announceGrowth() {
        if (announcedSizeBytes != device.sizeBytes()) {
            announcedSizeBytes = device.sizeBytes();
            nexuses.forEach(nexus -> nexus.raise(Sense.CAPACITY_CHANGED));
        }
    }

    private void perform(Operation operation, ScsiTask task) throws CheckCondition {
        switch (operation) {
            case READ_6, READ_10, READ_12, READ_16 -> transfers.read(task);
            case WRITE_6, WRITE_10, WRITE_12, WRITE_16 -> transfers.write(task);
            case WRITE_AND_VERIFY_10, WRITE_AND_VERIFY_12, WRITE_AND_VERIFY_16 -> transfers.writeAndVerify(task);
            case SYNCHRONIZE_CACHE_10, SYNCHRONIZE_CACHE_16 -> transfers.synchronize(task);
            case PRE_FETCH_10, PRE_FETCH_16 -> transfers.prefetch(task);
            case START_STOP_UNIT -> transfers.startOrStop(task);
            case VERIFY_10, VERIFY_12, VERIFY_16 -> comparisons.verify(task);
            case COMPARE_AND_WRITE -> comparisons.compareAndWrite(task);
            case ORWRITE -> comparisons.orWrite(task);
            case UNMAP -> provisioning.unmap(task);
            case WRITE_SAME_10, WRITE_SAME_16 -> provisioning.writeSame(task);
            case GET_LBA_STATUS -> provisioning.status(task);
            case TEST_UNIT_READY, PREVENT_ALLOW_REMOVAL -> task.succeed();
            case INQUIRY -> inquiry.answer(task);
            case MODE_SENSE_6, MODE_SENSE_10 -> ModePages.sense(task, sectors());
            case MODE_SELECT_6, MODE_SELECT_10 -> ModePages.select(task);
            case READ_CAPACITY_10 -> UnitReports.capacity10(task, sectors());
            case READ_CAPACITY_16 -> UnitReports.capacity16(task, sectors());
            case REQUEST_SENSE -> UnitReports.sense(task);
            case SEND_DIAGNOSTIC -> UnitReports.selfTest(task);
            case READ_DEFECT_DATA_10, READ_DEFECT_DATA_12 -> UnitReports.defects(task);
            case REPORT_LUNS -> UnitReports.luns(task);
            case REPORT_OPERATIONS -> UnitReports.operations(task);
            case REPORT_TASK_FUNCTIONS -> UnitReports.taskFunctions(task);
            case RESERVE_6, RESERVE_10 -> reservations.reserve(task);
            case RELEASE_6, RELEASE_10 -> reservations.release(task);
            case READ_KEYS, READ_RESERVATION, REPORT_CAPABILITIES, READ_FULL_STATUS ->
                reservations.persistent.report(operation, task);
            case REGISTER, REGISTER_IGNORING_KEY, RESERVE, RELEASE, CLEAR, PREEMPT, PREEMPT_AND_ABORT ->
                reservations.persistent.change(operation, task);
        }
    }

    private long sectors() {
        return device.sizeBytes() / BlockDevice.SECTOR_BYTES;
    }
}

package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** LUN 0 of a target: checks who may do what, and hands each command to the class that performs it. */
public final class LogicalUnit implements ScsiUnit {
    private final BlockDevice device;
    private final List<Nexus> nexuses = new ArrayList<>();
    private final TaskGate gate = new TaskGate(this::run);
    private final Reservations reservations;
    private final Transfers transfers;
    private final Comparisons comparisons;
    private final Provisioning provisioning;
    private final UnitDescription description;
    private long announcedSizeBytes;

    public LogicalUnit(String targetName, UUID volumeId, BlockDevice device) {
        this(targetName, volumeId, device, null);
    }

    /** Without a store, the reservations end with this object. */
    public LogicalUnit(String targetName, UUID volumeId, BlockDevice device, @Nullable ReservationStore store) {
        reservations = new Reservations(nexuses, store);
        this.device = device;
        transfers = new Transfers(device);
        comparisons = new Comparisons(device);
        provisioning = new Provisioning(device);
        description = new UnitDescription(targetName, volumeId, device::sizeBytes);
        announcedSizeBytes = device.sizeBytes();
    }

    @Override
    public Nexus connect(String initiatorPort, Nexus.TaskSet tasks) {
        return connect(new Nexus("", initiatorPort, "", false, tasks));
    }

    public Nexus connect(Nexus nexus) {
        announceGrowth();
        nexuses.add(nexus);
        return nexus;
    }

    @Override
    public void disconnect(Nexus nexus) {
        nexuses.remove(nexus);
        reservations.releaseIf(nexus.session::equals);
    }

    /** Ends a stored RESERVE whose session is gone. The test passes the nodes whose sessions are all connected. */
    public void releaseAbandoned(Predicate<String> nodeIsKnown) {
        reservations.releaseIf(session -> nodeIsKnown.test(Nexus.nodeOf(session))
                && nexuses.stream().noneMatch(nexus -> nexus.session.equals(session)));
    }

    @Override
    public void reset(Nexus asker, Runnable done) {
        if (!asker.readOnly) {
            reservations.releaseIf(_ -> true);
        }
        for (Nexus nexus : reachedBy(asker)) {
            nexus.tasks.abortAll();
            nexus.raise(Sense.RESET);
        }
        done.run();
    }

    /** A node that may not write must not disturb the others either. */
    private List<Nexus> reachedBy(Nexus asker) {
        return nexuses.stream()
                .filter(nexus -> !asker.readOnly || nexus.node.equals(asker.node))
                .toList();
    }

    @Override
    public void clearTasks(Nexus asker) {
        for (Nexus nexus : reachedBy(asker)) {
            if (nexus.tasks.abortAll() && nexus != asker) {
                nexus.raise(Sense.COMMANDS_CLEARED);
            }
        }
    }

    @Override
    public void execute(ScsiTask task, ByteBuf dataOut) {
        task.receive(dataOut);
        // No command may see a reservation that is not stored yet, or run on past one that excludes it.
        if (task.usesMedium() || (reservations.stored() && !task.describesUnit())) {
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
            announceGrowth();
            Operation operation = UnitDescription.check(task);
            refuseIf(task.nexus.readOnly && operation.changesUnit(), Sense.WRITE_PROTECTED);
            if (reservations.allow(task.nexus, operation)) {
                perform(operation, task);
            } else {
                task.conflict();
            }
        } catch (CheckCondition refusal) {
            task.fail(refusal.sense);
        }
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

            case RESERVE_6, RESERVE_10 -> reservations.reserve(task);
            case RELEASE_6, RELEASE_10 -> reservations.release(task);
            case READ_KEYS, READ_RESERVATION, REPORT_CAPABILITIES, READ_FULL_STATUS ->
                reservations.persistent.report(operation, task);
            case REGISTER, REGISTER_IGNORING_KEY, RESERVE, RELEASE, CLEAR, PREEMPT, PREEMPT_AND_ABORT ->
                reservations.change(operation, task);
            default -> description.perform(operation, task);
        }
    }
}

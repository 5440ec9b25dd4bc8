package io.stowage.scsi;

import static io.stowage.block.BlockDevice.SECTOR_BYTES;
import static io.stowage.loop.Invariant.check;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.memory.VolumeMemory;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One command. A transport extends it, and hears of its end exactly once, even if it was aborted. */
public abstract class ScsiTask implements BlockDevice.Done {
    public static final int GOOD = 0x00;
    public static final int CHECK_CONDITION = 0x02;
    public static final int RESERVATION_CONFLICT = 0x18;
    public static final int TASK_ABORTED = 0x40;

    public final Nexus nexus;
    public final Cdb cdb;
    final @Nullable Operation operation;
    public final boolean toLunZero;
    public final boolean ordered;

    /** Set once the gate has admitted the task. */
    private @Nullable TaskGate gate;

    private ByteBuf dataOut = Unpooled.EMPTY_BUFFER;
    private long transferBytes;
    private boolean aborted;
    private boolean hasEnded;
    private @Nullable Runnable onAbort;

    protected ScsiTask(Nexus nexus, Cdb cdb, long lun, boolean ordered) {
        this.nexus = nexus;
        this.cdb = cdb;
        this.operation = Operation.of(cdb);
        this.toLunZero = lun == 0;
        this.ordered = ordered;
    }

    /**
     * Borrows the data.
     *
     * @param transferBytes what the command itself called for, in either direction; the residual follows from it
     */
    protected abstract void ended(int status, @Nullable Sense sense, ByteBuf dataIn, long transferBytes);

    /** Whether the command reads or changes the volume. Any other is answered even during a pause. */
    public final boolean usesMedium() {
        return toLunZero && operation != null && operation.usesMedium();
    }

    /** Whether {@link UnitDescription} can answer the command. */
    public final boolean describesUnit() {
        return !toLunZero || operation == null || !(operation.usesMedium() || operation.concernsReservations());
    }

    /** Whether the command only reads the medium, so that nothing depends on when it runs. */
    public final boolean onlyReads() {
        return operation != null && operation.kind == Operation.Kind.READ;
    }

    /** Whether the command can be held up by a full pool. */
    public final boolean mayNeedSpace() {
        return operation != null && operation.kind == Operation.Kind.WRITE && operation != Operation.UNMAP;
    }

    /** The most memory that the command holds, if the initiator sends that much data with it. */
    public final int memoryCost(int sentBytes) {
        if (operation == null || !usesMedium()) {
            return VolumeMemory.costOf(sentBytes);
        }
        int rangeBytes = (int) Math.min(cdb.sectors() * SECTOR_BYTES, BlockDevice.TRANSFER_BYTES_MAX);
        long offset = cdb.address() * SECTOR_BYTES;
        return switch (operation) {
            case READ_6, READ_10, READ_12, READ_16, VERIFY_10, VERIFY_12, VERIFY_16 ->
                VolumeMemory.costOf(sentBytes + rangeBytes);
            case WRITE_6, WRITE_10, WRITE_12, WRITE_16 -> VolumeMemory.costOfWrite(offset, sentBytes);
            case WRITE_AND_VERIFY_10, WRITE_AND_VERIFY_12, WRITE_AND_VERIFY_16, COMPARE_AND_WRITE, ORWRITE ->
                VolumeMemory.costOfWrite(offset, sentBytes) + rangeBytes;
            case WRITE_SAME_10, WRITE_SAME_16 ->
                sentBytes + VolumeMemory.costOfWrite(offset, Math.min(rangeBytes, Provisioning.FILL_BYTES));
            default -> VolumeMemory.costOf(sentBytes);
        };
    }

    /**
     * Keeps the task from starting any further change. A change that the device already has takes effect before any
     * later command.
     */
    public final void abort() {
        if (!aborted && onAbort != null && !hasEnded) {
            onAbort.run();
        }
        aborted = true;
    }

    /** For a unit that has the task performed elsewhere. The listener must not end the task inside its call. */
    public final void onAbort(Runnable listener) {
        onAbort = listener;
    }

    public final boolean isAborted() {
        return aborted;
    }

    /** Ends a task that never ran, because some of its data did not arrive. */
    protected final void failForLostData() {
        fail(Sense.DATA_LOST);
    }

    void admittedBy(TaskGate admitter) {
        gate = admitter;
    }

    /** Takes the data that the initiator sent, and releases it when the task ends. */
    public final void receive(ByteBuf data) {
        dataOut = data;
    }

    /** The data that the initiator sent, borrowed. It may be more or less than the command calls for. */
    ByteBuf dataOut(long wantedBytes) {
        transferBytes = wantedBytes;
        return dataOut;
    }

    ByteBuf exactDataOut(long wantedBytes) throws CheckCondition {
        CheckCondition.refuseIf(dataOut(wantedBytes).readableBytes() != wantedBytes, Sense.INVALID_FIELD);
        return dataOut;
    }

    ByteBuf parameterList(long wantedBytes) throws CheckCondition {
        CheckCondition.refuseIf(dataOut(wantedBytes).readableBytes() < wantedBytes, Sense.PARAMETER_LENGTH);
        return dataOut.slice(dataOut.readerIndex(), (int) wantedBytes);
    }

    /**
     * The callback for a step that is not the last. It runs {@code next} unless the step failed or the task was
     * aborted.
     */
    BlockDevice.Done then(Runnable next) {
        return outcome -> {
            if (continueOrEnd(outcome)) {
                next.run();
            }
        };
    }

    /** Reads the range for the next step, which borrows the data. A bad block fails the task with its address. */
    void read(BlockDevice device, Range range, Consumer<ByteBuf> next) {
        read(device, range, next, badOffset -> fail(Sense.unreadableAt(badOffset)));
    }

    /** As above, but {@code ifUnreadable} gets the offset of the first sector that has no good copy. */
    void read(BlockDevice device, Range range, Consumer<ByteBuf> next, LongConsumer ifUnreadable) {
        device.read(range.offset(), range.length(), new BlockDevice.ReadDone() {
            @Override
            public void done(Outcome outcome, @Nullable ByteBuf data) {
                if (continueOrEnd(outcome) && data != null) {
                    next.accept(data);
                }
                if (data != null) {
                    data.release();
                }
            }

            @Override
            public void unreadable(long blockOffset) {
                if (continueOrEnd(Outcome.OK)) {
                    ifUnreadable.accept(Math.max(blockOffset, range.offset()));
                }
            }
        });
    }

    boolean continueOrEnd(Outcome outcome) {
        if (aborted) {
            end(TASK_ABORTED, null, Unpooled.EMPTY_BUFFER);
        } else if (outcome != Outcome.OK) {
            fail(Sense.of(outcome));
        } else {
            return true;
        }
        return false;
    }

    @Override
    public final void done(Outcome outcome) {
        if (continueOrEnd(outcome)) {
            succeed();
        }
    }

    void succeed() {
        end(GOOD, null, Unpooled.EMPTY_BUFFER);
    }

    /** Borrows the data. */
    void answer(ByteBuf data) {
        transferBytes = data.readableBytes();
        end(GOOD, null, data);
    }

    /** Takes the data, and sends as much of it as the initiator has room for. */
    void report(ByteBuf data, long allocationBytes) {
        answer(data.writerIndex((int) Math.min(data.writerIndex(), allocationBytes)));
        data.release();
    }

    void fail(Sense sense) {
        end(CHECK_CONDITION, sense, Unpooled.EMPTY_BUFFER);
    }

    /** Borrows the data, which is the part of a read that came before its failure. */
    void failAfter(ByteBuf data, Sense sense) {
        transferBytes = data.readableBytes();
        end(CHECK_CONDITION, sense, data);
    }

    void conflict() {
        end(RESERVATION_CONFLICT, null, Unpooled.EMPTY_BUFFER);
    }

    /** Ends the task as another unit has. Borrows the data. */
    public final void endAs(int status, @Nullable Sense sense, ByteBuf dataIn, long transferredBytes) {
        transferBytes = transferredBytes;
        end(status, sense, dataIn);
    }

    private void end(int status, @Nullable Sense sense, ByteBuf dataIn) {
        check(!hasEnded, "a SCSI task ends once");
        hasEnded = true;
        dataOut.release();
        dataOut = Unpooled.EMPTY_BUFFER;
        ended(status, sense, dataIn, transferBytes);
        if (gate != null) {
            gate.leave();
        }
    }
}

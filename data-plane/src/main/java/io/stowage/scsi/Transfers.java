package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;

/** Reads, writes and flushes. */
final class Transfers {
    private final BlockDevice device;

    Transfers(BlockDevice device) {
        this.device = device;
    }

    void read(ScsiTask task) throws CheckCondition {
        Range range = Range.ofTransfer(task.cdb, device);
        if (range.isEmpty()) {
            task.succeed();
        } else if (forcesUnitAccess(task.cdb)) {
            // A read with FUA must return only data that is durable, so flush first.
            device.flush(task.then(() -> read(task, range)));
        } else {
            read(task, range);
        }
    }

    private void read(ScsiTask task, Range range) {
        task.read(device, range, task::answer, badOffset -> readUpTo(task, range.offset(), badOffset));
    }

    /**
     * Sends the good sectors before a bad one along with the error. Linux then completes those, and fails only the
     * rest.
     */
    private void readUpTo(ScsiTask task, long offset, long badOffset) {
        Sense sense = Sense.unreadableAt(badOffset);
        if (badOffset == offset) {
            task.fail(sense);
        } else {
            task.read(
                    device,
                    new Range(offset, (int) (badOffset - offset)),
                    good -> task.failAfter(good, sense),
                    earlier -> readUpTo(task, offset, earlier));
        }
    }

    void write(ScsiTask task) throws CheckCondition {
        Range range = Range.ofTransfer(task.cdb, device);
        ByteBuf data = sectorsSent(task, range);
        if (data.isReadable()) {
            device.write(range.offset(), data.retain(), forcesUnitAccess(task.cdb), task);
        } else {
            task.succeed();
        }
    }

    /** Reading back is the verification: it checks each block against the checksum of the data that was sent. */
    void writeAndVerify(ScsiTask task) throws CheckCondition {
        Range range = Range.ofTransfer(task.cdb, device);
        ByteBuf data = sectorsSent(task, range);
        int length = data.readableBytes();
        if (length == 0) {
            task.succeed();
            return;
        }
        Runnable verify = () -> task.read(device, new Range(range.offset(), length), _ -> task.succeed());
        device.write(range.offset(), data.retain(), true, task.then(verify));
    }

    /** An initiator may send less than its command says. It is told so by the residual (RFC 7143, 11.4.5.1). */
    private static ByteBuf sectorsSent(ScsiTask task, Range range) throws CheckCondition {
        ByteBuf data = task.dataOut(range.length());
        if (data.readableBytes() > range.length()) {
            return data.slice(data.readerIndex(), range.length());
        }
        refuseIf(data.readableBytes() % BlockDevice.SECTOR_BYTES != 0, Sense.INVALID_TRANSFER);
        return data;
    }

    private static boolean forcesUnitAccess(Cdb cdb) {
        return cdb.flag(Cdb.FUA) && Cdb.lengthOf(cdb.opcode()) > 6;
    }

    /** Flushes the whole volume, and answers afterwards even if asked to answer at once. */
    void synchronize(ScsiTask task) throws CheckCondition {
        Range.checkBounds(task.cdb.address(), task.cdb.sectors(), device);
        device.flush(task);
    }

    /** Does nothing, since there is no read cache. The status GOOD means that the range was not cached. */
    void prefetch(ScsiTask task) throws CheckCondition {
        Range.checkBounds(task.cdb.address(), task.cdb.sectors(), device);
        task.succeed();
    }

    /** There is no motor and nothing to eject, but a stop promises a flush. */
    void startOrStop(ScsiTask task) throws CheckCondition {
        int powerCondition = task.cdb.u8(4) >> 4;
        boolean loadOrEject = (task.cdb.u8(4) & 0x02) != 0;
        refuseIf(powerCondition == 0 && loadOrEject, Sense.INVALID_FIELD);
        device.flush(task);
    }
}

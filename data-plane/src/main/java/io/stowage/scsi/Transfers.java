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
            // What such a read returns must be on the medium, not only in a cache.
            device.flush(task.then(() -> read(task, range)));
        } else {
            read(task, range);
        }
    }

    private void read(ScsiTask task, Range range) {
        task.read(device, range, task::answer, badOffset -> readUpTo(task, range.offset(), badOffset));
    }

    /** Linux completes the sectors before the one that the sense names, as far as the residual says that they were sent. */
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

    /** The read checks every block against its sum, which was made from the data sent. */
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

    /** GOOD says that the cache has no room for the range. There is no read cache. */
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

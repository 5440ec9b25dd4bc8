package io.stowage.scsi;

import static io.stowage.block.BlockDevice.SECTOR_BYTES;
import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.stowage.block.BlockDevice;

/** Commands that read before they decide. The {@link TaskGate} makes those that then write atomic. */
final class Comparisons {
    static final int COMPARE_AND_WRITE_SECTORS_MAX = 255;

    private static final int CHECK_MEDIUM = 0;
    private static final int CHECK_ALL_BYTES = 1;
    private static final int CHECK_AGAINST_ONE_SECTOR = 3;

    private final BlockDevice device;

    Comparisons(BlockDevice device) {
        this.device = device;
    }

    void verify(ScsiTask task) throws CheckCondition {
        Range range = Range.ofTransfer(task.cdb, device);
        int sentBytes = switch (task.cdb.u8(1) >> 1 & 3) {
            case CHECK_MEDIUM -> 0;
            case CHECK_ALL_BYTES -> range.length();
            case CHECK_AGAINST_ONE_SECTOR -> SECTOR_BYTES;
            default -> throw new CheckCondition(Sense.INVALID_FIELD);
        };
        if (range.isEmpty()) {
            task.succeed();
            return;
        }
        ByteBuf expected = sentBytes == 0 ? task.dataOut(0) : task.exactDataOut(sentBytes);
        task.read(device, range, stored -> {
            if (sentBytes == 0 || matches(task, stored, expected, sentBytes)) {
                task.succeed();
            }
        });
    }

    void compareAndWrite(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.sectors() > COMPARE_AND_WRITE_SECTORS_MAX, Sense.INVALID_FIELD);
        Range range = Range.ofTransfer(task.cdb, device);
        int length = range.length();
        ByteBuf sent = task.exactDataOut(2L * length);
        if (range.isEmpty()) {
            task.succeed();
            return;
        }
        task.read(device, range, stored -> {
            if (matches(task, stored, sent, length)) {
                ByteBuf replacement = sent.retainedSlice(sent.readerIndex() + length, length);
                device.write(range.offset(), replacement, task.cdb.flag(Cdb.FUA), task);
            }
        });
    }

    void orWrite(ScsiTask task) throws CheckCondition {
        Range range = Range.ofTransfer(task.cdb, device);
        if (range.isEmpty()) {
            task.succeed();
            return;
        }
        ByteBuf sent = task.exactDataOut(range.length());
        task.read(device, range, stored -> {
            for (int i = 0; i < range.length(); i += Long.BYTES) {
                int at = sent.readerIndex() + i;
                sent.setLong(at, sent.getLong(at) | stored.getLong(stored.readerIndex() + i));
            }
            device.write(range.offset(), sent.retain(), task.cdb.flag(Cdb.FUA), task);
        });
    }

    /** Compares with repeats of the first bytes of {@code expected}, and fails the task at the first difference. */
    private static boolean matches(ScsiTask task, ByteBuf stored, ByteBuf expected, int repeatBytes) {
        for (int start = 0; start < stored.readableBytes(); start += repeatBytes) {
            int from = stored.readerIndex() + start;
            if (!ByteBufUtil.equals(stored, from, expected, expected.readerIndex(), repeatBytes)) {
                int at = 0;
                while (stored.getByte(from + at) == expected.getByte(expected.readerIndex() + at)) {
                    at++;
                }
                task.fail(Sense.miscompareAt(start + at));
                return false;
            }
        }
        return true;
    }
}

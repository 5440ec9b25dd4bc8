package io.stowage.scsi;

import static io.stowage.block.BlockDevice.SECTOR_BYTES;
import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;

/** Thin provisioning (SBC-3, 4.7): UNMAP, WRITE SAME and GET LBA STATUS. */
final class Provisioning {
    static final int UNMAP_BYTES_MAX = 512 << 20;
    static final int UNMAP_RANGES_MAX = 256;
    static final int WRITE_SAME_BYTES_MAX = 16 << 20;
    /** What WRITE SAME writes at a time. */
    static final int FILL_BYTES = 128 << 10;

    private static final int LIST_HEADER_BYTES = 8;
    private static final int DESCRIPTOR_BYTES = 16;
    private static final int UNMAP_ANCHOR = 0x01;
    private static final int SAME_NO_DATA = 0x01;
    private static final int SAME_UNMAP = 0x08;
    private static final int SAME_ANCHOR_AND_OBSOLETE = 0x16;
    private static final int DEALLOCATED = 1;

    private final BlockDevice device;

    Provisioning(BlockDevice device) {
        this.device = device;
    }

    void unmap(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.flag(UNMAP_ANCHOR), Sense.INVALID_FIELD);
        ByteBuf list = task.parameterList(task.cdb.field(7, 2));
        unmapEach(task, (list.isReadable() ? rangesIn(list) : List.<Range>of()).iterator());
    }

    private List<Range> rangesIn(ByteBuf list) throws CheckCondition {
        refuseIf(list.readableBytes() < LIST_HEADER_BYTES, Sense.PARAMETER_LENGTH);
        int count = Math.min(list.getUnsignedShort(2), list.readableBytes() - LIST_HEADER_BYTES) / DESCRIPTOR_BYTES;
        refuseIf(count > UNMAP_RANGES_MAX, Sense.INVALID_PARAMETER);
        List<Range> ranges = new ArrayList<>();
        long totalSectors = 0;
        for (int i = 0; i < count; i++) {
            int at = LIST_HEADER_BYTES + i * DESCRIPTOR_BYTES;
            long address = list.getLong(at);
            long sectors = list.getUnsignedInt(at + Long.BYTES);
            Range.checkBounds(address, sectors, device);
            totalSectors += sectors;
            refuseIf(totalSectors > UNMAP_BYTES_MAX / SECTOR_BYTES, Sense.INVALID_PARAMETER);
            if (sectors > 0) {
                ranges.add(Range.of(address, sectors, UNMAP_BYTES_MAX, device));
            }
        }
        return merged(ranges);
    }

    /** Joins adjacent ranges. A block is freed only by one unmap that covers all of it. */
    private static List<Range> merged(List<Range> ranges) {
        ranges.sort(Comparator.comparingLong(Range::offset));
        List<Range> merged = new ArrayList<>();
        for (Range range : ranges) {
            if (merged.isEmpty() || merged.getLast().end() < range.offset()) {
                merged.add(range);
            } else {
                Range last = merged.removeLast();
                merged.add(new Range(last.offset(), (int) (Math.max(last.end(), range.end()) - last.offset())));
            }
        }
        return merged;
    }

    private void unmapEach(ScsiTask task, Iterator<Range> ranges) {
        if (ranges.hasNext()) {
            Range range = ranges.next();
            device.unmap(range.offset(), range.length(), task.then(() -> unmapEach(task, ranges)));
        } else {
            task.succeed();
        }
    }

    void writeSame(ScsiTask task) throws CheckCondition {
        Cdb cdb = task.cdb;
        boolean noData = cdb.flag(SAME_NO_DATA);
        refuseIf(cdb.flag(Cdb.PROTECT | SAME_ANCHOR_AND_OBSOLETE), Sense.INVALID_FIELD);
        refuseIf(cdb.sectors() == 0 || (noData && task.operation == Operation.WRITE_SAME_10), Sense.INVALID_FIELD);
        Range range = Range.of(cdb.address(), cdb.sectors(), WRITE_SAME_BYTES_MAX, device);
        byte[] zeros = new byte[SECTOR_BYTES];
        byte[] sector = noData ? zeros : ByteBufUtil.getBytes(task.exactDataOut(SECTOR_BYTES));
        if (cdb.flag(SAME_UNMAP) && Arrays.equals(sector, zeros)) {
            device.unmap(range.offset(), range.length(), task);
        } else {
            fill(task, sector, range.offset(), range.end());
        }
    }

    private void fill(ScsiTask task, byte[] sector, long offset, long end) {
        long stop = Math.min(end, (offset / FILL_BYTES + 1) * FILL_BYTES);
        ByteBuf data = AlignedBuffers.allocate((int) (stop - offset)).clear();
        for (long at = offset; at < stop; at += SECTOR_BYTES) {
            data.writeBytes(sector);
        }
        device.write(offset, data, false, stop == end ? task : task.then(() -> fill(task, sector, stop, end)));
    }

    /** Answers with one descriptor, which starts at the sector asked for. */
    void status(ScsiTask task) throws CheckCondition {
        long address = task.cdb.address();
        Range.checkBounds(address, 1, device);
        device.mapping(address * SECTOR_BYTES, (outcome, mapped, lengthBytes) -> {
            if (task.continueOrEnd(outcome)) {
                ByteBuf data = Unpooled.buffer()
                        .writeInt(Integer.BYTES + DESCRIPTOR_BYTES)
                        .writeInt(0)
                        .writeLong(address)
                        .writeInt((int) Math.min(lengthBytes / SECTOR_BYTES, 1 << 30))
                        .writeByte(mapped ? 0 : DEALLOCATED)
                        .writeZero(3);
                task.report(data, task.cdb.field(10, 4));
            }
        });
    }
}

package io.stowage.scsi;

import static io.stowage.block.BlockDevice.SECTOR_BYTES;
import static io.stowage.scsi.CheckCondition.refuseIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** MODE SENSE and MODE SELECT (SPC-4, 7.5). Nothing can be changed. */
final class ModePages {
    private static final List<byte[]> PAGES = List.of(
            // Error recovery: the defaults.
            page(0x01, 12, ""),
            // Caching: there is a write cache, so the initiator must flush.
            page(0x08, 20, "04"),
            // Control: commands may be reordered, and sense data has the fixed format.
            page(0x0A, 12, "0210"),
            // Informational exceptions: off.
            page(0x1C, 12, "08"));

    private static final int ALL_PAGES = 0x3F;
    private static final int ALL_SUBPAGES = 0xFF;
    private static final int CHANGEABLE_VALUES = 1;
    private static final int SAVED_VALUES = 3;
    private static final int NO_DESCRIPTOR = 0x08;
    private static final int LONG_DESCRIPTOR = 0x10;
    private static final int SAVE = 0x01;
    private static final int SUPPORTS_DPO_AND_FUA = 0x10;
    private static final int WRITE_PROTECTED = 0x80;

    private ModePages() {}

    private static byte[] page(int code, int bytes, String start) {
        return Arrays.copyOf(HexFormat.of().parseHex("%02x%02x%s".formatted(code, bytes - 2, start)), bytes);
    }

    static void sense(ScsiTask task, long sectors) throws CheckCondition {
        Cdb cdb = task.cdb;
        boolean six = task.operation == Operation.MODE_SENSE_6;
        int values = cdb.u8(2) >> 6;
        int code = cdb.u8(2) & ALL_PAGES;
        refuseIf(values == SAVED_VALUES, Sense.CANNOT_SAVE);
        List<byte[]> pages = PAGES.stream()
                .filter(page -> code == ALL_PAGES || page[0] == code)
                .toList();
        refuseIf(pages.isEmpty() || (cdb.u8(3) != 0 && cdb.u8(3) != ALL_SUBPAGES), Sense.INVALID_FIELD);

        int descriptorBytes = cdb.flag(NO_DESCRIPTOR) ? 0 : !six && cdb.flag(LONG_DESCRIPTOR) ? 16 : 8;
        int abilities = SUPPORTS_DPO_AND_FUA | (task.nexus.readOnly ? WRITE_PROTECTED : 0);
        ByteBuf data = Unpooled.buffer();
        if (six) {
            data.writeShort(0).writeByte(abilities).writeByte(descriptorBytes);
        } else {
            data.writeInt(abilities).writeByte(descriptorBytes / 16).writeMedium(descriptorBytes);
        }
        if (descriptorBytes == 16) {
            data.writeLong(sectors).writeLong(SECTOR_BYTES);
        } else if (descriptorBytes == 8) {
            data.writeInt(UnitReports.saturated(sectors)).writeInt(SECTOR_BYTES);
        }
        for (byte[] page : pages) {
            int shown = values == CHANGEABLE_VALUES ? 2 : page.length;
            data.writeBytes(page, 0, shown).writeZero(page.length - shown);
        }
        if (six) {
            task.report(data.setByte(0, data.writerIndex() - 1), cdb.u8(4));
        } else {
            task.report(data.setShort(0, data.writerIndex() - 2), cdb.field(7, 2));
        }
    }

    /** Accepts only pages that equal the current values. */
    static void select(ScsiTask task) throws CheckCondition {
        boolean six = task.operation == Operation.MODE_SELECT_6;
        refuseIf(task.cdb.flag(SAVE), Sense.INVALID_FIELD);
        ByteBuf list = task.parameterList(six ? task.cdb.u8(4) : task.cdb.field(7, 2));
        if (list.isReadable()) {
            ByteBuf header = take(list, six ? 4 : 8);
            ByteBuf descriptor = take(list, six ? header.getUnsignedByte(3) : header.getUnsignedShort(6));
            int end = descriptor.writerIndex();
            refuseIf(
                    end > 0 && (end % 8 != 0 || descriptor.getMedium(end - 3) != SECTOR_BYTES),
                    Sense.INVALID_PARAMETER);
        }
        while (list.isReadable()) {
            refuseIf(!list.isReadable(2), Sense.PARAMETER_LENGTH);
            byte[] sent = ByteBufUtil.getBytes(take(list, 2 + list.getUnsignedByte(list.readerIndex() + 1)));
            refuseIf(PAGES.stream().noneMatch(page -> Arrays.equals(page, sent)), Sense.INVALID_PARAMETER);
        }
        task.succeed();
    }

    private static ByteBuf take(ByteBuf list, int bytes) throws CheckCondition {
        refuseIf(list.readableBytes() < bytes, Sense.PARAMETER_LENGTH);
        return list.readSlice(bytes);
    }
}

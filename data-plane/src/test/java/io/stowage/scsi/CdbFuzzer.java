package io.stowage.scsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.fuzz.FuzzTarget;
import io.stowage.fuzz.Input;
import io.stowage.fuzz.StrictDevice;
import io.stowage.sim.SimLoop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Gives a logical unit commands from two initiators. Each must end exactly once, and release its data.
 *
 * <p>Each step of an input is a byte of flags, a CDB, a count of sectors to fill the data up to, and the data.
 */
public final class CdbFuzzer implements FuzzTarget {
    private static final int STEPS_MAX = 32;
    private static final int CDB_BYTES = 16;
    private static final int SECOND_PORT = 1;
    private static final int ORDERED = 2;
    private static final int WRONG_LUN = 4;
    private static final int ABORT = 8;
    private static final int RESET = 16;
    private static final int OVERLAP_NEXT = 32;

    private static final String REGISTER = "5f000000000000001800,0,00000000000000000000000000000001" + "00".repeat(8);
    private static final String KEY = ",0,0000000000000001";

    /** CDB, sectors of data, and the data's start; a space separates commands. */
    private static final List<String> SEEDS = List.of(
            "120000006000,0, 120183010000,0, 1201b0010000,0, 030000001200,0, a00000000000000001000000,0,",
            "1a003f00ff00,0, 5a003f00000000010000,0, 151000000400,0,00000000 25,0, 9e100000000000000000000000200000,0,",
            "2a080000000100000800,8, 28000000000100000800,0, 2e000000000000000100,1, 2f020000000000000100,1, 35,0,",
            "89000000000000000008000000010000,2, 8b000000000000000008000000010000,1,ff",
            "41000000000000010000,1,ff 93080000000000000000000010000000,1, 9e120000000000000000000001000000,0,",
            "42000000000000001800,0,001600100000000000000000000000080000100000000000",
            "a30c00000000000010000000,0, a30c01280000000001000000,0, 16,0, 17,0,",
            REGISTER + " 5f010100000000001800" + KEY + "00".repeat(16) + " 5e030000000000010000,0, 5f040100000000001800"
                    + KEY + "0000000000000001" + "00".repeat(8));

    @Override
    public List<byte[]> seeds() {
        return SEEDS.stream()
                .map(seed -> Input.of(out -> Stream.of(seed.split(" ", -1)).forEach(command -> step(out, command))))
                .toList();
    }

    private static void step(ByteBuf out, String command) {
        String[] fields = command.split(",", -1);
        out.writeByte(0).writeBytes(Arrays.copyOf(HexFormat.of().parseHex(fields[0]), CDB_BYTES));
        Input.writePiece(
                out.writeByte(Integer.parseInt(fields[1])), HexFormat.of().parseHex(fields[2]));
    }

    @Override
    public boolean run(byte[] bytes) {
        SimLoop loop = new SimLoop();
        StrictDevice device = new StrictDevice(loop);
        LogicalUnit unit = new LogicalUnit("iqn.2026-12.io.stowage:fuzz", new UUID(1, 1), device);
        List<Nexus> ports = List.of(unit.connect("iqn.a,i,0x1", () -> false), unit.connect("iqn.b,i,0x2", () -> true));
        List<Task> tasks = new ArrayList<>();
        List<ByteBuf> sent = new ArrayList<>();
        Input input = new Input(bytes);
        while (input.hasMore() && tasks.size() < STEPS_MAX) {
            int flags = input.u8();
            ByteBuf cdb = Unpooled.wrappedBuffer(Arrays.copyOf(input.take(CDB_BYTES), CDB_BYTES));
            Task task = new Task(ports.get(flags & SECOND_PORT), new Cdb(cdb.readLong(), cdb.readLong()), flags);
            int fillBytes = input.u8() * BlockDevice.SECTOR_BYTES;
            ByteBuf data = Unpooled.buffer(fillBytes + 1).writeBytes(input.piece());
            tasks.add(task);
            sent.add(data);
            unit.execute(task, data.writeZero(Math.max(0, fillBytes - data.readableBytes())));
            if ((flags & ABORT) != 0) {
                task.abort();
            }
            if ((flags & RESET) != 0) {
                unit.reset(ports.getFirst(), () -> {});
            }
            if ((flags & OVERLAP_NEXT) == 0) {
                loop.runUntil(loop::isIdle);
            }
        }
        loop.runUntil(loop::isIdle);
        if (tasks.stream().anyMatch(task -> task.statuses.size() != 1)) {
            throw new AssertionError("A command did not end exactly once");
        }
        StrictDevice.checkReleased(sent);
        device.checkReleased();
        return tasks.stream().allMatch(task -> task.statuses.getFirst() == 0);
    }

    private static final class Task extends ScsiTask {
        final List<Integer> statuses = new ArrayList<>();

        Task(Nexus nexus, Cdb cdb, int flags) {
            super(nexus, cdb, flags & WRONG_LUN, (flags & ORDERED) != 0);
        }

        @Override
        protected void ended(int status, Sense sense, ByteBuf dataIn, long transferBytes) {
            statuses.add(status);
            if (sense != null) {
                sense.writeTo(Unpooled.buffer());
            }
        }
    }
}

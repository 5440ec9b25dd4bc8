package io.stowage.iscsi;

import static io.stowage.iscsi.ScriptedInitiator.IMMEDIATE;
import static io.stowage.iscsi.ScriptedInitiator.NOTHING;
import static io.stowage.iscsi.ScriptedInitiator.WRITES;
import static io.stowage.iscsi.ScriptedInitiator.filled;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.iscsi.ScriptedInitiator.Pdu;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionTest {
    private static final int ABORT_TASK = 1;
    private static final int UNIT_RESET = 5;
    private static final String COMPARE_AND_WRITE = "8900 0000000000000000 00000001";

    private final Rig rig = new Rig();
    private final MemoryVolume volume = rig.volume;
    private final ScriptedInitiator initiator = rig.session(1, "MaxBurstLength=4096", "MaxRecvDataSegmentLength=1536");

    @AfterEach
    void nothingStaysCharged() {
        rig.portal.close();
        volume.resume();
        rig.loop.runUntil(rig.loop::isIdle);
        assertThat(rig.memory.usedBytes()).isZero();
    }

    @Test
    void aLongWriteIsCollectedInBurstsAndReadBackInSequences() {
        initiator.command(WRITES, "2a00 00000000 00 000c", 6144, filled(1024, 1));
        Pdu first = initiator.next();
        assertThat(first.header().get(Header.BUFFER_OFFSET)).isEqualTo(1024);
        assertThat(first.header().get(Header.DESIRED_LENGTH)).isEqualTo(4096);
        initiator.dataOut(first, 0, 1024, filled(2048, 2), false);
        initiator.dataOut(first, 1, 3072, filled(2048, 3), true);
        initiator.dataOut(initiator.next(), 0, 5120, filled(1024, 4), true);
        assertThat(initiator.next().outcome()).isEqualTo("good");

        initiator.read(0, 6144);
        ByteBuffer read = ByteBuffer.allocate(6144);
        StringBuilder shape = new StringBuilder();
        while (initiator.hasNext()) {
            Pdu pdu = initiator.next();
            read.put(pdu.header().get(Header.BUFFER_OFFSET), ByteBufUtil.getBytes(pdu.data()));
            shape.append("%d:%02x "
                    .formatted(pdu.data().readableBytes(), pdu.header().flags()));
        }
        assertThat(shape).hasToString("1536:00 1536:00 1024:80 1536:00 512:81 ");
        assertThat(Unpooled.wrappedBuffer(read))
                .isEqualTo(Unpooled.wrappedBuffer(filled(1024, 1), filled(2048, 2), filled(2048, 3), filled(1024, 4)));
    }

    @Test
    void aMissingDataPduFailsTheCommandAndWritesNothing() {
        initiator.command(WRITES, "2a00 00000000 00 0002", 1024, NOTHING);
        initiator.dataOut(initiator.next(), 1, 512, filled(512, 1), true);

        assertThat(initiator.next().outcome()).isEqualTo("b/4705");
        assertThat(volume.calls).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "2a08 00000000 00 0001, 512, durable write",
        "2a00 00000000 00 0001, 512, write",
        "0a08 0000 01, 512, ",
        "2e00 00000000 00 0001, 512, durable write;read",
        "2808 00000000 00 0001, 0, flush;read",
        "3502, 0, flush",
        "9100, 0, flush",
        "1b00 0000 00, 0, flush"
    })
    void durabilityReachesTheVolume(String cdb, int bytes, String calls) {
        initiator.run(cdb, filled(bytes, 1));

        assertThat(volume.calls).containsExactly(calls == null ? new String[0] : calls.split(";"));
    }

    @ParameterizedTest
    @CsvSource({
        "c0, 5/2000",
        "9e1f, 5/2400",
        "0000 0000 0004, 5/2400",
        "2800 00002000 00 0001, 5/2100",
        "8800 ffffffffffffffff 00000002, 5/2100",
        "2800 00000000 00 0801, 5/2400",
        "1201 99 00ff, 5/2400",
        "1a00 c8 00ff, 5/3900"
    })
    void aBadCommandGetsItsSenseCode(String cdb, String outcome) {
        assertThat(initiator.run(cdb, NOTHING)).isEqualTo(outcome);
        assertThat(volume.calls).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"UNREADABLE, 3/1100", "DETACHED, 4/3e01"})
    void aVolumesFailureIsAnError(Outcome failure, String outcome) {
        volume.outcome = failure;
        initiator.read(0, 512);

        assertThat(initiator.next().outcome()).isEqualTo(outcome);
    }

    @Test
    void touchingUnmapRangesAreJoined() {
        String list = "0036 0030 00000000" + "0000000000000004 00000004 00000000" + "0000000000000010 00000001 00000000"
                + "0000000000000000 00000005 00000000";

        assertThat(initiator.run("4200 00000000 00 0038", HexFormat.of().parseHex(list.replace(" ", ""))))
                .isEqualTo("good");
        assertThat(volume.calls).containsExactly("unmap 0+4096", "unmap 8192+512");
    }

    @Test
    void growthIsAnnouncedOnce() {
        volume.sizeBytes *= 2;

        assertThat(initiator.testUnitReady()).isEqualTo("6/2a09");
        assertThat(initiator.testUnitReady()).isEqualTo("good");
    }

    @Test
    void pingsAbortsAndResetsAreAnsweredDuringAPause() {
        volume.pause();
        int write = initiator.write(0, filled(512, 1));
        initiator.write(1, filled(512, 1));

        initiator.send(initiator.request(IMMEDIATE | Opcode.NOP_OUT, Header.FINAL), filled(5, 9));
        assertThat(ByteBufUtil.getBytes(initiator.next().data())).isEqualTo(filled(5, 9));
        assertThat(initiator.manage(ABORT_TASK, write)).isZero();
        assertThat(initiator.manage(ABORT_TASK, write)).as("no such task").isOne();
        assertThat(initiator.testUnitReady()).isEqualTo("good");
        assertThat(initiator.manage(UNIT_RESET, Header.NO_TAG)).isZero();
        assertThat(initiator.testUnitReady()).isEqualTo("6/2903");

        volume.resume();
        assertThat(initiator.hasNext()).as("aborted commands get no answer").isFalse();
    }

    @Test
    void anAbortedCommandStartsNoWrite() {
        volume.pause();
        byte[] zerosThenOnes = Arrays.copyOf(new byte[512], 1024);
        Arrays.fill(zerosThenOnes, 512, 1024, (byte) 1);
        int reading = initiator.command(WRITES, COMPARE_AND_WRITE, 1024, zerosThenOnes);
        int queued = initiator.write(0, filled(512, 2));
        int collecting = initiator.command(WRITES, "2a00 00000000 00 0001", 512, NOTHING);
        Pdu asked = initiator.next();

        for (int tag : new int[] {reading, queued, collecting}) {
            assertThat(initiator.manage(ABORT_TASK, tag)).isZero();
        }
        initiator.dataOut(asked, 0, 0, filled(512, 3), true);
        volume.resume();

        assertThat(initiator.testUnitReady()).isEqualTo("good");
        assertThat(volume.calls).containsExactly("read");
    }

    @Test
    void noWriteComesBetweenACompareAndItsWrite() {
        initiator.command(WRITES, COMPARE_AND_WRITE, 1024, new byte[1024]);
        initiator.write(0, filled(512, 2));

        assertThat(initiator.next().outcome()).isEqualTo("good");
        assertThat(initiator.next().outcome()).isEqualTo("good");
        assertThat(volume.bytes[0]).isEqualTo((byte) 2);
    }

    @Test
    void aReinstatedSessionsWritesComeAfterTheOldOnes() {
        volume.pause();
        initiator.write(0, filled(512, 1));
        ScriptedInitiator again = rig.session(1);
        again.write(0, filled(512, 2));
        volume.resume();

        assertThat(initiator.channel.isOpen()).isFalse();
        assertThat(again.next().outcome()).isEqualTo("good");
        assertThat(volume.bytes[0]).isEqualTo((byte) 2);
    }

    @Test
    void theWindowClosesDuringAPauseAndOpensAgain() {
        volume.pause();
        for (int i = 0; i <= Limits.WINDOW; i++) {
            initiator.read(0, 512);
        }
        volume.resume();

        for (int i = 0; i < Limits.WINDOW; i++) {
            assertThat(initiator.next().outcome()).isEqualTo("good");
        }
        assertThat(initiator.hasNext())
                .as("the command beyond the window is ignored")
                .isFalse();
        initiator.cmdSn--;
        assertThat(initiator.testUnitReady()).isEqualTo("good");
    }

    @Test
    void loggingInAgainDuringAPausePilesUpNothing() {
        volume.pause();
        for (int round = 0; round < 5; round++) {
            ScriptedInitiator again = rig.session(1);
            for (int i = 0; i < Limits.WINDOW - 1; i++) {
                again.read(0, 1 << 20);
            }
            assertThat(again.testUnitReady()).isEqualTo("good");
        }

        assertThat(rig.memory.usedBytes() >> 20).isEqualTo(16);
        assertThat(volume.calls).hasSize(16);
    }

    @Test
    void readsAndTrimsPassWritesThatWait() {
        ScriptedInitiator writer = rig.session(2, "FirstBurstLength=262144");
        volume.pause();
        for (int i = 0; i < Limits.WINDOW - 2; i++) {
            writer.write(0, new byte[Limits.FIRST_BURST_BYTES]);
        }
        assertThat(rig.memory.waitingRequests()).isPositive();

        writer.read(4096, 512);
        byte[] list = HexFormat.of().parseHex("0016001000000000" + "0000000000001008" + "0000000800000000");
        writer.command(WRITES, "4200 00000000 00 0018", list.length, list);

        assertThat(volume.calls).endsWith("read", "unmap 2101248+4096");
    }

    @Test
    void anOversizedPduEndsThatConnectionAlone() {
        ScriptedInitiator other = rig.session(2);
        Header header = initiator.request(Opcode.NOP_OUT, Header.FINAL);
        header.setDataBytes(Limits.SEGMENT_BYTES + 1);
        initiator.channel.writeInbound(Unpooled.wrappedBuffer(header.bytes));

        assertThat(initiator.channel.isOpen()).isFalse();
        assertThat(other.testUnitReady()).isEqualTo("good");
    }

    @Test
    void removingTheExportEndsItsSessions() {
        rig.portal.remove("data");

        assertThat(initiator.channel.isOpen()).isFalse();
    }
}

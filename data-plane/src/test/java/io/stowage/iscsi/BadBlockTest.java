package io.stowage.iscsi;

import static io.stowage.iscsi.ScriptedInitiator.NOTHING;
import static io.stowage.iscsi.ScriptedInitiator.READS;
import static io.stowage.iscsi.ScriptedInitiator.WRITES;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.stowage.iscsi.ScriptedInitiator.Pdu;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an initiator learns when a block has no good copy. */
class BadBlockTest {
    private static final int UNDERFLOW = 0x02;
    private static final int WITH_STATUS = 0x01;

    private final Rig rig = new Rig();

    private static String senseOf(Pdu response) {
        assertThat(response.header().opcode()).isEqualTo(Opcode.RESPONSE);
        assertThat((int) response.data().readShort()).isEqualTo(response.data().readableBytes());
        return ByteBufUtil.hexDump(response.data());
    }

    private static String fixedSense(long sector) {
        return "f00003%08x0a00000000110000000000".formatted(sector);
    }

    @Test
    void aReadSendsWhatComesBeforeTheFirstBadBlockAndCountsTheRestAsResidual() {
        new Random(1).nextBytes(rig.volume.bytes);
        rig.volume.badBlockOffsets.add(8192L);
        rig.volume.badBlockOffsets.add(16_384L);
        ScriptedInitiator initiator = rig.session(1);

        initiator.read(2, 32_768);

        Pdu data = initiator.next();
        assertThat(data.header().has(WITH_STATUS)).isFalse();
        assertThat(ByteBufUtil.getBytes(data.data())).isEqualTo(Arrays.copyOfRange(rig.volume.bytes, 1024, 8192));
        Pdu response = initiator.next();
        assertThat(senseOf(response)).isEqualTo(fixedSense(16));
        assertThat(response.header().has(UNDERFLOW)).isTrue();
        assertThat(response.header().get(Header.RESIDUAL)).isEqualTo(32_768 - 7168);
        assertThat(response.header().get(Header.DATA_SN)).isOne();
        assertThat(rig.memory.usedBytes()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "0800 0012 04, 0, 18",
        "2800 00000010 00 0004, 0, 16",
        "2f00 00000008 00 0010, 0, 16",
        "2f02 00000008 00 0010, 8192, 16",
        "2e00 00000008 00 0010, 8192, 16",
        "8900 0000000000000008 00000010, 16384, 16",
        "8b00 0000000000000008 00000010, 8192, 16"
    })
    void everyCommandThatReadsNamesItsFirstBadSector(String cdb, int sentBytes, int sector) {
        rig.volume.badBlockOffsets.add(8192L);
        ScriptedInitiator initiator = rig.session(1);

        initiator.command(sentBytes == 0 ? READS : WRITES, cdb, sentBytes == 0 ? 2048 : sentBytes, new byte[sentBytes]);

        assertThat(senseOf(initiator.next())).isEqualTo(fixedSense(sector));
    }

    @ParameterizedTest
    @CsvSource({"fffffff8, f00003fffffff80a00000000110000000000", "100000000, 720311000000000c000a80000000000100000000"
    })
    void aSectorBeyond32BitsIsNamedInTheDescriptorFormat(String sectorInHex, String sense) {
        long sector = Long.parseLong(sectorInHex, 16);
        rig.volume.sizeBytes = 4L << 40;
        rig.volume.badBlockOffsets.add(sector * 512);
        rig.export("data");
        ScriptedInitiator initiator = rig.session(1);

        initiator.command(READS, "8800 %016x 00000008".formatted(sector), 4096, NOTHING);

        assertThat(senseOf(initiator.next())).isEqualTo(sense);
    }
}

package io.stowage.iscsi;

import static io.stowage.iscsi.ScriptedInitiator.IMMEDIATE;
import static io.stowage.iscsi.ScriptedInitiator.NOTHING;
import static io.stowage.iscsi.ScriptedInitiator.WRITES;
import static io.stowage.iscsi.ScriptedInitiator.filled;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.internal.PlatformDependent;
import io.stowage.block.BlockDevice;
import io.stowage.iscsi.ScriptedInitiator.Pdu;
import io.stowage.volume.io.ThrottledDevice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Volumes and sessions that share one portal's memory. */
class SharedMemoryTest {
    private static final int LONG_BYTES = Limits.FIRST_BURST_BYTES;
    private static final int ABORT_TASK = 1;

    private final Rig rig = new Rig();
    private final MemoryVolume others = new MemoryVolume(rig.loop);

    @AfterEach
    void nothingStaysCharged() {
        rig.portal.close();
        rig.volume.resume();
        others.resume();
        rig.loop.runUntil(rig.loop::isIdle);
        assertThat(rig.memory.usedBytes()).isZero();
        assertThat(rig.memory.waitingRequests()).isZero();
    }

    private ScriptedInitiator sessionTo(String volume, int isid) {
        ScriptedInitiator initiator = rig.connect(isid).of(volume);
        initiator.logIn("FirstBurstLength=" + LONG_BYTES, "MaxRecvDataSegmentLength=" + (1 << 20));
        return initiator;
    }

    private ScriptedInitiator fullQueueOn(String volume, BlockDevice device) {
        rig.export(volume, device);
        ScriptedInitiator initiator = sessionTo(volume, 1);
        byte[] data = new byte[LONG_BYTES];
        for (int i = 0; i < Limits.WINDOW; i++) {
            initiator.write(0, data);
        }
        return initiator;
    }

    /** Sends the data of every write that asks for it, and returns how many writes succeeded. */
    private static int serve(ScriptedInitiator initiator, byte[] data) {
        int good = 0;
        while (initiator.hasNext()) {
            Pdu pdu = initiator.next();
            if (pdu.header().opcode() == Opcode.READY_TO_TRANSFER) {
                assertThat(pdu.header().get(Header.BUFFER_OFFSET)).isZero();
                initiator.dataOut(pdu, 0, 0, data, true);
            } else {
                assertThat(pdu.outcome()).isEqualTo("good");
                good++;
            }
        }
        return good;
    }

    @Test
    void theFullQueuesOfManyVolumesStayWithinTheBudgetAndAllEnd() {
        long allocatedBefore = PlatformDependent.usedDirectMemory();
        others.pause();
        List<ScriptedInitiator> busy = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            busy.add(fullQueueOn("busy-" + i, others));
        }

        assertThat(PlatformDependent.usedDirectMemory() - allocatedBefore).isLessThanOrEqualTo(rig.memory.limitBytes());
        others.resume();
        byte[] data = new byte[LONG_BYTES];
        assertThat(busy)
                .allSatisfy(initiator -> assertThat(serve(initiator, data)).isEqualTo(Limits.WINDOW));
    }

    @Test
    void dataThatFindsNoMemoryIsAskedForAgain() {
        others.pause();
        rig.export("busy", others);
        ScriptedInitiator initiator = sessionTo("busy", 1);
        int writes = 0;
        for (; rig.memory.waitingRequests() == 0; writes++) {
            initiator.write(0, filled(LONG_BYTES, 1));
        }
        others.resume();

        assertThat(serve(initiator, filled(LONG_BYTES, 2))).isEqualTo(writes);
        assertThat(Arrays.copyOf(others.bytes, LONG_BYTES)).isEqualTo(filled(LONG_BYTES, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNeighbourOfSixPausedOrThrottledVolumesKeepsItsWholeWindow(boolean paused) {
        if (paused) {
            others.pause();
        }
        List<ThrottledDevice> throttles = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            throttles.add(new ThrottledDevice(rig.loop, others));
            throttles.getLast().limit(0, paused ? 0 : 1 << 20);
            fullQueueOn("slow-" + i, throttles.getLast());
        }

        ScriptedInitiator neighbour = sessionTo("data", 1);
        rig.volume.pause();
        for (int i = 0; i < Limits.WINDOW; i++) {
            neighbour.write(0, new byte[4096]);
        }

        assertThat(rig.volume.calls).hasSize(Limits.WINDOW);
        throttles.forEach(throttle -> throttle.limit(0, 0));
    }

    @Test
    void aPausedVolumeWithAFullQueueAnswersPingsAndAborts() {
        others.pause();
        ScriptedInitiator initiator = fullQueueOn("paused", others);

        Header ping = initiator.request(IMMEDIATE | Opcode.NOP_OUT, Header.FINAL);
        initiator.send(ping, NOTHING);
        assertThat(initiator.next().header().opcode()).isEqualTo(Opcode.NOP_IN);
        int lastWrite = ping.taskTag() - 1;
        assertThat(initiator.manage(ABORT_TASK, lastWrite)).isZero();
        assertThat(initiator.run("1510 0000 04", new byte[4])).as("MODE SELECT").isEqualTo("good");

        others.resume();
        assertThat(serve(initiator, new byte[LONG_BYTES])).isEqualTo(Limits.WINDOW - 1);
    }

    @Test
    void aSessionThatStopsReadingIsHeldBackAlone() {
        ScriptedInitiator stalled = sessionTo("data", 1);
        ScriptedInitiator other = sessionTo("data", 2);
        stalled.stopReading();
        for (int i = 0; i < 64; i++) {
            stalled.read(0, 1 << 20);
        }
        assertThat(stalled.hasNext()).isFalse();

        other.read(0, 4096);
        assertThat(other.next().outcome()).isEqualTo("good");
        assertThat(rig.volume.calls).as("reads in memory").hasSize(16 + 1);

        stalled.readAgain();
        long bytes = 0;
        while (stalled.hasNext()) {
            bytes += stalled.next().data().readableBytes();
        }
        assertThat(bytes).isEqualTo(64 << 20);
    }

    @Test
    void aSessionThatSendsNoDataIsHeldBackAlone() {
        ScriptedInitiator silent = sessionTo("data", 1);
        ScriptedInitiator other = sessionTo("data", 2);
        for (int i = 0; i < 64; i++) {
            silent.command(WRITES, "2a00 00000000 00 0800", 1 << 20, NOTHING);
        }

        other.write(0, new byte[4096]);

        assertThat(other.next().outcome()).isEqualTo("good");
    }
}

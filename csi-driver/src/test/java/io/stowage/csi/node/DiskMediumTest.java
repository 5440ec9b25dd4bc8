package io.stowage.csi.node;

import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/** Whatever is unclear in a disk's answer must not pass for "empty". */
class DiskMediumTest {
    private static final long SECTORS = 4096;
    private static final int MAPPED = 0;
    private static final int DEALLOCATED = 1;
    private static final int UNKNOWN = 4;

    private static DiskMedium answering(int status, String... outputs) {
        Queue<String> queue = new ArrayDeque<>(List.of(outputs));
        Programs programs = new Programs() {
            @Override
            public Result run(Command command) {
                return new Result(command, status, queue.remove(), "");
            }
        };
        return new DiskMedium(programs, "/dev/none", SECTORS * 512);
    }

    /** Takes the start, the length and the state of each range. */
    private static String lbaStatus(long... ranges) {
        ByteBuffer answer = ByteBuffer.allocate(8 + ranges.length / 3 * 16).position(8);
        for (int i = 0; i < ranges.length; i += 3) {
            answer.putLong(ranges[i]).putInt((int) ranges[i + 1]).putInt((int) ranges[i + 2] << 24);
        }
        return new String(answer.array(), StandardCharsets.ISO_8859_1);
    }

    @Test
    void asksOnUntilTheEndOfTheDisk() {
        String first = lbaStatus(0, 2048, DEALLOCATED);

        assertThat(answering(0, first, lbaStatus(2048, 2048, DEALLOCATED)).unwritten(0, 0))
                .isTrue();
        assertThat(answering(0, first, lbaStatus(2048, 2040, DEALLOCATED, 4088, 8, MAPPED))
                        .unwritten(0, 0))
                .isFalse();
    }

    @Test
    void exceptsExactlyOneBlock() {
        String answer = lbaStatus(0, 8, DEALLOCATED, 8, 8, MAPPED, 16, SECTORS - 16, DEALLOCATED);

        assertThat(answering(0, answer).unwritten(0, 4096)).isTrue();
        assertThat(answering(0, answer).unwritten(0, 8192)).isFalse();
    }

    @Test
    void anUnknownStateCountsAsData() {
        assertThat(answering(0, lbaStatus(0, SECTORS, UNKNOWN)).unwritten(0, 0)).isFalse();
    }

    @Test
    void aGapOrAFailureIsNoAnswer() {
        assertRefused(UNAVAILABLE, () -> answering(0, "").unwritten(0, 0));
        assertRefused(
                UNAVAILABLE,
                () -> answering(0, lbaStatus(8, SECTORS, DEALLOCATED)).unwritten(0, 0));
        assertRefused(INTERNAL, () -> answering(9, "").unwritten(0, 0));
    }

    @Test
    void aShortOrFailedReadIsNotZeros() {
        assertRefused(UNAVAILABLE, () -> answering(0, "").read(0)).contains("cannot read");
        assertRefused(UNAVAILABLE, () -> answering(1, "\0".repeat(4096)).read(0));
    }
}

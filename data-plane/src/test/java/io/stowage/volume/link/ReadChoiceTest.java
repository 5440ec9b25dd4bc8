package io.stowage.volume.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Three replicas with model disks, of which the first is local. */
class ReadChoiceTest {
    private static final long NETWORK_MICROS = 200;

    private final SimLoop loop = new SimLoop();
    private final List<ReadTimes> times = List.of(new ReadTimes(), new ReadTimes(), new ReadTimes());

    /** A disk starts one read in each interval, and answers it after the latency. */
    private final long[] intervalMicros = {2, 2, 2};

    private final long[] latencyMicros = {100, 100, 100};
    private final long[] freeAtNanos = new long[3];
    private final int[] reads = new int[3];

    @Test
    void aQuickLocalDiskGetsEveryRead() {
        startReaders(32);
        assertThat(readsInASecond())
                .satisfies(counts -> assertThat(counts[0]).isPositive())
                .endsWith(0, 0);
    }

    @Test
    void equallySlowDisksLeaveASingleReaderAtHome() {
        Arrays.fill(latencyMicros, 2000);
        startReaders(1);
        readsInASecond();

        int[] counts = readsInASecond();
        assertThat(counts[0]).isGreaterThan(20 * (counts[1] + counts[2]));
    }

    @Test
    void disksWithALimitOnIopsAddUp() {
        Arrays.fill(intervalMicros, 333);
        startReaders(32);
        readsInASecond();

        assertThat(Arrays.stream(readsInASecond()).sum()).isCloseTo(9000, withinPercentage(10));
    }

    @Test
    void aLocalDiskThatTurnsSlowIsAvoidedUntilItRecovers() {
        startReaders(1);
        readsInASecond();
        latencyMicros[0] = 20_000;
        readsInASecond();
        assertThat(Arrays.stream(readsInASecond()).sum())
                .as("where the local disk does 50")
                .isGreaterThan(2500);

        latencyMicros[0] = 100;
        readsInASecond();
        readsInASecond();
        assertThat(readsInASecond()).endsWith(0, 0);
    }

    private int[] readsInASecond() {
        Arrays.fill(reads, 0);
        loop.runFor(Duration.ofSeconds(1));
        return reads.clone();
    }

    private void startReaders(int depth) {
        Arrays.fill(freeAtNanos, loop.nanoTime());
        IntStream.range(0, depth).forEach(_ -> read());
    }

    private void read() {
        long now = loop.nanoTime();
        int at = ReadChoice.among(times, 4096, now);
        ReadTimes.Read read = times.get(at).started(4096, now);
        long start = Math.max(now, freeAtNanos[at]);
        freeAtNanos[at] = start + 1000 * intervalMicros[at];
        loop.schedule(
                Duration.ofNanos(start - now + 1000 * (latencyMicros[at] + (at == 0 ? 0 : NETWORK_MICROS))), () -> {
                    times.get(at).answered(read, loop.nanoTime());
                    reads[at]++;
                    read();
                });
    }
}

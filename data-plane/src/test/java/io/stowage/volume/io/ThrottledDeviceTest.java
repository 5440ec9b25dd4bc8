package io.stowage.volume.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThrottledDeviceTest {
    private final SimLoop loop = new SimLoop();
    /** The offsets of the requests that got through. */
    private final List<Long> arrived = new ArrayList<>();

    private final ThrottledDevice device = new ThrottledDevice(loop, new Recorder());

    @ParameterizedTest
    @CsvSource({
        "2000, 0, 4096, 1, 2000",
        "2000, 0, 4096, 64, 2000",
        "0, 10485760, 1048576, 8, 10",
        "2000, 4096000, 4096, 8, 1000",
        "500, 4096000, 4096, 8, 500"
    })
    void theLowerLimitHolds(long iops, long bytesPerSecond, int length, int depth, int perSecond) {
        device.limit(iops, bytesPerSecond);
        for (int i = 0; i < depth; i++) {
            readForever(length);
        }
        loop.runFor(Duration.ofSeconds(20));
        assertThat(arrived.size()).isCloseTo(20 * perSecond, withinPercentage(1));
    }

    @Test
    void idlenessEarnsATenthOfASecond() {
        device.limit(1000, 0);
        loop.runFor(Duration.ofHours(1));
        LongStream.range(0, 500).forEach(this::submit);
        assertThat(arrived).hasSize(101);
    }

    @Test
    void requestsKeepTheirOrderAndGoAtOnceWhenTheLimitIsLifted() {
        device.limit(10, 0);
        LongStream.range(0, 30).forEach(this::submit);
        loop.runFor(Duration.ofMillis(950));
        assertThat(arrived).hasSize(10);
        device.limit(0, 0);
        submit(30);
        assertThat(arrived).isEqualTo(LongStream.rangeClosed(0, 30).boxed().toList());
    }

    @Test
    void aFlushDoesNotQueue() {
        device.limit(10, 0);
        LongStream.range(0, 30).forEach(this::submit);
        List<BlockDevice.Outcome> flushed = new ArrayList<>();
        device.flush(flushed::add);
        loop.runFor(Duration.ofMillis(1));
        assertThat(flushed).containsExactly(BlockDevice.Outcome.OK);
    }

    private void readForever(int length) {
        device.read(0, length, (_, _) -> readForever(length));
    }

    private void submit(long offset) {
        switch ((int) (offset % 3)) {
            case 0 -> device.read(offset, 512, (_, _) -> {});
            case 1 -> device.write(offset, Unpooled.wrappedBuffer(new byte[512]), false, _ -> {});
            default -> device.unmap(offset, 512, _ -> {});
        }
    }

    private final class Recorder implements BlockDevice {
        private void answer(long offset, Runnable answer) {
            arrived.add(offset);
            loop.schedule(Duration.ofNanos(100_000), answer);
        }

        @Override
        public long sizeBytes() {
            return 1 << 30;
        }

        @Override
        public void read(long offset, int length, ReadDone done) {
            answer(offset, () -> done.done(Outcome.OK, Unpooled.EMPTY_BUFFER));
        }

        @Override
        public void write(long offset, ByteBuf data, boolean durable, Done done) {
            answer(offset, () -> done.done(Outcome.OK));
        }

        @Override
        public void unmap(long offset, int length, Done done) {
            answer(offset, () -> done.done(Outcome.OK));
        }

        @Override
        public void flush(Done done) {
            loop.execute(() -> done.done(Outcome.OK));
        }

        @Override
        public void mapping(long offset, MappingDone done) {
            answer(offset, () -> done.done(Outcome.OK, true, 512));
        }
    }
}

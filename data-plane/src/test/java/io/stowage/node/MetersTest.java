package io.stowage.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.metrics.Exposition;
import io.stowage.metrics.HandClock;
import io.stowage.metrics.IoMeter;
import io.stowage.metrics.MeteredDevice;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MetersTest {
    private final HandClock clock = new HandClock();
    private final PoolMeter pool = new PoolMeter();
    private final ReplicaMeter meter = pool.replica("r");
    private final HeldDevice held = new HeldDevice();
    private final MeteredDevice device = new MeteredDevice(clock, held);
    private MeteredStream stream;
    private Port<Reply> answers;

    @BeforeEach
    void open() {
        stream = new MeteredStream(
                clock,
                _ -> meter,
                replies -> {
                    answers = replies;
                    return new Sink<>();
                },
                new Sink<>());
        stream.send(request(Op.OPEN, 1, 0));
        answers.send(reply(1, ReplyStatus.OK));
    }

    @Test
    void aVolumesRequestsLandInTheirBuckets() throws IOException {
        device.write(0, Unpooled.wrappedBuffer(new byte[512]), false, _ -> {});
        assertThat(text())
                .contains("stowage_volume_io_in_flight{node=\"n\",volume=\"v\"} 1.0")
                .doesNotContain("_bucket");
        clock.advance(Duration.ofMillis(1));
        held.done.done(BlockDevice.Outcome.OK);
        device.write(0, Unpooled.wrappedBuffer(new byte[512]), false, _ -> {});
        clock.advance(Duration.ofMinutes(1));
        held.done.done(BlockDevice.Outcome.DETACHED);

        String write = "{node=\"n\",op=\"write\",volume=\"v\"";
        assertThat(text())
                .contains(
                        "_bucket" + write + ",le=\"5.0E-4\"} 0\n",
                        "_bucket" + write + ",le=\"0.001\"} 1\n",
                        "_bucket" + write + ",le=\"30.0\"} 1\n",
                        "_count" + write + "} 2\n",
                        "_sum" + write + "} 60.001\n",
                        "stowage_volume_io_bytes_total" + write + "} 512.0\n",
                        "stowage_volume_io_errors_total{node=\"n\",volume=\"v\"} 1.0");
    }

    @Test
    void aReplicasRequestsAreEachCountedOnceAtAnyDepthAndInAnyOrder() throws IOException {
        for (int id = 2; id < 10_002; id++) {
            stream.send(request(Op.WRITE, id, 4096));
        }
        for (int id = 10_001; id >= 2; id--) {
            answers.send(reply(id, ReplyStatus.OK));
        }
        assertThat(text()).contains("_count{node=\"n\",op=\"write\",pool=\"p\",volume=\"v\"} 10000\n", "} 4.096E7\n");
    }

    @Test
    void aPoolsTotalsAddUpItsReplicasAndOutlastThem() throws IOException {
        stream.send(request(Op.WRITE, 2, 4096));
        answers.send(reply(2, ReplyStatus.OK));
        meter.countChecksumErrors(1);
        pool.replica("other").answered(stream, IoMeter.Kind.WRITE, 8192, 0, 0);
        pool.replica("other").countChecksumErrors(2);
        String[] totals = {
            "_count{node=\"n\",op=\"write\",pool=\"p\"} 2\n",
            "_bytes_total{node=\"n\",op=\"write\",pool=\"p\"} 12288.0\n",
            "_errors_total{node=\"n\",pool=\"p\"} 3.0\n"
        };

        assertThat(text()).contains(totals);
        pool.replicaDeleted("other");
        assertThat(text()).contains(totals);
    }

    @Test
    void badBlocksCountWhetherAReadOrAScrubMeetsThem() {
        stream.send(request(Op.READ, 2, 4096));
        answers.send(reply(2, ReplyStatus.CORRUPT));
        stream.send(request(Op.DIGEST, 3, 3 * 4096));
        answers.send(new Reply(
                ReplyStatus.OK,
                3,
                Unpooled.buffer().writeBytes(new byte[] {3, 1, 3}).writeZero(48)));

        assertThat(meter.checksumErrors()).isEqualTo(3);
    }

    @Test
    void aStreamCountsAsOpenUntilEitherSideEndsIt() {
        assertThat(meter.openStreams()).isOne();
        answers.end("evicted");
        stream.end("closed");
        assertThat(meter.openStreams()).isZero();
    }

    @Test
    void meteringAllocatesNothing() {
        Request request = request(Op.WRITE, 2, 4096);
        Reply reply = reply(2, ReplyStatus.OK);
        BlockDevice.Done ignore = _ -> {};
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 200_000;
        long before = 0;
        for (int round = -1; round < rounds; round++) {
            before = round == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
            device.write(0, Unpooled.EMPTY_BUFFER, false, ignore);
            held.done.done(BlockDevice.Outcome.OK);
            stream.send(request);
            answers.send(reply);
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(rounds);
    }

    private String text() throws IOException {
        Readings readings = new Readings();
        device.report(readings, "v");
        readings.add(Metric.Io.REPLICA, meter.io(), "v", "p");
        pool.measureTotals(readings, "p");
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        new Exposition("n", readings).writeTo(out);
        return out.toString(UTF_8);
    }

    private static Request request(Op op, int id, int length) {
        return new Request(op, id, Request.HEAD, 0, length, Unpooled.EMPTY_BUFFER);
    }

    private static Reply reply(int id, ReplyStatus status) {
        return new Reply(status, id, Unpooled.EMPTY_BUFFER);
    }

    private static final class Sink<T> implements Port<T> {
        @Override
        public void send(T message) {}

        @Override
        public void end(String reason) {}
    }

    /** Keeps the last write's callback, and takes nothing else. */
    private static final class HeldDevice implements BlockDevice {
        Done done;

        @Override
        public void write(long offset, ByteBuf data, boolean durable, Done done) {
            this.done = done;
        }

        @Override
        public long sizeBytes() {
            return 0;
        }

        @Override
        public void read(long offset, int length, ReadDone done) {}

        @Override
        public void unmap(long offset, int length, Done done) {}

        @Override
        public void flush(Done done) {}

        @Override
        public void mapping(long offset, MappingDone done) {}
    }
}

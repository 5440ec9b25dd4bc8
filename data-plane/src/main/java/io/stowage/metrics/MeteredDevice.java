package io.stowage.metrics;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.metrics.IoMeter.Kind;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Meters a volume as its front end sees it. Its callbacks are reused, so a request allocates nothing here. */
public final class MeteredDevice implements BlockDevice {
    private final Loop loop;
    private final BlockDevice device;
    private final IoMeter meter = new IoMeter();
    /** As many as were ever in flight at once, which the front end bounds. */
    private @Nullable Timing spare;

    private int inFlight;
    private long errors;

    public MeteredDevice(Loop loop, BlockDevice device) {
        this.loop = loop;
        this.device = device;
    }

    public void report(Readings readings, String volume) {
        readings.add(Metric.Io.VOLUME, meter, volume);
        readings.add(Metric.VOLUME_IO_IN_FLIGHT, inFlight, volume);
        readings.add(Metric.VOLUME_IO_ERRORS_TOTAL, (double) errors, volume);
    }

    @Override
    public long sizeBytes() {
        return device.sizeBytes();
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        Timing timing = begin(Kind.READ, length, null);
        timing.reader = done;
        device.read(offset, length, timing);
    }

    @Override
    public void write(long offset, ByteBuf data, boolean durable, Done done) {
        device.write(offset, data, durable, begin(Kind.WRITE, data.readableBytes(), done));
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        device.unmap(offset, length, begin(Kind.UNMAP, length, done));
    }

    @Override
    public void flush(Done done) {
        device.flush(begin(Kind.FLUSH, 0, done));
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        device.mapping(offset, done);
    }

    private Timing begin(Kind kind, int bytes, @Nullable Done caller) {
        Timing timing = spare == null ? new Timing() : spare;
        spare = timing.nextSpare;
        timing.kind = kind;
        timing.bytes = bytes;
        timing.caller = caller;
        timing.startNanos = loop.nanoTime();
        inFlight++;
        return timing;
    }

    private final class Timing implements Done, ReadDone {
        Kind kind = Kind.READ;
        int bytes;
        long startNanos;

        @Nullable
        Done caller;

        @Nullable
        ReadDone reader;

        @Nullable
        Timing nextSpare;

        @Override
        public void done(Outcome outcome) {
            Done waiting = Objects.requireNonNull(caller);
            end(outcome);
            waiting.done(outcome);
        }

        @Override
        public void done(Outcome outcome, @Nullable ByteBuf data) {
            ReadDone waiting = Objects.requireNonNull(reader);
            end(outcome);
            waiting.done(outcome, data);
        }

        @Override
        public void unreadable(long blockOffset) {
            ReadDone waiting = Objects.requireNonNull(reader);
            end(Outcome.UNREADABLE);
            waiting.unreadable(blockOffset);
        }

        private void end(Outcome outcome) {
            boolean ok = outcome == Outcome.OK;
            meter.record(kind, ok ? bytes : 0, loop.nanoTime() - startNanos);
            errors += ok ? 0 : 1;
            inFlight--;
            caller = null;
            reader = null;
            nextSpare = spare;
            spare = this;
        }
    }
}

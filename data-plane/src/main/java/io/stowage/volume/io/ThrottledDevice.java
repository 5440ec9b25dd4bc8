package io.stowage.volume.io;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Holds a volume to a rate of requests and of bytes. Requests wait their turn in order, which the front end relies on.
 */
public final class ThrottledDevice implements BlockDevice {
    /** A volume that was idle may use this much of its rate at once. It also absorbs the lateness of timers. */
    private static final long BURST_NANOS = Duration.ofMillis(100).toNanos();

    private static final double NANOS_PER_SECOND = 1e9;

    private record Waiting(int bytes, Runnable request) {}

    private final Loop loop;
    private final BlockDevice device;
    private final Queue<Waiting> waiting = new ArrayDeque<>();
    private Loop.Timer timer = Loop.Timer.NONE;
    private long iopsMax;
    private long bytesPerSecondMax;
    /** The earliest time at which the next request keeps within the rate of requests. */
    private long requestsDueNanos;

    /** The same for the rate of bytes. */
    private long bytesDueNanos;

    public ThrottledDevice(Loop loop, BlockDevice device) {
        this.loop = loop;
        this.device = device;
        this.requestsDueNanos = loop.nanoTime();
        this.bytesDueNanos = requestsDueNanos;
    }

    /** Zero for no limit. */
    public void limit(long iops, long bytesPerSecond) {
        if (iops != iopsMax || bytesPerSecond != bytesPerSecondMax) {
            iopsMax = iops;
            bytesPerSecondMax = bytesPerSecond;
            requestsDueNanos = loop.nanoTime();
            bytesDueNanos = requestsDueNanos;
            timer.cancel();
            release();
        }
    }

    private boolean limited() {
        return iopsMax > 0 || bytesPerSecondMax > 0;
    }

    private void admit(int bytes, Runnable request) {
        waiting.add(new Waiting(bytes, request));
        if (waiting.size() == 1) {
            release();
        }
    }

    private void release() {
        long now = loop.nanoTime();
        while (!waiting.isEmpty()) {
            long wait = Math.max(requestsDueNanos - now, bytesDueNanos - now);
            if (wait > 0) {
                timer = loop.schedule(Duration.ofNanos(wait), this::release);
                return;
            }
            Waiting next = waiting.remove();
            requestsDueNanos = nextDue(requestsDueNanos, now, 1, iopsMax);
            bytesDueNanos = nextDue(bytesDueNanos, now, next.bytes(), bytesPerSecondMax);
            next.request().run();
        }
    }

    private static long nextDue(long dueNanos, long now, int amount, long perSecond) {
        return perSecond <= 0
                ? now
                : now + Math.max(dueNanos - now, -BURST_NANOS) + (long) (amount * NANOS_PER_SECOND / perSecond);
    }

    @Override
    public long sizeBytes() {
        return device.sizeBytes();
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        if (limited()) {
            admit(length, () -> device.read(offset, length, done));
        } else {
            device.read(offset, length, done);
        }
    }

    @Override
    public void write(long offset, ByteBuf data, boolean durable, Done done) {
        if (limited()) {
            admit(data.readableBytes(), () -> device.write(offset, data, durable, done));
        } else {
            device.write(offset, data, durable, done);
        }
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        admit(0, () -> device.unmap(offset, length, done));
    }

    /** A flush covers only what was answered, so it need not queue. */
    @Override
    public void flush(Done done) {
        device.flush(done);
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        admit(0, () -> device.mapping(offset, done));
    }
}

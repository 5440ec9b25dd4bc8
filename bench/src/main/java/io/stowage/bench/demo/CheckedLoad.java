package io.stowage.bench.demo;

import static io.stowage.bench.demo.BlockStamps.BLOCK_BYTES;

import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Random writes of stamped blocks, and reads that are all checked. Another thread may watch it and stop it. */
final class CheckedLoad implements Load {
    private static final int DEPTH = 16;
    private static final int REQUEST_BLOCKS_MAX = 4;
    // Half of the requests go to this many blocks at the start, so that a lost write is soon read back.
    private static final int HOT_BLOCKS = 1024;

    private final BlockStamps stamps;
    private final SplittableRandom random = new SplittableRandom();
    private final BitSet busy = new BitSet();
    private final AtomicLong slowestNanos = new AtomicLong();
    private final AtomicLong writes = new AtomicLong();
    private volatile boolean stopping;

    /** Every block must have been stamped already. */
    CheckedLoad(BlockStamps stamps) {
        this.stamps = stamps;
    }

    /** Runs until {@link #stop}. */
    void runOn(Initiator initiator) throws IOException, InterruptedException {
        initiator.run(this, DEPTH, REQUEST_BLOCKS_MAX * BLOCK_BYTES);
    }

    void stop() {
        stopping = true;
    }

    /** The longest that a request took, of those answered since the last call. */
    Duration takeSlowest() {
        return Duration.ofNanos(slowestNanos.getAndSet(0));
    }

    long writesAcknowledged() {
        return writes.get();
    }

    @Override
    public boolean next(Request request) {
        int count = 1 + random.nextInt(REQUEST_BLOCKS_MAX);
        int range = random.nextBoolean() ? Math.min(HOT_BLOCKS, stamps.blocks()) : stamps.blocks();
        int first = random.nextInt(range - count + 1);
        int taken = busy.nextSetBit(first);
        if (stopping || (taken >= 0 && taken < first + count)) {
            return false;
        }
        busy.set(first, first + count);
        long offset = (long) first * BLOCK_BYTES;
        if (random.nextBoolean()) {
            stamps.stamp(request.data(), offset, count * BLOCK_BYTES);
            request.write(offset, count * BLOCK_BYTES, false);
        } else {
            request.read(offset, count * BLOCK_BYTES);
        }
        return true;
    }

    @Override
    public void completed(Request request, long nowNanos) {
        if (request.isWrite()) {
            writes.incrementAndGet();
        } else {
            stamps.check(request.data(), request.offset(), request.length());
        }
        int first = (int) (request.offset() / BLOCK_BYTES);
        busy.clear(first, first + request.length() / BLOCK_BYTES);
        slowestNanos.accumulateAndGet(nowNanos - request.startedNanos(), Math::max);
    }
}

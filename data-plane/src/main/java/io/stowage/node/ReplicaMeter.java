package io.stowage.node;

import io.stowage.metrics.IoMeter;

/** What the streams to one replica have done since its pool opened. It also counts towards that pool's totals. */
final class ReplicaMeter {
    static final class Totals {
        final IoMeter io = new IoMeter();
        long sumErrors;
    }

    final Totals own = new Totals();
    final PoolQueue poolQueue;
    private final Totals ofPool;
    /** Streams that have opened the replica and not ended. */
    int streams;

    ReplicaMeter(Totals ofPool, PoolQueue poolQueue) {
        this.poolQueue = poolQueue;
        this.ofPool = ofPool;
    }

    void record(IoMeter.Kind kind, int bytes, long nanos) {
        own.io.record(kind, bytes, nanos);
        ofPool.io.record(kind, bytes, nanos);
    }

    void countSumErrors(long count) {
        own.sumErrors += count;
        ofPool.sumErrors += count;
    }
}

package io.stowage.node;

import io.stowage.loop.Invariant;
import io.stowage.metrics.IoMeter;

/** Counts what the streams to one replica have done since its pool opened. */
final class ReplicaMeter {
    private final PoolQueue poolQueue;
    private final IoMeter io = new IoMeter();
    private long checksumErrors;
    private int openStreams;

    ReplicaMeter(PoolQueue poolQueue) {
        this.poolQueue = poolQueue;
    }

    void streamOpened(PoolQueue.Stream stream) {
        openStreams++;
        poolQueue.add(stream);
    }

    void streamEnded(PoolQueue.Stream stream) {
        Invariant.check(openStreams > 0, "a stream ended that had not opened its replica");
        openStreams--;
        poolQueue.remove(stream);
    }

    void answered(PoolQueue.Stream stream, IoMeter.Kind kind, int bytes, long startNanos, long nowNanos) {
        io.record(kind, bytes, nowNanos - startNanos);
        poolQueue.answered(stream, startNanos, nowNanos);
    }

    void countChecksumErrors(long count) {
        checksumErrors += count;
    }

    IoMeter io() {
        return io;
    }

    long checksumErrors() {
        return checksumErrors;
    }

    /** Streams that have opened the replica and not ended. */
    int openStreams() {
        return openStreams;
    }
}

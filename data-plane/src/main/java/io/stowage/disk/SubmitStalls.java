package io.stowage.disk;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * Times one disk's submissions, and says when the next may run on the loop. After one that slept in the kernel, they
 * stay off the loop for twenty times as long. So a slow disk takes about a twentieth of the loop's time at most.
 */
final class SubmitStalls {
    private static final long STALL_NANOS_MIN = Duration.ofMillis(1).toNanos();
    private static final long OFF_LOOP_FACTOR = 20;
    private static final long OFF_LOOP_NANOS_MAX = Duration.ofSeconds(10).toNanos();

    private final MemorySegment usage = Arena.ofAuto().allocate(Libc.RUSAGE_BYTES, Long.BYTES);
    private long offLoopUntilNanos = System.nanoTime();
    private long countingUntilNanos = offLoopUntilNanos;
    private long startNanos;
    private long sleepsAtStart;

    boolean allowLoop() {
        return System.nanoTime() - offLoopUntilNanos >= 0;
    }

    /**
     * Starts timing a submission. It may be slow because it slept in the kernel, or only because its thread waited for
     * a processor, which moving it off the loop would not cure. The thread's count of sleeps tells the two apart.
     * Reading that costs a system call, so it is read only for a while after a slow submission.
     */
    void start() {
        startNanos = System.nanoTime();
        sleepsAtStart = startNanos - countingUntilNanos < 0 ? Libc.sleepsOfThread(usage) : Long.MAX_VALUE;
    }

    /** On the thread that called {@link #start}. */
    void end() {
        long now = System.nanoTime();
        long tookNanos = now - startNanos;
        if (tookNanos >= STALL_NANOS_MIN) {
            countingUntilNanos = now + OFF_LOOP_NANOS_MAX;
            if (Libc.sleepsOfThread(usage) > sleepsAtStart) {
                long until = now + Math.min(tookNanos * OFF_LOOP_FACTOR, OFF_LOOP_NANOS_MAX);
                offLoopUntilNanos += Math.max(until - offLoopUntilNanos, 0);
            }
        }
    }
}

package io.stowage.simulator;

/** How much of a machine's disk repairs have read: in all, and at most at once. */
final class Inspections {
    long totalBytes;
    long peakBytes;
    private long runningBytes;

    void begin(int bytes) {
        totalBytes += bytes;
        runningBytes += bytes;
        peakBytes = Math.max(peakBytes, runningBytes);
    }

    void end(int bytes) {
        runningBytes -= bytes;
    }
}

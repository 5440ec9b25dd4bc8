package io.stowage.loop;

import java.io.IOException;
import java.io.RandomAccessFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells whether the machine has a core for each thread that wants one. One thread at a time may ask. */
final class RunQueue implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunQueue.class);

    /** Like "0.20 0.18 0.12 3/80 11206", where 3 threads run or wait to. It is the host's, also in a container. */
    private static final String SOURCE = "/proc/loadavg";

    /** The kernel visits every core to count, so an answer serves for this long. */
    private static final long FRESH_NANOS = 20_000;

    private final int cores = Runtime.getRuntime().availableProcessors();
    private final byte[] line = new byte[64];
    private @Nullable RandomAccessFile file;
    private boolean unreadable;
    private boolean fitted;
    private long readNanos = System.nanoTime() - FRESH_NANOS;

    /** The caller counts as one of the threads. Without the figure, no core counts as free. */
    boolean fitsCores() {
        long now = System.nanoTime();
        if (now - readNanos >= FRESH_NANOS && !unreadable) {
            readNanos = now;
            fitted = readFits();
        }
        return fitted;
    }

    private boolean readFits() {
        try {
            if (file == null) {
                file = new RandomAccessFile(SOURCE, "r");
            }
            file.seek(0);
            return runnableIn(line, file.read(line)) <= cores;
        } catch (IOException e) {
            unreadable = true;
            LOG.warn("a loop will not poll, since it cannot tell whether a core is free: {}", e.getMessage());
            return false;
        }
    }

    /** The number before the slash. This runs between requests, so it makes no string. */
    static int runnableIn(byte[] line, int length) {
        int number = 0;
        for (int at = 0; at < length; at++) {
            if (line[at] == '/') {
                return number;
            }
            number = line[at] >= '0' ? number * 10 + line[at] - '0' : 0;
        }
        return Integer.MAX_VALUE;
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException _) {
            // It was only read.
        }
    }
}

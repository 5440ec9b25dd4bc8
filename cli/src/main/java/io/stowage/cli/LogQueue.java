package io.stowage.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/**
 * A server's standard error. A thread of its own does the writing, so a pipe that nobody reads blocks no other thread.
 * Writes that don't fit the queue are dropped whole, and a line in their place says how many.
 */
final class LogQueue extends OutputStream {
    static final int QUEUED_BYTES_MAX = 1 << 20;
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(1);

    private final OutputStream target;
    private final LongFunction<byte[]> dropNotice;
    private final Object lock = new Object();
    /** The head stays in the queue until it is written, so an empty queue means that all is flushed. */
    private final ArrayDeque<byte[]> queue = new ArrayDeque<>();

    private int queuedBytes;
    private long dropped;
    private boolean stalled;
    private boolean exiting;

    private LogQueue(OutputStream target, LongFunction<byte[]> dropNotice) {
        this.target = target;
        this.dropNotice = dropNotice;
    }

    /** @param dropNotice makes the line that reports a number of dropped writes */
    static LogQueue start(OutputStream target, LongFunction<byte[]> dropNotice) {
        LogQueue log = new LogQueue(target, dropNotice);
        Thread.ofPlatform().name("log-writer").daemon().start(log::writeAll);
        return log;
    }

    @Override
    public void write(int oneByte) {
        write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        synchronized (lock) {
            // Dropping goes on until the queue is empty, so that one notice stands for one gap.
            if (dropped > 0 || (!queue.isEmpty() && length > QUEUED_BYTES_MAX - queuedBytes)) {
                dropped++;
            } else {
                add(Arrays.copyOfRange(bytes, offset, offset + length));
            }
            if (exiting) {
                flush();
            }
        }
    }

    private void add(byte[] line) {
        queue.add(line);
        queuedBytes += line.length;
        lock.notifyAll();
    }

    /** Lets the last lines out before a halt. It waits at most a second, and not again while the pipe stays blocked. */
    @Override
    public void flush() {
        synchronized (lock) {
            long deadline = System.nanoTime() + FLUSH_TIMEOUT.toNanos();
            try {
                while (!queue.isEmpty() && !stalled) {
                    TimeUnit.NANOSECONDS.timedWait(lock, deadline - System.nanoTime());
                    stalled |= !queue.isEmpty() && System.nanoTime() - deadline >= 0;
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * From now on each write is flushed. Other shutdown hooks may still log, and the process ends as soon as they
     * finish.
     */
    void exiting() {
        synchronized (lock) {
            exiting = true;
            flush();
        }
    }

    private void writeAll() {
        try {
            while (true) {
                byte[] line = awaitLine();
                try {
                    target.write(line);
                } catch (IOException _) {
                    // Standard error has failed, so there is nowhere to report it.
                }
                written();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private byte[] awaitLine() throws InterruptedException {
        synchronized (lock) {
            while (queue.isEmpty()) {
                lock.wait();
            }
            return queue.element();
        }
    }

    private void written() {
        synchronized (lock) {
            queuedBytes -= queue.remove().length;
            if (queue.isEmpty()) {
                stalled = false;
                if (dropped > 0) {
                    add(dropNotice.apply(dropped));
                    dropped = 0;
                }
                lock.notifyAll();
            }
        }
    }
}

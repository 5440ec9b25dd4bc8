package io.stowage.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/**
 * A server's standard error. One thread writes it, so a pipe that nobody reads stops no other. What does not fit the
 * queue is dropped, and a line in its place says how much. Each write is kept or dropped whole.
 */
final class LogQueue extends OutputStream {
    static final int QUEUED_BYTES_MAX = 1 << 20;
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(1);

    private final OutputStream target;
    private final LongFunction<byte[]> dropNotice;
    private final Object lock = new Object();
    /** Its head stays until it is written. */
    private final ArrayDeque<byte[]> queue = new ArrayDeque<>();

    private int queuedBytes;
    private long dropped;
    private boolean stalled;
    private boolean exiting;

    private LogQueue(OutputStream target, LongFunction<byte[]> dropNotice) {
        this.target = target;
        this.dropNotice = dropNotice;
    }

    /** @param dropNotice makes the line for so many dropped ones */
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

    /** For the last words before a halt. It waits a second at most, and only once for a pipe that stays blocked. */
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

    /** Shutdown hooks run in no order, and the process ends with the last. So from now on each write is flushed. */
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
                    // There is nowhere else to say so.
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

package io.stowage.bench.initiator;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Runs loads on one LUN. When the connection breaks or falls silent it logs in again and repeats what was unanswered,
 * as Linux does, so an outage shows as a pause. Not thread-safe; an interrupt ends any wait.
 */
public final class Initiator implements AutoCloseable {
    public static final int DEPTH_MAX = Session.DEPTH_MAX;

    private static final long POLL_MILLIS = 100;
    private static final int TRANSFER_BYTES_MAX = 64 << 20;
    private static final int CAPACITY_DATA_BYTES = 32;
    private static final int LIMITS_PAGE_BYTES = 64;

    private final LunUrl url;
    private final Duration stallTimeout;
    // A session id in the "random" format of RFC 7143, 11.12.5, so that two of these initiators can use one target.
    private final long isid = 0x80L << 40 | new SecureRandom().nextLong(1L << 40);
    private Session session;
    private boolean idle = true;
    private int sectorBytes = 512;
    private long capacityBytes;
    private int transferBytesMax = TRANSFER_BYTES_MAX;
    private int relogins;

    private Initiator(LunUrl url, Duration stallTimeout) throws IOException, InterruptedException {
        this.url = url;
        this.stallTimeout = stallTimeout;
        session = Session.logIn(url, isid, silenceTimeout());
    }

    /**
     * Logs in, with no retry, and reads the LUN's capacity and limits.
     *
     * @param stallTimeout how long a run may go with no request completing before it fails. If the target is silent
     *     for half as long, the connection counts as broken.
     */
    public static Initiator connect(LunUrl url, Duration stallTimeout) throws IOException, InterruptedException {
        var initiator = new Initiator(url, stallTimeout);
        try {
            initiator.readCapacityAndLimits();
            return initiator;
        } catch (IOException | InterruptedException e) {
            initiator.close();
            throw e;
        }
    }

    private void readCapacityAndLimits() throws IOException, InterruptedException {
        ByteBuffer capacity = runOne(request -> request.set(Request.Kind.READ_CAPACITY, 0, CAPACITY_DATA_BYTES));
        long lastSector = capacity.getLong(0);
        sectorBytes = capacity.getInt(8);
        if (sectorBytes < 512 || sectorBytes > 4096 || Integer.bitCount(sectorBytes) != 1) {
            throw new RefusedException("the LUN has sectors of " + sectorBytes + " bytes; 512 to 4096 are supported");
        }
        capacityBytes = (Math.clamp(lastSector, -1, Long.MAX_VALUE / sectorBytes - 1) + 1) * sectorBytes;
        session.useSectorBytes(sectorBytes);
        ByteBuffer limits = runOne(request -> request.set(Request.Kind.BLOCK_LIMITS, 0, LIMITS_PAGE_BYTES));
        long statedMax = Integer.toUnsignedLong(limits.getInt(8)) * sectorBytes;
        if (statedMax > 0) {
            transferBytesMax = (int) Math.min(statedMax, TRANSFER_BYTES_MAX);
        }
    }

    public long capacityBytes() {
        return capacityBytes;
    }

    public int sectorBytes() {
        return sectorBytes;
    }

    /** The longest read or write that the LUN takes. */
    public int transferBytesMax() {
        return transferBytesMax;
    }

    /** How often the connection has been replaced. */
    public int relogins() {
        return relogins;
    }

    public void flush() throws IOException, InterruptedException {
        runOne(Request::flush);
    }

    private ByteBuffer runOne(Consumer<Request> prepare) throws IOException, InterruptedException {
        var only = new Request(0, LIMITS_PAGE_BYTES);
        run(new Request[] {only}, new Load() {
            private boolean done;

            @Override
            public boolean next(Request request) {
                prepare.accept(request);
                return !done;
            }

            @Override
            public void completed(Request request, long nowNanos) {
                done = true;
            }
        });
        return only.data();
    }

    /**
     * Keeps {@code depth} requests of up to {@code requestBytesMax} going until the load has no more.
     *
     * @throws IOException when a request fails or the stall timeout passes; the initiator can then only be closed
     */
    public void run(Load load, int depth, int requestBytesMax) throws IOException, InterruptedException {
        if (depth < 1 || depth > DEPTH_MAX) {
            throw new IllegalArgumentException("the depth must be 1 to " + DEPTH_MAX);
        }
        var requests = new Request[depth];
        for (int slot = 0; slot < depth; slot++) {
            requests[slot] = new Request(slot, requestBytesMax);
        }
        run(requests, load);
    }

    private void run(Request[] requests, Load load) throws IOException, InterruptedException {
        if (!idle) {
            throw new IllegalStateException("an earlier run failed");
        }
        idle = false;
        var active = new boolean[requests.length]; // By slot: submitted, and not yet completed.
        long stallTimeoutNanos = stallTimeout.toNanos();
        long lastCompletion = System.nanoTime();
        long lastInput = lastCompletion;
        while (true) {
            long refillStart = System.nanoTime();
            if (!refill(requests, active, load)) {
                break;
            }
            // A load may wait for a pipe, and that is no silence of the target's.
            long refillNanos = System.nanoTime() - refillStart;
            lastCompletion += refillNanos;
            lastInput += refillNanos;
            try {
                boolean received = session.exchange(POLL_MILLIS);
                long now = System.nanoTime();
                for (Request done = session.nextCompleted(); done != null; done = session.nextCompleted()) {
                    active[done.slot()] = false;
                    lastCompletion = now;
                    load.completed(done, now);
                }
                lastInput = received ? now : lastInput;
                if (now - lastCompletion > stallTimeoutNanos || now - lastInput > stallTimeoutNanos / 2) {
                    throw new SocketTimeoutException("the target did not answer");
                }
            } catch (RefusedException e) {
                throw e;
            } catch (IOException e) {
                logInAgain(e, lastCompletion + stallTimeoutNanos);
                lastInput = System.nanoTime();
                for (Request request : requests) {
                    if (active[request.slot()]) {
                        session.submit(request);
                    }
                }
            }
        }
        idle = true;
    }

    /** Returns whether any request is active. */
    private boolean refill(Request[] requests, boolean[] active, Load load) {
        boolean any = false;
        for (Request request : requests) {
            if (!active[request.slot()] && load.next(request)) {
                if (((request.offset() | request.length()) & (sectorBytes - 1)) != 0
                        && (request.isWrite() || request.kind() == Request.Kind.READ)) {
                    throw new IllegalArgumentException(request + " does not fit sectors of " + sectorBytes + " bytes");
                }
                active[request.slot()] = true;
                session.submit(request);
            }
            any |= active[request.slot()];
        }
        return any;
    }

    private void logInAgain(IOException cause, long deadlineNanos) throws IOException, InterruptedException {
        session.close();
        IOException latest = cause;
        while (System.nanoTime() - deadlineNanos < 0) {
            Thread.sleep(POLL_MILLIS);
            try {
                session = Session.logIn(url, isid, silenceTimeout());
                session.useSectorBytes(sectorBytes);
                relogins++;
                return;
            } catch (IOException e) {
                // Retry even after a refusal: a restarting server can listen before it knows its targets.
                latest = e;
            }
        }
        throw new IOException(
                "no I/O completed for " + stallTimeout.toSeconds() + " s: " + latest.getMessage(), latest);
    }

    private Duration silenceTimeout() {
        return stallTimeout.dividedBy(2);
    }

    @Override
    public void close() {
        try (Session closing = session) {
            if (idle) {
                closing.logOut();
            }
        } catch (IOException _) {
            // Closing the socket ends the session just as well.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}

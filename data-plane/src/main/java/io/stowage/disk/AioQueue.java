package io.stowage.disk;

import static io.stowage.loop.Invariant.check;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.stowage.loop.BlockingCall;
import io.stowage.loop.NettyLoop;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Linux AIO for one file: one submission a loop turn, and completions through an eventfd on the loop's epoll. Only one
 * submission is under way at a time, so a disk that hangs holds one thread in it at most.
 */
final class AioQueue {
    private static final int DEPTH = 256;
    private static final Duration RETRY_DELAY = Duration.ofMillis(1);

    // struct iocb and struct io_event of linux/aio_abi.h, on a little-endian machine.
    private static final long IOCB_BYTES = 64;
    private static final int IOCB_DATA = 0;
    private static final int IOCB_RW_FLAGS = 12;
    private static final int IOCB_OPCODE = 16;
    private static final int IOCB_FD = 20;
    private static final int IOCB_BUFFER = 24;
    private static final int IOCB_LENGTH = 32;
    private static final int IOCB_POSITION = 40;
    private static final int IOCB_FLAGS = 56;
    private static final int IOCB_EVENT_FD = 60;
    private static final short OPCODE_READ = 0;
    private static final short OPCODE_WRITE = 1;
    private static final int FLAG_EVENT_FD = 1;
    private static final int RWF_DSYNC = 2;
    private static final long EVENT_BYTES = 32;
    private static final int EVENT_DATA = 0;
    private static final int EVENT_RESULT = 16;

    private final NettyLoop loop;
    private final Executor submitter;
    private final long context;
    private final int eventFd;
    private final IoRegistration registration;
    private final Arena arena = Arena.ofAuto();
    private final MemorySegment iocbs = arena.allocate(DEPTH * IOCB_BYTES, Long.BYTES);
    private final MemorySegment pointers = arena.allocate(JAVA_LONG, DEPTH);
    private final MemorySegment events = arena.allocate(DEPTH * EVENT_BYTES, Long.BYTES);
    private final MemorySegment zeroTime = arena.allocate(JAVA_LONG, 2);
    private final ArrayDeque<Transfer> waiting = new ArrayDeque<>();
    private final @Nullable Transfer[] inFlight = new Transfer[DEPTH];
    private final int[] freeSlots = new int[DEPTH];
    private final SubmitStalls stalls = new SubmitStalls();
    private final Submission submission = new Submission();
    private final Runnable reapTask = this::reap;
    private int freeCount;
    private boolean submitting;
    private boolean detached;

    /**
     * Runs on the loop, and fails where the kernel offers no AIO.
     *
     * @param submitter takes the submissions while they are too slow for the loop
     */
    AioQueue(NettyLoop loop, int fd, Executor submitter) throws IOException {
        this.loop = loop;
        this.submitter = submitter;
        MemorySegment created = arena.allocate(JAVA_LONG);
        int result = Libc.ioSetup(DEPTH, created.address());
        if (result < 0) {
            throw new IOException("io_setup: " + Errno.describe(-result));
        }
        context = created.get(JAVA_LONG, 0);
        eventFd = Libc.eventfd();
        if (eventFd < 0) {
            Libc.ioDestroy(context);
            throw new IOException("eventfd: " + Errno.describe(-eventFd));
        }
        for (int slot = 0; slot < DEPTH; slot++) {
            long iocb = slot * IOCB_BYTES;
            iocbs.set(JAVA_LONG, iocb + IOCB_DATA, slot);
            iocbs.set(JAVA_INT, iocb + IOCB_FD, fd);
            iocbs.set(JAVA_INT, iocb + IOCB_FLAGS, FLAG_EVENT_FD);
            iocbs.set(JAVA_INT, iocb + IOCB_EVENT_FD, eventFd);
            freeSlots[freeCount++] = slot;
        }
        registration = requireNonNull(loop.eventLoop().register(new Signal()).getNow());
        // Edge-triggered, so that the counter never has to be read.
        registration.submit(EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLET));
    }

    void add(Transfer transfer) {
        waiting.add(transfer);
        scheduleSubmit();
    }

    /** Unregisters from the loop. The returned task frees the AIO context, and blocks until the kernel is done. */
    Runnable detach() {
        detached = true;
        registration.cancel();
        return () -> {
            Libc.ioDestroy(context);
            Libc.close(eventFd);
        };
    }

    private void scheduleSubmit() {
        if (submitting || detached || waiting.isEmpty() || freeCount == 0) {
            return;
        }
        submitting = true;
        if (stalls.allowLoop()) {
            loop.callAfterTurn(submission);
        } else {
            loop.execute(this::submitOffLoop);
        }
    }

    private void submitOffLoop() {
        if (!detached) {
            submission.prepare();
            submitter.execute(() -> {
                loop.guard(submission::call);
                loop.execute(submission::finish);
            });
        }
    }

    private void fill(int index, int slot, Transfer transfer) {
        check(inFlight[slot] == null, "an AIO slot holds one request");
        inFlight[slot] = transfer;
        long iocb = slot * IOCB_BYTES;
        iocbs.set(JAVA_SHORT, iocb + IOCB_OPCODE, transfer.kind == Transfer.Kind.READ ? OPCODE_READ : OPCODE_WRITE);
        iocbs.set(JAVA_INT, iocb + IOCB_RW_FLAGS, transfer.kind == Transfer.Kind.DURABLE_WRITE ? RWF_DSYNC : 0);
        iocbs.set(JAVA_LONG, iocb + IOCB_BUFFER, transfer.address());
        iocbs.set(JAVA_LONG, iocb + IOCB_LENGTH, transfer.length());
        iocbs.set(JAVA_LONG, iocb + IOCB_POSITION, transfer.position());
        pointers.setAtIndex(JAVA_LONG, index, iocbs.address() + iocb);
    }

    private void submitNext() {
        submitting = false;
        scheduleSubmit();
    }

    private void reap() {
        if (detached) {
            return;
        }
        // No more than DEPTH are in flight, so one call takes all that have ended.
        int count = Libc.ioGetEvents(context, DEPTH, events.address(), zeroTime.address());
        if (Errno.isTransient(-count)) {
            // The eventfd does not signal these events again.
            loop.schedule(RETRY_DELAY, reapTask);
            return;
        }
        if (count < 0) {
            throw new IllegalStateException("io_getevents: " + Errno.describe(-count));
        }
        for (int i = 0; i < count; i++) {
            Transfer transfer = freeSlot((int) events.get(JAVA_LONG, i * EVENT_BYTES + EVENT_DATA));
            int errno = transfer.advance(events.get(JAVA_LONG, i * EVENT_BYTES + EVENT_RESULT));
            if (errno == 0 && transfer.length() > 0) {
                waiting.add(transfer);
            } else {
                transfer.done.done(errno);
            }
        }
        scheduleSubmit();
    }

    private Transfer freeSlot(int slot) {
        Transfer transfer = requireNonNull(inFlight[slot]);
        inFlight[slot] = null;
        freeSlots[freeCount++] = slot;
        return transfer;
    }

    /**
     * One io_submit. If it blocks, its first requests may complete meanwhile. Their slots are not filled again until it
     * returns, since the kernel may still be reading the batch.
     */
    private final class Submission implements BlockingCall {
        private int count;
        private int result;

        @Override
        public void prepare() {
            count = detached ? 0 : Math.min(freeCount, waiting.size());
            for (int i = 0; i < count; i++) {
                fill(i, freeSlots[--freeCount], waiting.remove());
            }
        }

        @Override
        public void call() {
            stalls.start();
            result = Libc.ioSubmit(context, count, pointers.address());
            stalls.end();
        }

        @Override
        public void finish() {
            if (detached) {
                return;
            }
            for (int i = count - 1; i >= Math.max(result, 0); i--) {
                waiting.addFirst(freeSlot((int) ((pointers.getAtIndex(JAVA_LONG, i) - iocbs.address()) / IOCB_BYTES)));
            }
            if (result == -Errno.EAGAIN) {
                loop.schedule(RETRY_DELAY, AioQueue.this::submitNext);
                return;
            }
            if (result < 0) {
                // io_submit fails only when it accepts nothing, so the error belongs to the first request.
                waiting.remove().done.done(-result);
            }
            submitNext();
        }
    }

    private final class Signal implements EpollIoHandle {
        private final FileDescriptor descriptor = new FileDescriptor(eventFd);

        @Override
        public FileDescriptor fd() {
            return descriptor;
        }

        @Override
        public void handle(IoRegistration registered, IoEvent event) {
            loop.guard(reapTask);
        }

        @Override
        public void close() {
            // The eventfd is closed with the disk, after the kernel's last use of it.
        }
    }
}

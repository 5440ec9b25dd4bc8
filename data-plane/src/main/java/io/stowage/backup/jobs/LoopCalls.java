package io.stowage.backup.jobs;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls into a data loop from another thread, and waits for the answers. An interrupt does not end a wait, or a write could land after
 * its job has ended. A request that hangs ends when the target closes.
 *
 * @param waiter returns once the future is done. The simulator runs its world meanwhile
 */
public record LoopCalls(Loop loop, Consumer<CompletableFuture<?>> waiter) {
    /** Enough for scattered blocks to keep a disk busy, and few enough to leave room for the application. */
    private static final int IN_FLIGHT_MAX = 16;

    /** A request about one range, whose bytes lie at that position among those of all the ranges. */
    interface RangeRequest {
        void send(ByteRange range, int position, CompletableFuture<Boolean> answer);
    }

    LoopCalls(Loop loop) {
        this(loop, _ -> {});
    }

    <T> T await(Consumer<CompletableFuture<T>> request) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("it was stopped");
        }
        CompletableFuture<T> answer = new CompletableFuture<>();
        loop.execute(() -> request.accept(answer));
        waiter.accept(answer);
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }

    /** Returns whether every answer was true. It throws only when all that was sent has been answered. */
    boolean awaitAll(List<ByteRange> ranges, RangeRequest request) throws IOException {
        return this.<Boolean>await(all -> new Batch(ranges.iterator(), request, all).sendMore());
    }

    private static final class Batch {
        private final Iterator<ByteRange> ranges;
        private final RangeRequest request;
        private final CompletableFuture<Boolean> all;
        private int position;
        private int inFlight;
        private boolean good = true;
        private @Nullable Throwable failure;

        Batch(Iterator<ByteRange> ranges, RangeRequest request, CompletableFuture<Boolean> all) {
            this.ranges = ranges;
            this.request = request;
            this.all = all;
        }

        void sendMore() {
            while (failure == null && inFlight < IN_FLIGHT_MAX && ranges.hasNext()) {
                ByteRange range = ranges.next();
                CompletableFuture<Boolean> answer = new CompletableFuture<>();
                var _ = answer.whenComplete(this::answered);
                inFlight++;
                request.send(range, position, answer);
                position += (int) range.length();
            }
            if (inFlight == 0 && failure != null) {
                all.completeExceptionally(failure);
            } else if (inFlight == 0) {
                all.complete(good);
            }
        }

        private void answered(@Nullable Boolean result, @Nullable Throwable error) {
            inFlight--;
            good &= Boolean.TRUE.equals(result);
            failure = failure == null ? error : failure;
            sendMore();
        }
    }

    static byte[] bufferFor(List<ByteRange> ranges) {
        return new byte
                [Math.toIntExact(ranges.stream().mapToLong(ByteRange::length).sum())];
    }

    /** Takes the buffer. */
    static void copy(ByteBuf data, byte[] into, int position) {
        data.readBytes(into, position, data.readableBytes()).release();
    }

    static IOException detached() {
        return new IOException("the volume's target has ended");
    }
}

package io.stowage.backup.jobs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.stowage.loop.Loop;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Calls into the data loop from other threads, and waits for the answer. */
final class LoopCalls {
    private LoopCalls() {}

    /**
     * Runs the request on the loop and waits. An interrupt does not end the wait, or a write could land after its job
     * has ended. A request that hangs ends when the target closes.
     */
    static <T> T await(Loop loop, Consumer<CompletableFuture<T>> request) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("it was stopped");
        }
        CompletableFuture<T> answer = new CompletableFuture<>();
        loop.execute(() -> request.accept(answer));
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }

    /** Takes the buffer. */
    static byte[] bytesOf(ByteBuf data) {
        try {
            return ByteBufUtil.getBytes(data);
        } finally {
            data.release();
        }
    }

    static IOException detached() {
        return new IOException("the volume's target has ended");
    }
}

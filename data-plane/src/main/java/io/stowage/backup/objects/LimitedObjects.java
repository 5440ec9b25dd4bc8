package io.stowage.backup.objects;

import com.google.common.io.ByteSource;
import com.google.common.util.concurrent.RateLimiter;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Keeps the bytes that go to and come from a store under a rate. Each object still travels at the speed of the link. */
public record LimitedObjects(ObjectStore store, Limit limit) implements ObjectStore {
    /** A rate that several jobs may share. */
    public static final class Limit {
        /** An interrupt is noticed between two steps. */
        private static final int STEP_BYTES = 32 << 10;

        private final RateLimiter rate;

        /** One object pays at a time. Otherwise all would be paid for, and sent, at the same moment. */
        private final Lock turn = new ReentrantLock(true);

        public Limit(long bytesPerSecond) {
            rate = RateLimiter.create((double) bytesPerSecond);
        }

        private void pay(long bytes) throws InterruptedIOException {
            turn.lock();
            try {
                for (long left = bytes; left > 0; left -= STEP_BYTES) {
                    if (Thread.currentThread().isInterrupted()) {
                        throw new InterruptedIOException("it was stopped");
                    }
                    rate.acquire((int) Math.min(left, STEP_BYTES));
                }
            } finally {
                turn.unlock();
            }
        }
    }

    @Override
    public void put(String key, ByteSource content) throws IOException {
        limit.pay(content.size());
        store.put(key, content);
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        return paid(store.get(key, bytesMax));
    }

    @Override
    public Optional<byte[]> getStart(String key, int bytes) throws IOException {
        return paid(store.getStart(key, bytes));
    }

    @Override
    public Optional<ByteBuffer> get(String key, byte[] workspace) throws IOException {
        Optional<ByteBuffer> content = store.get(key, workspace);
        limit.pay(content.map(ByteBuffer::remaining).orElse(0));
        return content;
    }

    private Optional<byte[]> paid(Optional<byte[]> content) throws IOException {
        limit.pay(content.map(bytes -> bytes.length).orElse(0));
        return content;
    }

    @Override
    public void delete(String key) throws IOException {
        store.delete(key);
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        store.list(prefix, visitor);
    }

    @Override
    public List<String> directories(String prefix) throws IOException {
        return store.directories(prefix);
    }

    @Override
    public String describe(String key) {
        return store.describe(key);
    }

    @Override
    public void close() {
        store.close();
    }
}

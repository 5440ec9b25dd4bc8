package io.stowage.e2e.snapshots;

import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.initiator.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.awaitility.Awaitility;

/** Writes 1, 2, 3 and so on to the first block of its LUNs in turn, each only once the last write is answered. */
final class NumberedWriter implements AutoCloseable {
    private static final int BLOCK_BYTES = 4096;

    private final List<Initiator> luns = new ArrayList<>();
    private final FutureTask<Boolean> task = new FutureTask<>(this::write);
    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong longestNanos = new AtomicLong();
    private volatile boolean stopped;

    NumberedWriter(List<String> urls) throws IOException, InterruptedException {
        for (String url : urls) {
            luns.add(connect(url));
        }
        Thread.ofPlatform().daemon().start(task);
    }

    private static Initiator connect(String url) throws IOException, InterruptedException {
        return Initiator.connect(LunUrl.parse(url, Map.of()), Duration.ofMinutes(3));
    }

    private boolean write() throws IOException, InterruptedException {
        while (!stopped) {
            long number = answered.get() + 1;
            long startNanos = System.nanoTime();
            runOne(luns.get((int) (number % luns.size())), request -> {
                request.write(0, BLOCK_BYTES, false);
                request.data().putLong(0, number);
            });
            longestNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
            answered.set(number);
        }
        return true;
    }

    static long lastWriteOn(String url) throws IOException, InterruptedException {
        try (Initiator lun = connect(url)) {
            return runOne(lun, request -> request.read(0, BLOCK_BYTES));
        }
    }

    /** Returns the number at the start of the request's data. */
    private static long runOne(Initiator lun, Consumer<Request> prepare) throws IOException, InterruptedException {
        List<Long> found = new ArrayList<>();
        lun.run(
                new Load() {
                    @Override
                    public boolean next(Request request) {
                        if (found.isEmpty()) {
                            prepare.accept(request);
                        }
                        return found.isEmpty();
                    }

                    @Override
                    public void completed(Request request, long nowNanos) {
                        found.add(request.data().getLong(0));
                    }
                },
                1,
                BLOCK_BYTES);
        return found.getFirst();
    }

    /** Waits until each LUN has answered another write, and returns the last number. */
    long awaitWrites() {
        long goal = answered.get() + luns.size();
        Awaitility.await().atMost(Duration.ofMinutes(3)).until(() -> answered.get() > goal || task.isDone());
        return answered.get();
    }

    /** The longest that a write has taken since the last call. */
    Duration takeLongestWait() {
        return Duration.ofNanos(longestNanos.getAndSet(0));
    }

    /** Throws if a write has failed. */
    @Override
    public void close() throws ExecutionException, InterruptedException {
        stopped = true;
        try {
            task.get();
        } finally {
            luns.forEach(Initiator::close);
        }
    }
}

package io.stowage.loop;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The threads that do the loops' slow work, such as digests and TLS handshakes. They end when they are idle. */
public final class Workers {
    private static final int IDLE_SECONDS = 30;

    /** Each caller bounds what it queues. */
    public static final Executor SHARED =
            threads("worker-", Math.clamp(Runtime.getRuntime().availableProcessors(), 2, 8));

    private Workers() {}

    public static ExecutorService threads(String name, int count) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                count,
                count,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().name(name, 0).daemon().factory());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}

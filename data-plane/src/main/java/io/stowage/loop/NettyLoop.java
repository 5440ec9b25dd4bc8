package io.stowage.loop;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A loop on epoll, which sockets and disk completions share. Its thread starts with its first task. */
public final class NettyLoop implements Loop, AutoCloseable {
    private final LoopLoad load = new LoopLoad(System.nanoTime());
    private final MultiThreadIoEventLoopGroup group;
    private final WatchedEventLoop eventLoop;
    private final Consumer<Throwable> onBug;

    /** A loop that never polls. */
    public NettyLoop(Consumer<Throwable> onBug) {
        this("loop", Polling.NEVER, onBug);
    }

    /** @param onBug gets what a task throws. Netty would log it and go on with a half-changed engine. */
    public NettyLoop(String name, Polling polling, Consumer<Throwable> onBug) {
        this.onBug = onBug;
        ThreadFactory named = task -> new FastThreadLocalThread(task, name);
        group = new MultiThreadIoEventLoopGroup(1, named, EpollIoHandler.newFactory()) {
            @Override
            protected IoEventLoop newChild(Executor threads, IoHandlerFactory handlers, Object... unused) {
                return new WatchedEventLoop(this, threads, handlers, NettyLoop.this::guard, polling, load);
            }
        };
        eventLoop = (WatchedEventLoop) group.next();
    }

    public LoopLoad load() {
        return load;
    }

    public IoEventLoop eventLoop() {
        return eventLoop;
    }

    /** Runs engine code now. For handlers that the event loop calls directly. */
    public void guard(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            onBug.accept(e);
        }
    }

    /** Call it on the loop. If the call blocks, the loop goes on in another thread. */
    public void callAfterTurn(BlockingCall call) {
        eventLoop.callAfterTurn(call);
    }

    /** For a bug that a handler has caught itself. */
    public void fail(Throwable bug) {
        onBug.accept(bug);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void execute(Runnable task) {
        try {
            eventLoop.execute(() -> guard(task));
        } catch (RejectedExecutionException _) {
            // The loop has closed. Loops close one by one, and the others may still answer it.
        }
    }

    @Override
    public <T> void offload(Supplier<T> work, Consumer<T> then) {
        Workers.SHARED.execute(() -> guard(() -> {
            T result = work.get();
            execute(() -> then.accept(result));
        }));
    }

    @Override
    public Timer schedule(Duration delay, Runnable task) {
        Future<?> future = eventLoop.schedule(() -> guard(task), delay.toNanos(), TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void close() {
        closeAll(List.of(this));
    }

    /** Closes them side by side. */
    public static void closeAll(List<NettyLoop> loops) {
        loops.stream()
                .map(loop -> loop.group.shutdownGracefully(0, 2, TimeUnit.SECONDS))
                .toList()
                .forEach(closing -> closing.awaitUninterruptibly());
    }
}

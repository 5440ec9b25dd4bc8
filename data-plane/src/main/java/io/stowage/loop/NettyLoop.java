package io.stowage.loop;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The data loop on epoll, which sockets and disk completions share. */
public final class NettyLoop implements Loop, AutoCloseable {
    private final MultiThreadIoEventLoopGroup group =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("data-loop"), EpollIoHandler.newFactory()) {
                @Override
                protected IoEventLoop newChild(Executor threads, IoHandlerFactory handlers, Object... unused) {
                    return new WatchedEventLoop(this, threads, handlers, NettyLoop.this::guard);
                }
            };
    private final WatchedEventLoop eventLoop = (WatchedEventLoop) group.next();
    private final Consumer<Throwable> onBug;

    /** @param onBug gets what a task throws. Netty would log it and go on with a half-changed engine. */
    public NettyLoop(Consumer<Throwable> onBug) {
        this.onBug = onBug;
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
        eventLoop.execute(() -> guard(task));
    }

    @Override
    public Timer schedule(Duration delay, Runnable task) {
        Future<?> future = eventLoop.schedule(() -> guard(task), delay.toNanos(), TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

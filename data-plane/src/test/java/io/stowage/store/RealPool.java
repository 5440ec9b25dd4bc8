package io.stowage.store;

import io.stowage.disk.BlockDevices;
import io.stowage.loop.NettyLoop;
import io.stowage.store.open.LinuxPoolOpener;
import io.stowage.store.tree.CacheMemory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Blocking calls to pools on real files. The only devices that it can find are those made up under its folder. */
final class RealPool implements AutoCloseable {
    private final CompletableFuture<Throwable> bug = new CompletableFuture<>();
    final NettyLoop loop = new NettyLoop(bug::complete);
    private final LinuxPoolOpener opener;

    RealPool(Path folder, PoolSettings settings) {
        this(folder, settings, new CacheMemory(CacheMemory.DEFAULT_BYTES));
    }

    RealPool(Path folder, PoolSettings settings, CacheMemory memory) {
        BlockDevices devices = new BlockDevices(folder.resolve("sys"), folder.resolve("dev"), folder.resolve("udev"));
        opener = new LinuxPoolOpener(loop, folder.resolve("scratch"), folder, devices, settings, memory);
    }

    /** Another process with this one's classes. */
    static ProcessBuilder java(Class<?> main, String option, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:+UseSerialGC",
                option,
                "-cp",
                System.getProperty("java.class.path"),
                main.getName());
        builder.command().addAll(List.of(arguments));
        return builder;
    }

    /** Starts a call on the loop, and waits for what it passes on. */
    <T> T await(Consumer<Consumer<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.execute(() -> call.accept(result::complete));
        CompletableFuture.anyOf(result, bug).orTimeout(2, TimeUnit.MINUTES).join();
        if (bug.isDone()) {
            throw new AssertionError(bug.join());
        }
        return result.join();
    }

    void succeed(Consumer<StoredReplica.Done> call) {
        StoreStatus status = await(result -> call.accept(result::accept));
        ReplicaModel.require(status == StoreStatus.OK, "A call ended " + status);
    }

    /** The pool, or the refusal. */
    Object tryOpen(PoolOpener.Request request) {
        return await(result -> opener.open(request, result::accept, result::accept));
    }

    Pool open(Path path, long sizeBytes) {
        Object result = tryOpen(new PoolOpener.Request(path.toString(), sizeBytes, null, false));
        ReplicaModel.require(result instanceof Pool, result.toString());
        return (Pool) result;
    }

    void close(Pool pool) {
        await(result -> pool.close(() -> result.accept(true)));
    }

    @Override
    public void close() {
        opener.close();
        loop.close();
    }
}

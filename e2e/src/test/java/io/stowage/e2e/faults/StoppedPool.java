package io.stowage.e2e.faults;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.stowage.crds.ReplicaStatus;
import io.stowage.e2e.fixture.Ledger;
import io.stowage.loop.NettyLoop;
import io.stowage.store.BlockState;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.StoredReplica;
import io.stowage.store.open.LinuxPoolOpener;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A stopped node's pool, opened in this JVM: no target is there to hide a replica's fault behind another copy. */
final class StoppedPool implements AutoCloseable {
    private static final int BLOCKS_PER_READ = 256;

    private final CompletableFuture<Void> bug = new CompletableFuture<>();
    private final NettyLoop loop = new NettyLoop(bug::completeExceptionally);
    private final Pool pool;

    StoppedPool(Path file) {
        LinuxPoolOpener opener = new LinuxPoolOpener(loop, file.resolveSibling("reader-scratch"));
        pool = onLoop(result -> opener.open(
                new PoolOpener.Request(file.toString(), 0, null, false),
                result::complete,
                refusal -> result.completeExceptionally(new AssertionError(refusal))));
    }

    void check(ReplicaStatus replica, CheckedVolume volume) {
        Ledger ledger = volume.lunload.ledger();
        String title = "the replica of " + volume.name + " on " + replica.node();
        for (int first = 0; first < ledger.blocks(); first += BLOCKS_PER_READ) {
            int count = Math.min(BLOCKS_PER_READ, ledger.blocks() - first);
            ByteBuffer data = read(UUID.fromString(replica.id()), first, count, title);
            for (int i = 0; i < count; i++) {
                if (!data.slice(i * Ledger.BLOCK_BYTES, Ledger.BLOCK_BYTES).equals(ledger.content(first + i))) {
                    throw new AssertionError(title + " holds wrong data in block " + (first + i));
                }
            }
        }
    }

    private ByteBuffer read(UUID replicaId, int firstBlock, int blocks, String title) {
        return onLoop(result -> {
            StoredReplica replica = Objects.requireNonNull(pool.replica(replicaId), title);
            // After a power cut a sum may be stale until the volume next opens, which a plain read would refuse.
            replica.inspect(
                    (long) firstBlock * Ledger.BLOCK_BYTES, blocks * Ledger.BLOCK_BYTES, (status, data, states) -> {
                        if (data == null || states.contains(BlockState.BAD)) {
                            result.completeExceptionally(
                                    new AssertionError(title + " cannot be read from block " + firstBlock));
                        } else {
                            result.complete(take(data));
                        }
                    });
        });
    }

    private static ByteBuffer take(ByteBuf data) {
        byte[] bytes = ByteBufUtil.getBytes(data);
        data.release();
        return ByteBuffer.wrap(bytes);
    }

    private <T> T onLoop(Consumer<CompletableFuture<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.execute(() -> call.accept(result));
        CompletableFuture.anyOf(result, bug).orTimeout(2, TimeUnit.MINUTES).join();
        return result.join();
    }

    @Override
    public void close() {
        try (loop) {
            this.<Boolean>onLoop(result -> pool.close(() -> result.complete(true)));
        }
    }
}

package io.stowage.store.check;

import io.stowage.disk.Disk;
import io.stowage.disk.DiskEngine;
import io.stowage.disk.DiskFile;
import io.stowage.disk.LinuxDisk;
import io.stowage.disk.MappedScratchSpace;
import io.stowage.loop.NettyLoop;
import io.stowage.store.open.LeftScratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks the pool in a file or on a device of this machine, and blocks until that is done. */
public final class FileCheck {
    private FileCheck() {}

    /**
     * No agent can open the pool meanwhile. An exception's message is a sentence that says why there is no result.
     *
     * @param scratchDir where its agent kept the scratch, or null to take a killed pool as cut off from power
     */
    public static CheckReport run(Path path, boolean data, @Nullable Path scratchDir) throws IOException {
        LeftScratch.Source scratch = poolId -> scratchDir == null ? LeftScratch.NONE : read(scratchDir, poolId);
        PoolCheck.Options options =
                new PoolCheck.Options(data, Runtime.getRuntime().maxMemory() / 3, scratch);
        DiskEngine engine = DiskEngine.configured();
        DiskFile file = DiskFile.claimToRead(path);
        CompletableFuture<CheckReport> result = new CompletableFuture<>();
        Consumer<String> refused = sentence -> result.completeExceptionally(new IOException(sentence));
        try (NettyLoop loop = new NettyLoop(result::completeExceptionally)) {
            loop.execute(() -> {
                Disk disk = new LinuxDisk(loop, file, engine);
                new PoolCheck(path.toString(), disk, loop, options, result::complete, refused).start();
            });
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException refusal) {
                throw refusal;
            }
            throw e;
        }
    }

    private static LeftScratch read(Path scratchDir, UUID poolId) throws IOException {
        MappedScratchSpace space = new MappedScratchSpace(scratchDir);
        return new LeftScratch(space.bootId(), space.mapToRead(poolId));
    }
}

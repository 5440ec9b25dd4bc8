package io.stowage.backup.jobs;

import io.netty.buffer.ByteBufAllocator;
import io.stowage.backup.VolumeContent;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.loop.Loop;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A volume, written through its target. */
record TargetVolume(Loop loop, BlockDevice device) implements VolumeContent {
    private record Run(boolean mapped, long length) {}

    @Override
    public long sizeBytes() throws IOException {
        return LoopCalls.<Long>await(loop, answer -> answer.complete(device.sizeBytes()));
    }

    @Override
    public Optional<byte[]> read(long offset, int length) throws IOException {
        return LoopCalls.await(
                loop,
                answer -> device.read(offset, length, (outcome, data) -> {
                    if (outcome == Outcome.DETACHED) {
                        answer.completeExceptionally(LoopCalls.detached());
                    } else {
                        answer.complete(Optional.ofNullable(data).map(LoopCalls::bytesOf));
                    }
                }));
    }

    @Override
    public void write(long offset, byte[] content) throws IOException {
        change(done -> device.write(
                offset, ByteBufAllocator.DEFAULT.directBuffer(content.length).writeBytes(content), false, done));
    }

    /** Unmaps only the runs that are mapped, since each change makes the replicas write a dirty mark. */
    @Override
    public void clear(long offset, long length) throws IOException {
        long end = offset + length;
        for (long at = offset; at < end; ) {
            long start = at;
            Run run = LoopCalls.await(
                    loop,
                    answer -> device.mapping(
                            start, (outcome, mapped, bytes) -> complete(answer, outcome, new Run(mapped, bytes))));
            long step = Math.min(
                    end - start, run.mapped() ? Math.min(run.length(), BlockDevice.UNMAP_BYTES_MAX) : run.length());
            if (run.mapped()) {
                change(done -> device.unmap(start, (int) step, done));
            }
            at += step;
        }
    }

    @Override
    public void flush() throws IOException {
        change(device::flush);
    }

    private void change(Consumer<BlockDevice.Done> request) throws IOException {
        LoopCalls.<Boolean>await(loop, answer -> request.accept(outcome -> complete(answer, outcome, true)));
    }

    private static <T> void complete(CompletableFuture<T> answer, Outcome outcome, T value) {
        switch (outcome) {
            case OK -> answer.complete(value);
            case UNREADABLE -> answer.completeExceptionally(new IOException("no replica has a good copy of a block"));
            case DETACHED -> answer.completeExceptionally(LoopCalls.detached());
        }
    }
}

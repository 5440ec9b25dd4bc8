package io.stowage.backup.jobs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.stowage.backup.VolumeContent;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A volume, written through its target. */
record TargetVolume(LoopCalls calls, BlockDevice device) implements VolumeContent {
    private record Run(boolean mapped, long length) {}

    @Override
    public long sizeBytes() throws IOException {
        return calls.<Long>await(answer -> answer.complete(device.sizeBytes()));
    }

    @Override
    public Optional<byte[]> read(List<ByteRange> ranges) throws IOException {
        byte[] content = LoopCalls.bufferFor(ranges);
        boolean readable = calls.awaitAll(
                ranges,
                (range, position, answer) -> device.read(range.start(), (int) range.length(), (outcome, data) -> {
                    if (data != null) {
                        LoopCalls.copy(data, content, position);
                    }
                    if (outcome == Outcome.DETACHED) {
                        answer.completeExceptionally(LoopCalls.detached());
                    } else {
                        answer.complete(data != null);
                    }
                }));
        return readable ? Optional.of(content) : Optional.empty();
    }

    @Override
    public void write(List<ByteRange> ranges, byte[] content) throws IOException {
        calls.awaitAll(ranges, (range, position, answer) -> {
            int length = (int) range.length();
            ByteBuf data = ByteBufAllocator.DEFAULT.directBuffer(length).writeBytes(content, position, length);
            device.write(range.start(), data, false, outcome -> complete(answer, outcome, true));
        });
    }

    /** Unmaps only the runs that are mapped, since each change makes the replicas write a dirty mark. */
    @Override
    public void clear(List<ByteRange> ranges) throws IOException {
        long at = 0;
        for (ByteRange range : ranges) {
            // An unmapped run may reach over many of the ranges.
            for (at = Math.max(at, range.start()); at < range.end(); ) {
                long start = at;
                Run run = calls.await(answer -> device.mapping(
                        start, (outcome, mapped, bytes) -> complete(answer, outcome, new Run(mapped, bytes))));
                long step = run.mapped()
                        ? Math.min(range.end() - start, Math.min(run.length(), BlockDevice.UNMAP_BYTES_MAX))
                        : run.length();
                if (run.mapped()) {
                    change(done -> device.unmap(start, (int) step, done));
                }
                at += step;
            }
        }
    }

    @Override
    public void flush() throws IOException {
        change(device::flush);
    }

    private void change(Consumer<BlockDevice.Done> request) throws IOException {
        calls.<Boolean>await(answer -> request.accept(outcome -> complete(answer, outcome, true)));
    }

    private static <T> void complete(CompletableFuture<T> answer, Outcome outcome, T value) {
        switch (outcome) {
            case OK -> answer.complete(value);
            case UNREADABLE -> answer.completeExceptionally(new IOException("no replica has a good copy of a block"));
            case DETACHED -> answer.completeExceptionally(LoopCalls.detached());
        }
    }
}

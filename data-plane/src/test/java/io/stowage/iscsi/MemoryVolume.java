package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/** A volume in memory that can pause. Requests take effect in call order. Reads beyond its bytes wrap around. */
final class MemoryVolume implements BlockDevice {
    final byte[] bytes = new byte[4 << 20];
    final List<String> calls = new ArrayList<>();
    long sizeBytes = bytes.length;
    Outcome outcome = Outcome.OK;
    final NavigableSet<Long> badBlockOffsets = new TreeSet<>();

    private final Loop loop;
    private final List<Runnable> held = new ArrayList<>();
    private boolean paused;

    MemoryVolume(Loop loop) {
        this.loop = loop;
    }

    void pause() {
        paused = true;
    }

    void resume() {
        paused = false;
        held.forEach(loop::execute);
        held.clear();
    }

    private void later(String call, Runnable work) {
        calls.add(call);
        if (paused) {
            held.add(work);
        } else {
            loop.execute(work);
        }
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        later("read", () -> {
            Long bad = badBlockOffsets.ceiling(offset - offset % BLOCK_BYTES);
            if (bad != null && bad < offset + length) {
                done.unreadable(bad);
            } else if (outcome == Outcome.OK) {
                done.done(outcome, Unpooled.copiedBuffer(bytes, (int) (offset % bytes.length), length));
            } else {
                done.done(outcome, null);
            }
        });
    }

    @Override
    public void write(long offset, ByteBuf data, boolean durable, Done done) {
        later(durable ? "durable write" : "write", () -> {
            data.readBytes(bytes, (int) offset, data.readableBytes()).release();
            done.done(outcome);
        });
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        later("unmap " + offset + "+" + length, () -> {
            Arrays.fill(bytes, (int) offset, (int) offset + length, (byte) 0);
            done.done(outcome);
        });
    }

    @Override
    public void flush(Done done) {
        later("flush", () -> done.done(outcome));
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        later("mapping", () -> done.done(outcome, true, sizeBytes - offset));
    }
}

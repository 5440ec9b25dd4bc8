package io.stowage.csi.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Each read and each write is a step, and one of them can fail. */
class FakeMedium implements Medium {
    static final long SIZE_BYTES = 1L << 30;
    static final long DATA_OFFSET = 1 << 20;

    final Map<Long, byte[]> blocks = new HashMap<>();
    int steps;
    int failingStep;
    int mkfsRuns;

    static byte[] block(String text) {
        return ByteBuffer.allocate(Medium.BLOCK_BYTES)
                .put(text.getBytes(StandardCharsets.US_ASCII))
                .array();
    }

    final void step() {
        if (++steps == failingStep) {
            throw Refusal.unavailable("I/O error");
        }
    }

    @Override
    public long sizeBytes() {
        return SIZE_BYTES;
    }

    @Override
    public byte[] read(long offset) {
        step();
        return blocks.getOrDefault(offset, block(""));
    }

    @Override
    public void write(long offset, byte[] block) {
        step();
        blocks.put(offset, block);
    }

    @Override
    public boolean unwritten(long fromOffset, long exceptOffset) {
        step();
        return blocks.keySet().stream().allMatch(offset -> offset < fromOffset || offset == exceptOffset);
    }

    @Override
    public void makeFilesystem(FsType type, boolean zeroed) {
        mkfsRuns++;
        assertThat(zeroed && !Medium.isZeros(read(DATA_OFFSET)))
                .as("mkfs is told of zeros where there are none")
                .isFalse();
        write(DATA_OFFSET, block("inodes"));
        if (type == FsType.XFS) {
            write(0, ByteBuffer.wrap(block("XFSB")).put(126, (byte) 1).array());
            write(0, block("XFSB"));
        } else {
            // mke2fs first wipes where a superblock would be, and keeps the rest of that block.
            write(0, ByteBuffer.wrap(read(0).clone()).put(1024, new byte[1024]).array());
            write(0, ByteBuffer.wrap(block("")).putShort(1080, (short) 0x53EF).array());
        }
    }

    @Override
    public String signature() {
        return "";
    }
}

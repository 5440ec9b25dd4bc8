package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Ledger;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** Damages a pool behind its agent's back, knowing only what docs/internals/pool-format.md says. */
public record PoolFile(Path path) {
    private static final int BLOCK = Ledger.BLOCK_BYTES;
    private static final int END_BYTES = 128 << 10;
    private static final int EXTENT_BLOCKS_OFFSET = 36;
    private static final int LOG_FRAMES_OFFSET = 44;
    private static final int EXTENT_COUNT_OFFSET = 48;
    private static final int CHUNK_BYTES = 1 << 20;

    /** Flips a bit in each of these blocks of a volume, which it finds by their content. */
    public void rot(Ledger ledger, int... blocks) throws IOException {
        Set<ByteBuffer> wanted = Arrays.stream(blocks).mapToObj(ledger::content).collect(Collectors.toSet());
        Set<Long> starts =
                wanted.stream().map(content -> content.slice().getLong(0)).collect(Collectors.toSet());
        Set<ByteBuffer> missing = new HashSet<>(wanted);
        try (FileChannel file = open()) {
            ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
            for (long position = 0; file.read(chunk.clear(), position) == CHUNK_BYTES; position += CHUNK_BYTES) {
                for (int at = 0; at < CHUNK_BYTES; at += BLOCK) {
                    ByteBuffer block = chunk.slice(at, BLOCK);
                    if (starts.contains(block.getLong(0)) && wanted.contains(block)) {
                        missing.remove(block);
                        file.write(block.put(BLOCK / 2, (byte) (block.get(BLOCK / 2) ^ 1)), position + at);
                    }
                }
            }
            file.force(true);
        }
        assertThat(missing).as("blocks that are not in %s", path).isEmpty();
    }

    /** Overwrites the superblock, both logs and the table of sums at one end of the pool: copy 0 or copy 1. */
    void shredMetadata(int copy) throws IOException {
        try (FileChannel file = open()) {
            ByteBuffer superblock = ByteBuffer.allocate(BLOCK);
            file.read(superblock, 0);
            int extentBlocks = superblock.getInt(EXTENT_BLOCKS_OFFSET);
            long extents = superblock.getInt(EXTENT_COUNT_OFFSET);
            long headBytes = END_BYTES + 2L * superblock.getInt(LOG_FRAMES_OFFSET) * BLOCK + extents * BLOCK;
            assertThat(extentBlocks * BLOCK).as("the size of an extent").isEqualTo(CHUNK_BYTES);
            long dataEnd = (Math.ceilDiv(headBytes, CHUNK_BYTES) + extents) * CHUNK_BYTES;
            byte[] noise = new byte[Math.toIntExact(copy == 0 ? headBytes : file.size() - dataEnd)];
            new Random(copy).nextBytes(noise);
            file.write(ByteBuffer.wrap(noise), copy == 0 ? 0 : dataEnd);
            file.force(true);
        }
    }

    private FileChannel open() throws IOException {
        return FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }
}

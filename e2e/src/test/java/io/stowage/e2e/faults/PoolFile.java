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
    private static final int POOL_STAMP_OFFSET = 20;
    private static final int JOURNAL_FRAMES_OFFSET = 52;
    private static final int JOURNAL_OFFSET = 56;
    private static final int KEY_OFFSET = 8;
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

    /** Overwrites copy 0 or copy 1 of the superblock, the journal, the checkpoint and every node. */
    void shredMetadata(int copy) throws IOException {
        Random random = new Random(copy);
        try (FileChannel file = open()) {
            ByteBuffer superblock = ByteBuffer.allocate(BLOCK);
            file.read(superblock, 0);
            long poolStamp = superblock.getLong(POOL_STAMP_OFFSET);
            long headEnd = (superblock.getLong(JOURNAL_OFFSET) + superblock.getInt(JOURNAL_FRAMES_OFFSET)) * BLOCK;
            long tailStart = superblock.getLong(JOURNAL_OFFSET + Long.BYTES) * BLOCK;
            ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
            byte[] noise = new byte[BLOCK];
            for (long start = 0; file.read(chunk.clear(), start) > 0; start += CHUNK_BYTES) {
                for (int at = 0; at + BLOCK <= chunk.position(); at += BLOCK) {
                    long position = start + at;
                    boolean atAnEnd = position < headEnd || position >= tailStart;
                    boolean first = atAnEnd ? position < headEnd : chunk.getLong(at + KEY_OFFSET) * BLOCK == position;
                    if ((atAnEnd || chunk.getLong(at) == poolStamp) && first == (copy == 0)) {
                        random.nextBytes(noise);
                        file.write(ByteBuffer.wrap(noise), position);
                    }
                }
            }
            file.force(true);
        }
    }

    private FileChannel open() throws IOException {
        return FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }
}

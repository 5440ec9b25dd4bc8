package io.stowage.e2e.snapshots;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Samples a running lunload's ledger, to learn when each version of each block could have been on the volume. An image
 * is of one instant only if some sample lies within the lives of all its blocks.
 */
public final class LedgerHistory implements AutoCloseable {
    private static final int BLOCK_BYTES = 4096;
    private static final Duration PERIOD = Duration.ofMillis(2);

    /** A version was sent after the first sample began, and was replaced before the last one ended. */
    private static final class Life {
        final int first;
        int last = Integer.MAX_VALUE;

        Life(int first) {
            this.first = first;
        }
    }

    /** Each entry has the acknowledged version in its low half, and one that is in flight in its high half. */
    private final LongBuffer ledger;

    private final long[] seen;
    private final Map<Long, Life> lives = new HashMap<>();
    private final Thread sampler;
    private volatile int samples;
    private volatile boolean closed;

    public LedgerHistory(Path ledgerFile) throws IOException {
        try (FileChannel channel = FileChannel.open(ledgerFile)) {
            ledger = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size())
                    .order(ByteOrder.nativeOrder())
                    .asLongBuffer();
        }
        seen = new long[ledger.capacity()];
        for (int block = 0; block < seen.length; block++) {
            lives.put(key(block, 0), new Life(0));
        }
        sample(0);
        sampler = Thread.ofPlatform().daemon().start(() -> {
            for (int next = 1; !closed; next++) {
                sample(next);
                samples = next;
                LockSupport.parkNanos(PERIOD.toNanos());
            }
        });
    }

    /** The last sample that has ended. */
    public int now() {
        return samples;
    }

    private void sample(int number) {
        for (int block = 0; block < seen.length; block++) {
            long entry = ledger.get(block);
            if (entry != seen[block]) {
                lives.putIfAbsent(key(block, (int) entry), new Life(number - 1));
                lives.putIfAbsent(key(block, (int) (entry >>> Integer.SIZE)), new Life(number - 1));
                if ((int) entry != (int) seen[block]) {
                    lives.get(key(block, (int) seen[block])).last = number;
                }
                seen[block] = entry;
            }
        }
    }

    private static long key(int block, int version) {
        return ((long) block << Integer.SIZE) | Integer.toUnsignedLong(version);
    }

    /** Fails unless the image is the volume at one instant between two values of {@link #now}. Call it once closed. */
    public void assertInstant(Path image, int from, int to) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(image)).order(ByteOrder.nativeOrder());
        int earliest = from;
        int latest = to + 2;
        int unsampled = 0;
        for (int block = 0; block < seen.length; block++) {
            ByteBuffer found = bytes.slice(block * BLOCK_BYTES, BLOCK_BYTES);
            int version = (int) bytes.getLong(block * BLOCK_BYTES + Long.BYTES);
            assertThat(found.mismatch(stamp(block, version)))
                    .as("the first wrong byte of block %d", block)
                    .isEqualTo(-1);
            Life life = lives.get(key(block, version));
            if (life == null) {
                unsampled++;
                continue;
            }
            earliest = Math.max(earliest, life.first);
            latest = Math.min(latest, life.last);
            assertThat(earliest)
                    .as("an instant that explains the blocks up to %d", block)
                    .isLessThanOrEqualTo(latest);
        }
        assertThat(unsampled).as("blocks whose version no sample saw").isLessThan(seen.length / 4);
    }

    /** What lunload writes. Its generator, SplitMix64, is that of {@link SplittableRandom}. */
    static ByteBuffer stamp(int block, int version) {
        ByteBuffer bytes = ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.nativeOrder());
        if (version != 0) {
            SplittableRandom words = new SplittableRandom(key(block, version));
            bytes.putLong(block).putLong(Integer.toUnsignedLong(version));
            while (bytes.hasRemaining()) {
                bytes.putLong(words.nextLong());
            }
        }
        return bytes.clear();
    }

    @Override
    public void close() {
        closed = true;
        try {
            sampler.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

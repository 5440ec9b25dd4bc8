package io.stowage.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.roaringbitmap.RoaringBitmap;

/** The snapshots of a small volume, an hour apart, cut so finely that it has several pages. */
final class History {
    static final Series SERIES = new Series("data", "0b6f3c1e-5d0a-4c57-9b1e-3f2a8c7d6e54", "hourly");
    static final int BLOCK = Layout.BLOCK_BYTES;
    static final int CHUNK = 2 * BLOCK;
    private static final int PAGE_CHUNKS = 4;
    private static final Instant START = Instant.parse("2026-12-01T00:00:00Z");

    final List<byte[]> snapshots = new ArrayList<>();
    final Set<Integer> deleted = new HashSet<>();

    /** Each snapshot follows from the last by writes, trims, a return to older content, or growth. */
    static History random(long seed, int count) {
        Random random = new Random(seed);
        History history = new History();
        byte[] content = noise(random, 21 * BLOCK);
        for (int i = 0; i < count; i++) {
            history.snapshots.add(content);
            content = Arrays.copyOf(content, content.length + (random.nextInt(3) == 0 ? random.nextInt(9) * BLOCK : 0));
            for (int change = 0; change < 3; change++) {
                int from = random.nextInt(content.length / BLOCK) * BLOCK;
                int length = Math.min(content.length - from, (1 + random.nextInt(10)) * BLOCK);
                byte[] source = switch (random.nextInt(4)) {
                    case 0 -> new byte[content.length];
                    case 1 -> Arrays.copyOf(history.snapshots.get(Math.max(0, i - 1)), content.length);
                    default -> noise(random, content.length);
                };
                System.arraycopy(source, from, content, from, length);
            }
        }
        return history;
    }

    static byte[] noise(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static BackupName name(int snapshot) {
        return BackupName.of(SERIES, START.plus(Duration.ofHours(snapshot)));
    }

    CopyProgress backUp(ObjectStore store, int snapshot) throws IOException {
        return backUp(
                store,
                snapshot,
                name(snapshot),
                Manifest.Moment.dated(name(snapshot).takenAt()));
    }

    CopyProgress backUp(ObjectStore store, int snapshot, BackupName name, Manifest.Moment moment) throws IOException {
        CopyProgress progress = new CopyProgress();
        Layout layout = new Layout(snapshots.get(snapshot).length, CHUNK, PAGE_CHUNKS);
        new BackupWriter(new Repository(store), name, layout, new Content(snapshots.get(snapshot)), progress)
                .write(String.valueOf(snapshot), moment, "shop/orders");
        return progress;
    }

    static void keep(ObjectStore store, int count) throws IOException {
        new Pruner(new Repository(store), SERIES).prune(new Pruner.Retention(count, Duration.ZERO));
    }

    static CopyProgress restore(ObjectStore store, int snapshot, VolumeContent volume, Optional<BackupName> base)
            throws IOException {
        Repository repository = new Repository(store);
        CopyProgress progress = new CopyProgress();
        new BackupReader(repository, repository.manifest(name(snapshot)), progress).restore(volume, base);
        return progress;
    }

    /** Restores each listed backup over junk, checks its bytes, and returns the numbers of their snapshots. */
    List<Integer> checkAll(ObjectStore store) throws IOException {
        List<Integer> found = new ArrayList<>();
        for (BackupName name : new Repository(store).list("")) {
            int snapshot = (int) Duration.between(START, name.takenAt()).toHours();
            byte[] expected = Arrays.copyOf(snapshots.get(snapshot), snapshots.get(snapshot).length + BLOCK);
            byte[] junk = new byte[expected.length];
            Arrays.fill(junk, (byte) 7);
            MemoryContent volume = new MemoryContent(junk);
            restore(store, snapshot, volume, Optional.empty());
            assertThat(Arrays.mismatch(volume.flushed, expected))
                    .as("first wrong byte of %s", name)
                    .isEqualTo(-1);
            found.add(snapshot);
        }
        return found;
    }

    static Set<String> neededKeys(ObjectStore store) throws IOException {
        Repository repository = new Repository(store);
        Set<String> keys = new TreeSet<>();
        for (BackupName name : repository.list("")) {
            keys.add(name.key());
            Manifest manifest = repository.manifest(name);
            for (int page : manifest.pages.keySet()) {
                keys.add(SERIES.indexKey(page, manifest.pages.get(page)));
                repository.index(manifest, page).values().forEach(chunk -> keys.add(SERIES.chunkKey(page, chunk)));
            }
        }
        return keys;
    }

    private final class Content implements SnapshotContent {
        private final byte[] bytes;

        Content(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        public int granuleBytes() {
            return BLOCK;
        }

        @Override
        public byte[] read(long offset, int length) {
            return Arrays.copyOfRange(bytes, (int) offset, (int) offset + length);
        }

        @Override
        public RoaringBitmap allocated() {
            return differences(new byte[0]);
        }

        @Override
        public RoaringBitmap allocatedAmong(RoaringBitmap granules) {
            return RoaringBitmap.and(allocated(), granules);
        }

        @Override
        public Optional<RoaringBitmap> changedSince(String snapshotId) {
            int base = Integer.parseInt(snapshotId);
            return deleted.contains(base) ? Optional.empty() : Optional.of(differences(snapshots.get(base)));
        }

        private RoaringBitmap differences(byte[] base) {
            byte[] other = Arrays.copyOf(base, bytes.length);
            RoaringBitmap granules = new RoaringBitmap();
            for (int at = 0; at < bytes.length; at += BLOCK) {
                if (!Arrays.equals(bytes, at, at + BLOCK, other, at, at + BLOCK)) {
                    granules.add(at / BLOCK);
                }
            }
            return granules;
        }
    }
}

package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Compression;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Seal;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/** The snapshots of a small volume, an hour apart, cut so finely that it has several pages. */
final class History {
    static final Series SERIES = new Series("data", "0b6f3c1e-5d0a-4c57-9b1e-3f2a8c7d6e54", "hourly");
    static final int BLOCK = Layout.BLOCK_BYTES;
    static final Instant NOW = Instant.parse("2027-01-01T00:00:00Z");
    private static final int CHUNK = 2 * BLOCK;
    private static final Instant START = Instant.parse("2026-12-01T00:00:00Z");

    final List<byte[]> snapshots = new ArrayList<>();
    final Set<Integer> deleted = new HashSet<>();
    Keyring keyring = Keyring.NONE;
    int pageBlocks = 8;

    static Keyring key(int number) throws IOException {
        return Keyring.of(Map.of(Keyring.KEY, "%064x".formatted(number)), "key-" + number);
    }

    /** Seeds that are even give encrypted backups. */
    static History randomWithKey(long seed, int count) throws IOException {
        History history = random(seed, count);
        history.keyring = seed % 2 == 0 ? key(1) : Keyring.NONE;
        return history;
    }

    Repository open(ObjectStore store) {
        return new Repository(store, keyring);
    }

    Pruner pruner(ObjectStore store) {
        return new Pruner(open(store), SERIES, NOW);
    }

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
        Layout layout = new Layout(snapshots.get(snapshot).length, BLOCK, pageBlocks);
        SnapshotContent content = new MemorySnapshot(
                snapshots.get(snapshot),
                id -> Optional.of(Integer.parseInt(id))
                        .filter(base -> !deleted.contains(base))
                        .map(snapshots::get));
        new BackupWriter(open(store), name, layout, content, progress)
                .write(new Manifest.Origin(String.valueOf(snapshot), "", "shop/orders", ""), moment);
        return progress;
    }

    /** As version 0.1.0 wrote it: a chunk that the last backup has too is shared. */
    void backUpInFormat1(MemoryObjects store, int snapshot) throws IOException {
        byte[] bytes = snapshots.get(snapshot);
        Layout layout = new Layout(bytes.length, CHUNK, 4);
        SortedMap<Integer, Blob> pages = new TreeMap<>();
        for (int page = 0; page < layout.pages(); page++) {
            StringBuilder index = new StringBuilder();
            for (int slot = 0; slot < layout.chunksIn(page); slot++) {
                byte[] chunk =
                        Arrays.copyOfRange(bytes, (int) layout.offset(page, slot), (int) layout.offset(page, slot + 1));
                if (!Arrays.equals(chunk, new byte[chunk.length])) {
                    Blob blob = new Blob(name(snapshot).id(), Blob.sha256(chunk));
                    Blob shared = new Blob(name(0).id(), blob.hash());
                    blob = store.objects.containsKey(SERIES.dataKey(page, shared)) ? shared : blob;
                    store.put(SERIES.dataKey(page, blob), Compression.compress(chunk));
                    index.append(slot + " " + blob.owner() + " " + blob.hash() + "\n");
                }
            }
            if (!index.isEmpty()) {
                byte[] text = index.toString().getBytes(ISO_8859_1);
                pages.put(page, new Blob(name(snapshot).id(), Blob.sha256(text)));
                store.put(SERIES.indexKey(page, pages.get(page)), Compression.compress(text));
            }
        }
        Manifest.Origin origin = new Manifest.Origin(String.valueOf(snapshot), "", "shop/orders", "");
        store.put(
                name(snapshot).key(),
                new Manifest(
                                name(snapshot),
                                1,
                                Seal.PLAIN,
                                origin,
                                Manifest.Moment.dated(name(snapshot).takenAt()),
                                layout,
                                "",
                                pages)
                        .encode());
    }

    void keep(ObjectStore store, int count) throws IOException {
        pruner(store).prune(new Pruner.Retention(count, Duration.ZERO), Set.of());
    }

    CopyProgress restore(ObjectStore store, int snapshot, VolumeContent volume, Optional<BackupName> base)
            throws IOException {
        Repository repository = open(store);
        CopyProgress progress = new CopyProgress();
        new BackupReader(repository, repository.manifest(name(snapshot)), progress).restore(volume, base);
        return progress;
    }

    /** Restores each listed backup over junk, checks its bytes, and returns the numbers of their snapshots. */
    List<Integer> checkAll(ObjectStore store) throws IOException {
        List<Integer> found = new ArrayList<>();
        for (BackupName name : open(store).list("")) {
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

    Set<String> neededKeys(ObjectStore store) throws IOException {
        Repository repository = open(store);
        Set<String> keys = new TreeSet<>();
        for (BackupName name : repository.list("")) {
            keys.add(name.key());
            Manifest manifest = repository.manifest(name);
            for (int page : manifest.pages().keySet()) {
                keys.add(SERIES.indexKey(page, manifest.pages().get(page)));
                keys.addAll(repository.pages(manifest).objects(page));
            }
            if (manifest.encrypted()) {
                keys.add(SERIES.keys() + manifest.seal().keyId());
            }
            keys.addAll(store.list(SERIES.notes()).stream()
                    .filter(note -> note.contains("/" + name.id()))
                    .toList());
        }
        return keys;
    }
}

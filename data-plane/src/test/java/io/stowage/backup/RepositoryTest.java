package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.DirectoryObjects;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RepositoryTest {
    private final MemoryObjects store = new MemoryObjects();
    private final Repository repository = new Repository(store);

    private History backedUp(int count) throws IOException {
        History history = History.random(1, count + 1);
        for (int i = 0; i < count; i++) {
            history.backUp(store, i);
        }
        return history;
    }

    @Test
    void everyBackupSurvivesTheRemovalOfAnyOtherAndAStandbyFollows() throws IOException {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            History history = History.random(seed, 8);
            MemoryObjects objects = new MemoryObjects();
            MemoryContent standby = new MemoryContent(new byte[history.snapshots.getLast().length]);
            for (int i = 0; i < 8; i++) {
                history.backUp(objects, i);
                History.restore(objects, i, standby, i == 0 ? Optional.empty() : Optional.of(History.name(i - 1)));
                assertThat(Arrays.mismatch(
                                standby.flushed, Arrays.copyOf(history.snapshots.get(i), standby.flushed.length)))
                        .as("seed %d", seed)
                        .isEqualTo(-1);
                if (random.nextInt(3) == 0) {
                    history.deleted.add(i);
                }
                if (random.nextBoolean()) {
                    new Pruner(new Repository(objects), History.SERIES)
                            .remove(List.of(History.name(random.nextInt(i + 1))));
                }
                history.checkAll(objects);
                assertThat(objects.objects.keySet()).as("seed %d", seed).isEqualTo(History.neededKeys(objects));
            }
        }
    }

    @Test
    void onlyChangedChunksTravelEvenWhenTheBaseSnapshotIsGone() throws IOException {
        History history = new History();
        byte[] content = History.noise(new Random(1), 100 * History.CHUNK);
        for (int i = 0; i < 3; i++) {
            content = content.clone();
            content[i * 30 * History.CHUNK]++;
            history.snapshots.add(content);
        }
        history.deleted.add(1);
        history.backUp(store, 0);
        CopyProgress known = history.backUp(store, 1);
        CopyProgress compared = history.backUp(store, 2);

        assertThat(known.examinedBytes()).isEqualTo(History.CHUNK);
        assertThat(List.of(known.transferredBytes(), compared.transferredBytes()))
                .allMatch(bytes -> bytes < 2 * History.CHUNK);
        CopyProgress followed =
                History.restore(store, 2, new MemoryContent(history.snapshots.get(1)), Optional.of(History.name(1)));
        assertThat(followed.examinedBytes()).isEqualTo(History.CHUNK);
    }

    @Test
    void aBackupReadsOnlyTheChangedChunksThatStillHoldData() throws IOException {
        History history = new History();
        byte[] content = History.noise(new Random(1), 100 * History.CHUNK);
        history.snapshots.add(content.clone());
        content[3 * History.CHUNK]++;
        // Discards 40 chunks, and half of the next.
        Arrays.fill(content, 20 * History.CHUNK, 60 * History.CHUNK + History.BLOCK, (byte) 0);
        history.snapshots.add(content);
        history.backUp(store, 0);
        Set<String> before = History.neededKeys(store);

        CopyProgress progress = history.backUp(store, 1);

        assertThat(progress.examinedBytes()).isEqualTo(2 * History.CHUNK);
        assertThat(History.neededKeys(store).stream().filter(key -> !before.contains(key)))
                .as("two chunks, their pages' indexes, and the manifest")
                .hasSize(5);
        assertThat(history.checkAll(store)).containsExactly(0, 1);
    }

    @Test
    void anyDamageToAnyObjectIsReportedByName() throws IOException {
        History history = backedUp(1);
        List<UnaryOperator<byte[]>> damages = List.of(
                _ -> null,
                _ -> new byte[0],
                bytes -> Arrays.copyOf(bytes, bytes.length - 1),
                bytes -> Arrays.copyOf(bytes, bytes.length + 1),
                bytes -> flipped(bytes, 0),
                bytes -> flipped(bytes, bytes.length / 2),
                _ -> new byte[3 << 20],
                bytes -> store.objects.values().stream()
                        .filter(other -> !Arrays.equals(other, bytes))
                        .findFirst()
                        .orElseThrow());
        for (String key : store.objects.keySet()) {
            for (UnaryOperator<byte[]> damage : damages) {
                MemoryObjects damaged = store.copy();
                damaged.objects.compute(key, (_, bytes) -> damage.apply(bytes));
                MemoryContent volume = new MemoryContent(new byte[history.snapshots.getFirst().length]);
                assertThatThrownBy(() -> History.restore(damaged, 0, volume, Optional.empty()))
                        .isInstanceOf(DamagedException.class)
                        .hasMessageContaining("memory:" + key);
                if (key.startsWith("data/")) {
                    Repository checked = new Repository(damaged);
                    assertThat(new BackupReader(checked, checked.manifest(History.name(0)), new CopyProgress())
                                    .verify())
                            .singleElement()
                            .asString()
                            .contains(key);
                }
            }
        }
    }

    private static byte[] flipped(byte[] bytes, int at) {
        byte[] copy = bytes.clone();
        copy[at] ^= 1;
        return copy;
    }

    @Test
    void aDamagedIndexStopsPruningAndIsNotHandedOn() throws IOException {
        History history = backedUp(1);
        String index = store.objects.keySet().stream()
                .filter(key -> key.contains("index-"))
                .findFirst()
                .orElseThrow();
        byte[] good = store.objects.put(index, new byte[1]);
        history.backUp(store, 1);

        assertThatThrownBy(() -> History.keep(store, 2)).hasMessageContaining(index);

        assertThat(new BackupReader(repository, repository.manifest(History.name(1)), new CopyProgress()).verify())
                .isEmpty();
        store.objects.put(index, good);
        assertThat(history.checkAll(store)).containsExactly(0, 1);
    }

    @Test
    void pruningSparesTheNewestAndForeignObjects() throws IOException {
        History history = backedUp(4);
        List<String> foreign = List.of(
                History.SERIES.data() + "0/notes",
                History.SERIES.manifests() + "README",
                History.SERIES.unfinished() + "x");
        foreign.forEach(key -> store.objects.put(key, new byte[1]));
        Pruner pruner = new Pruner(repository, History.SERIES);
        Pruner.Retention twoHours = new Pruner.Retention(0, Duration.ofHours(2));

        pruner.prune(twoHours);
        assertThat(history.checkAll(store)).containsExactly(1, 2, 3);
        pruner.prune(new Pruner.Retention(0, Duration.ofHours(1)));
        assertThat(history.checkAll(store)).containsExactly(2, 3);
        History.keep(store, 1);
        assertThat(history.checkAll(store)).containsExactly(3);
        assertThat(store.objects.keySet()).containsAll(foreign);
    }

    @Test
    void aManifestDescribesItselfAndALaterFormatIsRefused() throws IOException {
        backedUp(1);
        String key = History.name(0).key();
        String text = new String(store.objects.get(key), ISO_8859_1);
        assertThat(text).startsWith("""
                stowage-backup 1
                volume: data
                volume-id: 0b6f3c1e-5d0a-4c57-9b1e-3f2a8c7d6e54
                policy: hourly
                id: 20261201-000000-000
                taken-at: 2026-12-01T00:00:00Z
                snapshot-id: 0
                filesystem:
                claim: shop/orders
                size-bytes: 86016
                chunk-bytes: 8192
                page-chunks: 4

                0 20261201-000000-000\s""");

        String body = text.substring(0, text.indexOf("sha256: ")).replace("stowage-backup 1", "stowage-backup 2");
        store.objects.put(
                key, (body + "sha256: " + Blob.sha256(body.getBytes(ISO_8859_1)) + "\n").getBytes(ISO_8859_1));
        assertThatThrownBy(() -> repository.manifest(History.name(0))).hasMessageContaining("has format 2");
    }

    @Test
    void itDoesNotChooseBetweenVolumesOfOneName() throws IOException {
        backedUp(2);
        Series namesake = new Series("data", "11111111-5d0a-4c57-9b1e-3f2a8c7d6e54", "hourly");
        store.objects.put(BackupName.of(namesake, History.name(9).takenAt()).key(), new byte[1]);

        assertThatThrownBy(() -> repository.find("data", "", "")).hasMessageContaining(namesake.volumeId());
        assertThat(repository.find("data", History.SERIES.volumeId(), "")).isEqualTo(History.name(1));
        assertThat(repository.find("data", "", History.name(0).id())).isEqualTo(History.name(0));
        assertThatThrownBy(() -> repository.find("../data", "", "")).hasMessageContaining("not the name of a volume");
    }

    @Test
    void aDirectoryHoldsBackupsAndIsLeftEmpty(@TempDir Path dir) throws IOException {
        assertThatThrownBy(() -> new DirectoryObjects(dir.resolve("unmounted"))).hasMessageContaining("no folder");
        DirectoryObjects directory = new DirectoryObjects(dir);
        History history = History.random(2, 3);
        for (int i = 0; i < 3; i++) {
            history.backUp(directory, i);
            History.keep(directory, 2);
        }
        assertThat(history.checkAll(directory)).containsExactly(1, 2);

        new Pruner(new Repository(directory), History.SERIES).remove(List.of(History.name(1), History.name(2)));
        assertThat(dir.toFile().list()).containsExactly("partial");
    }

    @Test
    void credentialsAreReadInTheUsualSpellingsAndNeverShown(@TempDir Path dir) throws IOException {
        Path file = dir.resolve("keys");
        for (String text : List.of(
                "AWS_ACCESS_KEY_ID=id\nAWS_SECRET_ACCESS_KEY=s3=cr#et",
                "\uFEFF[default]\r\naws_access_key_id = id \r\naws_secret_access_key = s3=cr#et\r\n",
                "# keys\nexport AWS_ACCESS_KEY_ID=\"id\" # ours\n  export AWS_SECRET_ACCESS_KEY='s3=cr#et'\n")) {
            assertThat(Credentials.read(Files.writeString(file, text)))
                    .isEqualTo(new Credentials("id", "s3=cr#et", ""));
        }
        assertThat(Credentials.read(file).toString()).doesNotContain("cr#et");
        Files.writeString(dir.resolve("AWS_ACCESS_KEY_ID"), "id\n");
        assertThatThrownBy(() -> Credentials.read(dir)).hasMessageEndingWith("has no AWS_SECRET_ACCESS_KEY");
        Files.writeString(dir.resolve("AWS_SECRET_ACCESS_KEY"), "two\nlines");
        assertThatThrownBy(() -> Credentials.read(dir))
                .hasMessageContaining("one line")
                .hasMessageNotContaining("two");
    }
}

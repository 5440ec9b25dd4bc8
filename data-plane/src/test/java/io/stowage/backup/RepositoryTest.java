package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.DirectoryObjects;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RepositoryTest {
    private final MemoryObjects store = new MemoryObjects();
    private final Repository repository = new Repository(store, Keyring.NONE);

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
            History history = History.randomWithKey(seed, 8);
            MemoryObjects objects = new MemoryObjects();
            MemoryContent standby = new MemoryContent(new byte[history.snapshots.getLast().length]);
            for (int i = 0; i < 8; i++) {
                history.backUp(objects, i);
                history.restore(objects, i, standby, i == 0 ? Optional.empty() : Optional.of(History.name(i - 1)));
                assertThat(Arrays.mismatch(
                                standby.flushed, Arrays.copyOf(history.snapshots.get(i), standby.flushed.length)))
                        .as("seed %d", seed)
                        .isEqualTo(-1);
                if (random.nextInt(3) == 0) {
                    history.deleted.add(i);
                }
                if (random.nextBoolean()) {
                    history.pruner(objects).remove(List.of(History.name(random.nextInt(i + 1))));
                }
                history.checkAll(objects);
                assertThat(objects.objects.keySet()).as("seed %d", seed).isEqualTo(history.neededKeys(objects));
            }
        }
    }

    @Test
    void onlyChangedBlocksTravelEvenWhenTheBaseSnapshotIsGone() throws IOException {
        History history = new History();
        byte[] content = History.noise(new Random(1), 200 * History.BLOCK);
        for (int i = 0; i < 3; i++) {
            content = content.clone();
            content[i * 60 * History.BLOCK]++;
            history.snapshots.add(content);
        }
        history.deleted.add(1);
        history.backUp(store, 0);
        CopyProgress known = history.backUp(store, 1);
        CopyProgress compared = history.backUp(store, 2);
        assertThat(known.examinedBytes()).isEqualTo(History.BLOCK);
        assertThat(List.of(known.transferredBytes(), compared.transferredBytes()))
                .allMatch(bytes -> bytes < 2 * History.BLOCK);
        CopyProgress followed =
                history.restore(store, 2, new MemoryContent(history.snapshots.get(1)), Optional.of(History.name(1)));
        assertThat(followed.examinedBytes()).isEqualTo(History.BLOCK);
        CopyProgress refilled =
                history.restore(store, 0, new MemoryContent(history.snapshots.get(2)), Optional.empty());
        assertThat(refilled.transferredBytes()).isEqualTo(2 * History.BLOCK);
    }

    @Test
    void aLongTrimIsNotRead() throws IOException {
        History history = new History();
        history.pageBlocks = 1024;
        byte[] content = History.noise(new Random(1), 1024 * History.BLOCK);
        history.snapshots.add(content.clone());
        content[3 * History.BLOCK]++;
        Arrays.fill(content, 64 * History.BLOCK, 640 * History.BLOCK, (byte) 0);
        history.snapshots.add(content);
        history.backUp(store, 0);
        assertThat(history.backUp(store, 1).examinedBytes()).isEqualTo(History.BLOCK);
        assertThat(history.checkAll(store)).containsExactly(0, 1);
    }

    enum Kind {
        FORMAT_1,
        PLAIN,
        ENCRYPTED
    }

    @ParameterizedTest
    @EnumSource
    void anyDamageToAnyObjectIsReportedByName(Kind kind) throws IOException {
        History history = History.randomWithKey(kind == Kind.ENCRYPTED ? 2 : 1, 1);
        if (kind == Kind.FORMAT_1) {
            history.backUpInFormat1(store, 0);
        } else {
            history.backUp(store, 0);
        }
        List<UnaryOperator<byte[]>> damages = new ArrayList<>(List.of(
                _ -> null,
                _ -> new byte[0],
                bytes -> Arrays.copyOf(bytes, bytes.length - 1),
                bytes -> Arrays.copyOf(bytes, bytes.length + 1),
                bytes -> flipped(bytes, 0),
                bytes -> flipped(bytes, 9),
                bytes -> flipped(bytes, bytes.length / 2),
                bytes -> flipped(bytes, bytes.length - 1),
                _ -> new byte[3 << 20]));
        store.objects
                .values()
                .forEach(other -> damages.add(bytes -> Arrays.equals(other, bytes) ? new byte[1] : other));
        for (String key : store.objects.keySet().stream()
                .filter(key -> !key.startsWith("notes/"))
                .toList()) {
            for (UnaryOperator<byte[]> damage : damages) {
                MemoryObjects damaged = store.copy();
                damaged.objects.compute(key, (_, bytes) -> damage.apply(bytes));
                MemoryContent volume = new MemoryContent(new byte[history.snapshots.getFirst().length]);
                assertThatThrownBy(() -> history.restore(damaged, 0, volume, Optional.empty()))
                        .isInstanceOf(DamagedException.class)
                        .hasMessageContaining("memory:" + key);
                if (damaged.objects.containsKey(History.name(0).key())) {
                    assertThat(new BackupVerifier(history.open(damaged), new CopyProgress()).verifyAll(History.SERIES))
                            .singleElement()
                            .asString()
                            .contains(key);
                }
            }
        }
    }

    @Test
    void aVerificationReadsSharedObjectsOnceAndDamageLeadsToAFullBackup() throws IOException {
        History history = backedUp(4);
        MemoryObjects counting = store.copy();
        assertThat(new BackupVerifier(history.open(counting), new CopyProgress()).verifyAll(History.SERIES))
                .isEmpty();
        assertThat(counting.calls()).isLessThan(2 * store.objects.size());
        Manifest newest = repository.manifest(History.name(3));
        String pack = repository
                .pages(newest)
                .objects(newest.pages().firstKey())
                .iterator()
                .next();
        store.objects.remove(pack);
        assertThat(new BackupVerifier(repository, new CopyProgress()).verifyAll(History.SERIES))
                .singleElement()
                .asString()
                .contains(pack, "is missing");
        history.backUp(store, 4);
        history.keep(store, 1);
        assertThat(history.checkAll(store)).containsExactly(4);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void aSeriesOfFormat1GoesOnAndIsPrunedAway(long seed) throws IOException {
        History history = History.randomWithKey(seed, 6);
        MemoryContent standby = new MemoryContent(new byte[history.snapshots.getLast().length]);
        for (int i = 0; i < 6; i++) {
            if (i < 3) {
                history.backUpInFormat1(store, i);
            } else {
                history.backUp(store, i);
            }
            history.keep(store, 3);
            history.restore(store, i, standby, Optional.of(History.name(i - 1)));
            assertThat(standby.flushed).startsWith(history.snapshots.get(i));
            assertThat(history.checkAll(store)).hasSize(Math.min(3, i + 1));
            assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
        }
    }

    @Test
    void backupsGoOnWhileDeletionsAreRefused() throws IOException {
        store.refusesDeletes = true;
        History history = backedUp(3);
        assertThatThrownBy(() -> history.keep(store, 1)).hasMessage("AccessDenied");
        assertThat(history.checkAll(store)).containsExactly(0, 1, 2);
        store.refusesDeletes = false;
        history.keep(store, 1);
        assertThat(history.checkAll(store)).containsExactly(2);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
    }

    @Test
    void aHoldRunsOutAndOneFromAWrongClockIsIgnored() throws IOException {
        History history = backedUp(4);
        new BackupHold(repository, History.name(0), "a").renew(History.NOW.minus(Duration.ofHours(4)));
        new BackupHold(repository, History.name(1), "b").renew(History.NOW.plus(Duration.ofDays(365)));
        history.pruner(store)
                .prune(
                        new Pruner.Retention(1, Duration.ZERO),
                        Set.of(History.name(2).id()));
        assertThat(history.checkAll(store)).containsExactly(2, 3);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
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

        store.put(Note.of(History.name(-1).id(), Note.Kind.REMOVED).key(History.SERIES), new byte[0]);
        assertThatThrownBy(() -> history.keep(store, 2)).hasMessageContaining(index);
        assertThat(new BackupVerifier(repository, new CopyProgress()).verify(repository.manifest(History.name(1))))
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
        Pruner pruner = history.pruner(store);
        Pruner.Retention twoHours = new Pruner.Retention(0, Duration.ofHours(2));

        pruner.prune(twoHours, Set.of());
        assertThat(history.checkAll(store)).containsExactly(1, 2, 3);
        pruner.prune(new Pruner.Retention(0, Duration.ofHours(1)), Set.of());
        assertThat(history.checkAll(store)).containsExactly(2, 3);
        history.keep(store, 1);
        assertThat(history.checkAll(store)).containsExactly(3);
        assertThat(store.objects.keySet()).containsAll(foreign);
    }

    @Test
    void aManifestDescribesItselfAndALaterFormatIsRefused() throws IOException {
        backedUp(1);
        String key = History.name(0).key();
        String text = new String(store.objects.get(key), ISO_8859_1);
        assertThat(text).startsWith("""
                stowage-backup 2
                volume: data
                volume-id: 0b6f3c1e-5d0a-4c57-9b1e-3f2a8c7d6e54
                policy: hourly
                id: 20261201-000000-000
                taken-at: 2026-12-01T00:00:00Z
                snapshot-id: 0
                filesystem:
                claim: shop/orders
                group:
                size-bytes: 86016
                chunk-bytes: 4096
                page-chunks: 8
                full-id: 20261201-000000-000

                0 20261201-000000-000\s""");

        String body = text.substring(0, text.indexOf("sha256: ")).replace("stowage-backup 2", "stowage-backup 3");
        store.objects.put(
                key, (body + "sha256: " + Blob.sha256(body.getBytes(ISO_8859_1)) + "\n").getBytes(ISO_8859_1));
        assertThatThrownBy(() -> repository.manifest(History.name(0))).hasMessageContaining("has format 3");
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
            history.keep(directory, 2);
        }
        assertThat(history.checkAll(directory)).containsExactly(1, 2);

        history.pruner(directory).remove(List.of(History.name(1), History.name(2)));
        assertThat(dir.toFile().list()).containsExactly("partial");
    }

    @Test
    void credentialsAreReadInTheUsualSpellingsAndNeverShown(@TempDir Path dir) throws IOException {
        Path file = dir.resolve("keys");
        for (String text : List.of(
                "AWS_ACCESS_KEY_ID=id\nAWS_SECRET_ACCESS_KEY=s3=cr#et",
                "\uFEFF[default]\r\naws_access_key_id = id \r\naws_secret_access_key = s3=cr#et\r\n",
                "# keys\nexport AWS_ACCESS_KEY_ID=\"id\" # ours\n  export AWS_SECRET_ACCESS_KEY='s3=cr#et'\n")) {
            Credentials read = Credentials.read(Files.writeString(file, text));
            assertThat(Stream.of(Credentials.Name.AWS_ACCESS_KEY_ID, Credentials.Name.AWS_SECRET_ACCESS_KEY)
                            .map(read::get))
                    .containsExactly("id", "s3=cr#et");
        }
        assertThat(Credentials.read(file).toString()).doesNotContain("cr#et");
        Files.writeString(dir.resolve("AWS_ACCESS_KEY_ID"), "id\n");
        assertThatThrownBy(() -> Credentials.read(dir)).hasMessageEndingWith("has no AWS_SECRET_ACCESS_KEY");
        Files.writeString(dir.resolve("AWS_SECRET_ACCESS_KEY"), "two\nlines");
        assertThatThrownBy(() -> Credentials.read(dir))
                .hasMessageContaining("one line")
                .hasMessageNotContaining("two");
    }

    @Test
    void damageIsFoundThoughItsBackupIsPrunedDuringTheVerification() throws IOException {
        History history = new History();
        byte[] content = History.noise(new Random(1), 16 * History.BLOCK);
        IntStream.range(0, 4).forEach(_ -> history.snapshots.add(content));
        history.backUp(store, 0);
        String pack = repository
                .pages(repository.manifest(History.name(0)))
                .objects(1)
                .iterator()
                .next();
        store.objects.put(pack, new byte[1]);
        MemoryObjects stalling = store.stallingAt(3, () -> {
            history.backUp(store, 1);
            history.keep(store, 1);
        });
        assertThat(new BackupVerifier(history.open(stalling), new CopyProgress()).verifyAll(History.SERIES))
                .singleElement()
                .asString()
                .contains(pack);

        // The next backup had begun before the note was written, and the noted one is pruned.
        byte[] note = store.objects.remove(
                Note.of(History.name(1).id(), Note.Kind.DAMAGED).key(History.SERIES));
        history.backUp(store, 2);
        store.objects.put(Note.of(History.name(1).id(), Note.Kind.DAMAGED).key(History.SERIES), note);
        history.keep(store, 1);
        history.backUp(store, 3);
        history.keep(store, 1);
        assertThat(history.checkAll(store)).containsExactly(3);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
    }
}

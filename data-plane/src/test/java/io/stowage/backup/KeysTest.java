package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeysTest {
    private static final String PLAIN = "the customer's own words";

    private final MemoryObjects store = new MemoryObjects();
    private final History history = History.random(1, 4);

    @Test
    void noObjectHoldsPlainDataOrTheClaim() throws IOException {
        // Noise around the words keeps compression from hiding them.
        System.arraycopy(PLAIN.getBytes(UTF_8), 0, history.snapshots.getFirst(), 5000, PLAIN.length());
        history.backUp(store, 0);
        assertThat(everything(store)).contains(PLAIN, "shop/orders");

        MemoryObjects encrypted = new MemoryObjects();
        history.keyring = History.key(1);
        history.backUp(encrypted, 0);
        assertThat(everything(encrypted)).doesNotContain(PLAIN).doesNotContain("orders");
        assertThat(encrypted.list("data/"))
                .as("names that tell the content")
                .doesNotContainAnyElementsOf(store.list("data/"));
    }

    private static String everything(MemoryObjects store) {
        return store.objects.entrySet().stream()
                .map(object -> object.getKey() + new String(object.getValue(), ISO_8859_1))
                .collect(Collectors.joining());
    }

    @Test
    void aWrongOrMissingKeyIsNamedAndStartsNoNewBackup() throws IOException {
        history.keyring = History.key(1);
        history.backUp(store, 0);
        for (Keyring keyring : List.of(History.key(2), Keyring.NONE)) {
            history.keyring = keyring;
            String words = keyring.isEmpty() ? "the key is missing" : "wrong key: that in key-2";
            assertThatThrownBy(() -> history.checkAll(store))
                    .isInstanceOf(KeyException.class)
                    .hasMessageStartingWith(words);
            assertThatThrownBy(() -> history.backUp(store, 1))
                    .isInstanceOf(KeyException.class)
                    .hasMessageStartingWith(words);
            assertThat(store.list("data/"))
                    .noneMatch(key -> key.contains(History.name(1).id()));
        }
    }

    @Test
    void aPlainBackupCannotStandInForAnEncryptedOne() throws IOException {
        MemoryObjects forged = new MemoryObjects();
        history.backUp(forged, 1);
        history.backUp(store, 0);
        history.keyring = History.key(1);
        history.backUp(store, 1);
        assertThat(history.checkAll(store)).containsExactly(0, 1);

        store.objects.putAll(forged.objects);
        assertThatThrownBy(() -> history.checkAll(store))
                .hasMessageContaining(History.name(1).key() + " is not encrypted");
    }

    @Test
    void aRotationChangesOnlyKeyFilesAndMayCrashAtAnyCall() throws IOException {
        history.keyring = History.key(1);
        for (int i = 0; i < 3; i++) {
            history.backUp(store, i);
            // Each full backup has a key file of its own.
            store.put(Note.of(History.name(i).id(), Note.Kind.DAMAGED).key(History.SERIES), new byte[0]);
        }
        Keyring both = History.key(1).replacedBy(History.key(2));
        for (int call = 0; call < 7; call++) {
            MemoryObjects rotated = store.copy();
            MemoryObjects crashing = rotated.crashingAt(call);
            assertThatThrownBy(() -> new Repository(crashing, both).rotateKeys())
                    .hasMessage("crashed");
            history.keyring = both;
            assertThat(history.checkAll(rotated)).containsExactly(0, 1, 2);

            KeyFiles.Rotation rest = history.open(rotated).rotateKeys();
            assertThat(rest.rewrapped() + rest.current()).isEqualTo(3);
            history.keyring = History.key(2);
            assertThat(history.checkAll(rotated)).containsExactly(0, 1, 2);
            assertThat(store.objects.keySet().stream()
                            .filter(key -> !Arrays.equals(store.objects.get(key), rotated.objects.get(key))))
                    .containsExactlyElementsOf(store.list("keys/"));
            history.keyring = History.key(1);
            assertThatThrownBy(() -> history.checkAll(rotated)).hasMessageStartingWith("wrong key");
        }
        assertThat(new Repository(store, History.key(3).replacedBy(History.key(4)))
                        .rotateKeys()
                        .problems())
                .hasSize(3)
                .allMatch(problem -> problem.startsWith("wrong key"));
    }

    @Test
    void aKeyFileWorksHoweverItWasSaved(@TempDir Path dir) throws IOException {
        Path file = dir.resolve("key");
        for (List<String> spellings : List.of(
                List.of("ab".repeat(32), "AB".repeat(32) + "\n", "\uFEFF" + "ab".repeat(32) + " \r\n\r\n"),
                List.of("caf\u00e9 au lait", "\uFEFFcafe\u0301\u00a0au lait\r\n"))) {
            MemoryObjects objects = new MemoryObjects();
            history.keyring = Keyring.read(Files.writeString(file, spellings.getFirst()));
            history.backUp(objects, 0);
            for (String spelling : spellings) {
                history.keyring = Keyring.read(Files.writeString(file, spelling));
                assertThat(history.checkAll(objects)).containsExactly(0);
            }
        }
        assertThatThrownBy(() -> Keyring.read(Files.writeString(file, " \n"))).hasMessageEndingWith("is empty");
        assertThatThrownBy(() -> Keyring.read(Files.writeString(file, "secret\nwords")))
                .hasMessageContaining("one line")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> Keyring.read(Files.writeString(file, "secret", StandardCharsets.UTF_16)))
                .hasMessageEndingWith("is not text in UTF-8");
        assertThatThrownBy(() -> Keyring.read(dir.resolve("none"))).hasMessageStartingWith("the key is missing");
    }

    @Test
    void aPlainSeriesDoesNotPassForTheNewestOfAnEncryptedVolume() throws IOException {
        BackupName forged = BackupName.of(new Series("data", History.SERIES.volumeId(), "other"), History.NOW);
        history.backUp(store, 1, forged, Manifest.Moment.dated(History.NOW));
        history.keyring = History.key(1);
        history.backUp(store, 0);
        assertThat(history.open(store).find("data", "", "")).isEqualTo(History.name(0));
        assertThat(history.open(store).find("data", "", forged.id())).isEqualTo(forged);
    }

    @Test
    void aLongJobDoesNotUndoALaterRotation() throws IOException {
        history.keyring = History.key(1);
        history.backUp(store, 0);
        Repository job = new Repository(store, History.key(1).replacedBy(History.key(2)));
        job.manifest(History.name(0));
        new Repository(store, History.key(1).replacedBy(History.key(3))).rotateKeys();
        assertThat(job.finishRotation(History.SERIES))
                .singleElement()
                .asString()
                .startsWith("wrong key");
        history.keyring = History.key(3);
        assertThat(history.checkAll(store)).containsExactly(0);
    }

    @Test
    void whatAPlainAttemptSentGoesOnceTheBackupIsMadeWithAKey() throws IOException {
        assertThatThrownBy(() -> history.backUp(store.crashingAt(9), 0)).hasMessage("crashed");
        assertThat(store.list("data/")).isNotEmpty();
        history.keyring = History.key(1);
        history.backUp(store, 0);
        history.keep(store, 7);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
    }
}

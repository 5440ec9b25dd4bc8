package io.stowage.csi.node.luks;

import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PassphrasesTest {
    private static final Passphrase KEY = new Passphrase(" s3cret ");

    @ParameterizedTest
    @ValueSource(strings = {"passphrase", "CRYPTO_KEY_VALUE", "encryptionPassphrase"})
    void takesTheEntriesOfOtherDrivers(String entry) {
        assertThat(Passphrases.parse(Map.of(entry, " s3cret ", "CRYPTO_KEY_PROVIDER", "secret")))
                .isEqualTo(new Passphrases(KEY, List.of()));
    }

    @ParameterizedTest
    @ValueSource(strings = {" s3cret \n", " s3cret \r\n", "\uFEFF s3cret \r\n"})
    void whatAnEditorAddsIsNotPartOfIt(String value) {
        assertThat(Passphrases.parse(Map.of("passphrase", value)).current()).isEqualTo(KEY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\n", " ", "s3cret\nmore", "s3cret\n\n", "s3cret\rmore", "s3cret\0"})
    void refusesWhatIsNotOneLineWithoutShowingIt(String value) {
        assertRefused(INVALID_ARGUMENT, () -> Passphrases.parse(Map.of("passphrase", value)))
                .contains("'passphrase'")
                .doesNotContain("s3cret");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> Passphrases.parse(Map.of("passphrase", "a", "previousPassphrase2", value)))
                .contains("'previousPassphrase2'")
                .doesNotContain("s3cret");
    }

    @Test
    void refusesASecretThatIsUnclearOrTooLarge() {
        assertRefused(INVALID_ARGUMENT, () -> Passphrases.parse(Map.of("key", "a")))
                .contains("no entry named 'passphrase'");
        assertRefused(INVALID_ARGUMENT, () -> Passphrases.parse(Map.of("passphrase", "a", "CRYPTO_KEY_VALUE", "b")))
                .contains("different values");
        assertRefused(INVALID_ARGUMENT, () -> Passphrases.parse(Map.of("passphrase", "\u00e4".repeat(257))))
                .contains("512 bytes");
        Map<String, String> many = new HashMap<>(Map.of("passphrase", "a"));
        IntStream.range(0, 9).forEach(i -> many.put("previousPassphrase" + i, "old" + i));
        assertRefused(INVALID_ARGUMENT, () -> Passphrases.parse(many)).contains("more than 8");
    }

    /** Or its only key slot would be removed. */
    @Test
    void theCurrentOneIsNeverAPreviousOne() {
        assertThat(Passphrases.parse(
                                Map.of("passphrase", "a", "previousPassphrase", "a\n", "previousPassphrase.2025", "b"))
                        .previous())
                .containsExactly(new Passphrase("b"));
    }

    @Test
    void goesOnlyToTheStandardInputAsUtf8() {
        List<Command> commands = new ArrayList<>();
        Cryptsetup cryptsetup = new Cryptsetup(ending(0, commands), "/dev/none");
        Passphrase other = new Passphrase("s3cret\u00e4");

        cryptsetup.format(KEY, 512);
        cryptsetup.add(KEY, other);
        cryptsetup.remove(KEY);
        cryptsetup.open("name", other);

        assertThat(commands + " " + new Passphrases(KEY, List.of(other)))
                .contains("luksAddKey")
                .doesNotContain("s3cret");
        assertThat(commands).extracting(Command::input).contains(" s3cret \ns3cret\u00c3\u00a4\n");
    }

    @Test
    void aFailureIsNotAWrongPassphrase() {
        assertThat(new Cryptsetup(ending(2, new ArrayList<>()), "/dev/none").accepts(KEY))
                .isFalse();
        assertRefused(INTERNAL, () -> new Cryptsetup(ending(1, new ArrayList<>()), "/dev/none").accepts(KEY))
                .startsWith("cryptsetup ended with status 1");
    }

    private static Programs ending(int status, List<Command> commands) {
        return new Programs() {
            @Override
            public Result run(Command command) {
                commands.add(command);
                return new Result(command, status, "", "");
            }
        };
    }
}

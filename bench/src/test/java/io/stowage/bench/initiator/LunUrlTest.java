package io.stowage.bench.initiator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.stowage.bench.initiator.LunUrl.Credentials;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LunUrlTest {
    @ParameterizedTest
    @ValueSource(strings = {"%", ":"})
    void readsEveryPart(String separator) {
        LunUrl url = LunUrl.parse(
                "iscsi://me" + separator + "hu/sh@[::1]:3261/iqn.a%3Ab/300"
                        + "?header_digest=crc32c&target_user=it&target_password=hush2",
                Map.of());

        assertThat(url)
                .isEqualTo(new LunUrl(
                        "::1",
                        3261,
                        "iqn.a:b",
                        300,
                        new Credentials("me", "hu/sh"),
                        new Credentials("it", "hush2"),
                        true))
                .hasToString("iscsi://[::1]:3261/iqn.a:b/300");
    }

    @Test
    void takesMissingCredentialsFromTheEnvironment() {
        var environment = Map.of("LIBISCSI_CHAP_USERNAME", "me", "LIBISCSI_CHAP_PASSWORD", "hush");

        assertThat(LunUrl.parse("iscsi://localhost/iqn.a/0", environment))
                .isEqualTo(new LunUrl("localhost", 3260, "iqn.a", 0, new Credentials("me", "hush"), null, false));
        assertThat(LunUrl.parse("iscsi://you@localhost/iqn.a/0", environment).initiatorChap())
                .isEqualTo(new Credentials("you", "hush"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://me%hush@localhost/iqn.a/0",
                "iscsi://me%hush@localhost/iqn.a",
                "iscsi://me%hush@localhost:70000/iqn.a/0",
                "iscsi://me%hush@localhost/iqn.a/99999",
                "iscsi://me%hush/iqn.a/0",
                "iscsi://me%x@hush@localhost/iqn.a/0",
                "iscsi://hush@localhost/iqn.a/0",
                "iscsi://localhost/iqn.a%hush/0",
                "iscsi://localhost/iqn.a%00b/0",
                "iscsi://localhost/iqn.a/0?target_pasword=hush",
                "iscsi://localhost/iqn.a/0?header_digest=hush"
            })
    void refusesWithoutRepeatingTheSecret(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LunUrl.parse(text, Map.of()))
                .withMessageNotContaining("hush")
                .withNoCause();
    }
}

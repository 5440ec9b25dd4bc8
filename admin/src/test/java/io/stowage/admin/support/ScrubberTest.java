package io.stowage.admin.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScrubberTest {
    private static final String KEY_LINE = "c2VjcmV0".repeat(8);

    private final Scrubber scrubber = new Scrubber();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "iscsi://stowage%HIDDEN@127.0.0.1:3260/iqn.2026-01.io.stowage:v/0?target_user=t&target_password=HIDDEN",
                "cannot reach https://user:HIDDEN@proxy.example:3128/",
                "s3://id:HIDDEN/HIDDEN+x@bucket/prefix",
                "http://user:HIDDEN@HIDDEN@proxy.example",
                "HTTPS_PROXY=user:HIDDEN@proxy.example:3128",
                "GET https://s3.example/b/o?X-Amz-Credential=HIDDEN&sig=HIDDEN failed",
                "AWS_SECRET_ACCESS_KEY=HIDDEN AWS_ACCESS_KEY_ID=HIDDEN AWS_SESSION_TOKEN=HIDDEN",
                "node.session.auth.password_in = HIDDEN",
                "-Dhttps.proxyPassword=HIDDEN",
                "passphrase: two HIDDEN words",
                "previousPassphrase-2026: two HIDDEN words",
                "CRYPTO_KEY_VALUE=two HIDDEN words",
                "{\"secrets\":{\"passphrase\":\"two HIDDEN\",\"token\":\"a \\\" HIDDEN\"}}",
                "{\"message\":\"sent {\\\"password\\\":\\\"two HIDDEN\\\"}\"}",
                "Authorization: Basic HIDDEN",
                "with Bearer HIDDEN0123456789abcdef",
                "refused eyJhbGciOiJSUzI1.eyJHIDDENiOiJz.HIDDEN",
                "no such user AKIAHIDDEN0123456789",
                "    client-key-data: HIDDEN",
                "LS0tLS1CRUdJTiBHIDDEN",
                "Picked up JAVA_TOOL_OPTIONS: -Da=HIDDEN -Db=HIDDEN",
                "NOTE: Picked up JDK_JAVA_OPTIONS: -Da=HIDDEN",
                "-----BEGIN EC PRIVATE KEY-----\nHIDDEN\nHIDDEN==\n-----END EC PRIVATE KEY-----",
                "-----BEGIN PRIVATE KEY-----\\nHIDDEN\\n-----END PRIVATE KEY-----",
                "-----BEGIN PRIVATE KEY-----\nHIDDEN\nHIDDEN",
                "HIDDEN\nHIDDEN==\n-----END RSA PRIVATE KEY-----"
            })
    void aSecretGoesAndTheLinesAroundItStay(String text) {
        assertThat(scrubber.scrub("- before\n" + text + "\n- after\n"))
                .doesNotContain("HIDDEN")
                .contains(Scrubber.REMOVED)
                .startsWith("- before\n")
                .endsWith("- after\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "s3://backups@eu-west-1/east",
                "docker-pullable://registry.example/stowage@sha256:0123abcd",
                "registry.example/stowage:0.2.0@sha256:0123abcd",
                "cannot put s3://backups/east at https://s3.example:9000: refused",
                "wrong passphrase: none in the Secret opens volume data",
                "cannot check an agent's token: timed out",
                "stowage_volume_io_seconds_bucket{volume=\"pvc-1\",op=\"read\",le=\"0.001\"} 12",
                "pvc-4f1c@nfs"
            })
    void ordinaryTextStays(String text) {
        assertThat(scrubber.scrub(text)).isEqualTo(text);
    }

    @Test
    void aBackupKeyGoes() {
        assertThat(scrubber.scrub("key=" + "0f".repeat(32))).isEqualTo("key=(removed)");
    }

    @Test
    void aLearnedValueGoesInAnyContextUnlessItIsShort() {
        scrubber.learn("true");
        scrubber.learn("first line\n" + KEY_LINE);
        scrubber.learn("http://user:of-the-proxy@proxy.example");
        assertThat(scrubber.scrub("true: " + KEY_LINE + ", first line, of-the-proxy"))
                .isEqualTo("true: (removed), (removed), (removed)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a://", "a:b", "\\\"", "x", "'"})
    void aVeryLongLineNeedsNoDeepStack(String piece) {
        assertThat(scrubber.scrub("@ ? token=\"" + piece.repeat(20_000))).isEqualTo("@ ? token=(removed)");
    }
}

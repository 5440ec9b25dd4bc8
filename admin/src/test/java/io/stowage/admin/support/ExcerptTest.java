package io.stowage.admin.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.admin.support.Excerpt.Kept;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExcerptTest {
    @Test
    void theEndIsCutBetweenLinesToEitherLimit() {
        assertThat(fill(Excerpt.end(100, 3), "a\nb\nc\n")).isEqualTo(new Kept("a\nb\nc\n", false));
        assertThat(fill(Excerpt.end(100, 2), "a\nb\nc")).isEqualTo(new Kept("b\nc", true));
        assertThat(fill(Excerpt.end(8, 100), "old\n".repeat(50) + "one\ntwo\n"))
                .isEqualTo(new Kept("one\ntwo\n", true));
        assertThat(fill(Excerpt.end(8, 100), "password=half\ntwo\n")).isEqualTo(new Kept("two\n", true));
        assertThat(fill(Excerpt.end(8, 100), "x".repeat(17))).isEqualTo(new Kept("", true));
    }

    @Test
    void theBeginningIsCutBetweenLines() {
        assertThat(fill(Excerpt.beginning(7), "one\ntwo")).isEqualTo(new Kept("one\ntwo", false));
        assertThat(fill(Excerpt.beginning(7), "one\ntwo\nthree\n")).isEqualTo(new Kept("one\n", true));
        assertThat(Excerpt.beginning(7).add(new byte[8])).isFalse();
    }

    @Test
    void thousandsOfLogsStayWithinTheStatedTotal() {
        long total = IntStream.range(0, 4000)
                .mapToLong(rank -> Excerpt.share(rank, 4000, Excerpt.LOG_BYTES_MAX))
                .sum();
        assertThat(total).isBetween(380L << 20, 384L << 20);
    }

    private static Kept fill(Excerpt excerpt, String text) {
        for (byte each : text.getBytes(StandardCharsets.UTF_8)) {
            excerpt.add(new byte[] {each});
        }
        return excerpt.kept();
    }
}

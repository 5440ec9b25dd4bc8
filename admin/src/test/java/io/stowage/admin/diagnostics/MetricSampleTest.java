package io.stowage.admin.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetricSampleTest {
    @Test
    void readsEveryFormOfLine() {
        assertThat(MetricSample.parseAll("""
                        # TYPE bare gauge
                        bare -1.5

                        bucket{op="write",le="+Inf"} 1.0E9 1700000000000
                        odd{text="a \\"b\\", {c} \\\\ \\n",} +Inf
                        """))
                .containsExactly(
                        new MetricSample("bare", Map.of(), -1.5),
                        new MetricSample("bucket", Map.of("op", "write", "le", "+Inf"), 1e9),
                        new MetricSample("odd", Map.of("text", "a \"b\", {c} \\ \n"), Double.POSITIVE_INFINITY));
    }

    @ParameterizedTest
    @ValueSource(strings = {"name", "name{", "name{a", "name{a=b} 1", "name{a=\"b", "name{a=\"\\", "name{} x"})
    void skipsAMalformedLine(String line) {
        assertThat(MetricSample.parseAll(line + "\nnext 1")).containsExactly(new MetricSample("next", Map.of(), 1));
    }

    @Test
    void aScrapeLeavesOutNamesThatCouldControlATerminal() {
        Scrape scrape = new Scrape("""
                stowage_volume_paused{volume="\033[2J"} 1.0
                stowage_volume_paused{volume="v"} 1.0
                """, 0);

        assertThat(scrape.volumes()).containsExactly("v");
    }
}

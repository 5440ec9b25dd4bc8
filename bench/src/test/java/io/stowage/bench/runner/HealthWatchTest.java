package io.stowage.bench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.admin.text.Json;
import io.stowage.crds.BlockVolume;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class HealthWatchTest {
    private final HealthWatch watch = new HealthWatch();

    @Test
    void remembersABadSample() throws IOException {
        observe("Healthy", 1);
        observe("Healthy", 1);
        assertThat(watch.problem()).isEmpty();

        observe("Degraded", 1);
        observe("Healthy", 1);
        assertThat(watch.problem()).contains("the volume was Degraded, not Healthy");
    }

    @Test
    void noticesAReplicaThatLeftAndReturnedBetweenSamples() throws IOException {
        observe("Healthy", 1);
        observe("Healthy", 3);

        assertThat(watch.problem().orElseThrow()).contains("not Healthy throughout");
    }

    private void observe(String phase, int targetCommits) throws IOException {
        watch.observe(Json.parse("""
                {"status": {"phase": "%s", "record": {"targetCommits": %d}}}
                """.formatted(phase, targetCommits), BlockVolume.class));
    }
}

package io.stowage.admin.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.metrics.Exposition;
import io.stowage.metrics.IoMeter;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterLoadTest {
    @Test
    void ratesComeFromTheGrowthBetweenTwoScrapes() throws IOException {
        IoMeter meter = new IoMeter();
        write(meter, 5000, 2_000_000_000);
        List<AgentPages.Answer> before = scrape(meter, 0);
        write(meter, 196, 250_000);
        write(meter, 4, 4_000_000);

        ClusterLoad.Row row =
                ClusterLoad.between(before, scrape(meter, 2)).volumes().getFirst();
        assertThat(row.write().iops()).isEqualTo(100);
        assertThat(row.write().bytesPerSecond()).isEqualTo(409_600);
        assertThat(row.write().meanSeconds()).isBetween(324e-6, 326e-6);
        assertThat(row.write().p99Seconds()).isEqualTo(0.005);
        assertThat(row.read().iops()).isZero();
        assertThat(row.note()).isEqualTo("rebuild 42%");
    }

    @Test
    void aRestartedAgentCountsFromZero() throws IOException {
        IoMeter old = new IoMeter();
        write(old, 1000, 1);
        IoMeter fresh = new IoMeter();
        write(fresh, 10, 1);

        assertThat(ClusterLoad.between(scrape(old, 0), scrape(fresh, 1))
                        .volumes()
                        .getFirst()
                        .write()
                        .iops())
                .isEqualTo(10);
    }

    private static void write(IoMeter meter, int count, long nanos) {
        for (int done = 0; done < count; done++) {
            meter.record(IoMeter.Kind.WRITE, 4096, nanos);
        }
    }

    private static List<AgentPages.Answer> scrape(IoMeter meter, long second) throws IOException {
        Readings readings = new Readings();
        readings.add(Metric.Io.VOLUME, meter, "v");
        readings.add(Metric.VOLUME_REBUILD_PROGRESS_RATIO, 0.425, "v");
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        new Exposition("n", readings).writeTo(text);
        return List.of(new AgentPages.Answer("n", text.toString(StandardCharsets.UTF_8), "", second * 1_000_000_000));
    }
}

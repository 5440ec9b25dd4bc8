package io.stowage.e2e.memory;

import io.stowage.cli.local.LocalCluster;
import io.stowage.e2e.fixture.MetricsPage;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;

/** An agent's metrics at one moment. */
public record Scrape(MetricsPage page) {
    public static Scrape of(LocalCluster local, String node) {
        try (InputStream body = URI.create("http://" + local.metricsAddress(node) + "/metrics")
                .toURL()
                .openStream()) {
            return new Scrape(new MetricsPage(new String(body.readAllBytes(), StandardCharsets.UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(node + " does not answer", e);
        }
    }

    /** Over the series of that name which have all these labels. */
    public long sum(String name, String... labels) {
        return (long) page.sum("stowage_" + name, labels);
    }

    long writtenBytes(String volume) {
        return sum("volume_io_bytes_total", "volume=\"" + volume + "\"", "op=\"write\"");
    }
}

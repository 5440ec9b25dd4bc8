package io.stowage.e2e.memory;

import io.stowage.cli.local.LocalCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** An agent's metrics at one moment. */
record Scrape(List<String> lines) {
    static Scrape of(LocalCluster local, String node) {
        try (InputStream body = URI.create("http://" + local.metricsAddress(node) + "/metrics")
                .toURL()
                .openStream()) {
            return new Scrape(new String(body.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList());
        } catch (IOException e) {
            throw new UncheckedIOException(node + " does not answer", e);
        }
    }

    /** Over the series of that name which have all these labels. */
    long sum(String name, String... labels) {
        return (long) lines.stream()
                .filter(line -> line.startsWith("stowage_" + name + "{"))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    long writtenBytes(String volume) {
        return sum("volume_io_bytes_total", "volume=\"" + volume + "\"", "op=\"write\"");
    }
}

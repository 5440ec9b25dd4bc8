package io.stowage.e2e.ui;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.crds.BackupMarks;
import io.stowage.e2e.fixture.Browser;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How long the page takes to search and sort 10,000 volumes. They are copies of a real one's resource. */
@Tag(Tags.BENCHMARK)
@Tag(Tags.BROWSER)
class PageBenchmark {
    private static final int VOLUMES = 10_000;
    private static final int ROUNDS = 20;

    /** Changes the view, and answers with the milliseconds until the first row is the expected one. */
    private static final String TIME_VIEW = """
            const [view, first] = arguments;
            const start = performance.now();
            location.hash = '#/' + view;
            return new Promise(done => {
              const look = () => document.querySelector('tbody small')?.textContent == first
                  ? done(Math.round(performance.now() - start)) : requestAnimationFrame(look);
              look();
            });
            """;

    @Test
    void searchAndSort(@TempDir Path dir) throws IOException {
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "1Gi")) {
            cluster.create("model", "16Mi", 3);
            // The control plane would take the copies for volumes that claim one another's replicas.
            cluster.stowage("local", "down").ok();
            copyModel(cluster.dir());
            try (Browser page = new Browser(cluster.stowage("ui"), dir.resolve("profile"))) {
                long startNanos = System.nanoTime();
                page.open("volumes");
                page.awaitText("[role=status]", "10,000 volumes");
                System.out.printf("first list: %d ms%n", (System.nanoTime() - startNanos) / 1_000_000);
                report(
                        "search",
                        round -> page.script(
                                TIME_VIEW,
                                "volumes?search=claim-" + number(7 + 401 * round),
                                "pvc-" + number(7 + 401 * round)));
                report(
                        "sort",
                        round -> page.script(
                                TIME_VIEW,
                                "volumes?sort=" + (round % 2 == 0 ? "-name" : "name"),
                                "pvc-" + number(round % 2 == 0 ? VOLUMES - 1 : 0)));
                page.awaitText(".pager", "1–50 of 10,000");
                page.click("Next");
                page.awaitText(".pager", "51–100 of 10,000");
                page.open("");
                page.awaitText("main", "10,000 healthy", "+9,952");
            }
        }
    }

    private static void copyModel(Path cluster) throws IOException {
        Path model;
        try (Stream<Path> files = Files.walk(cluster)) {
            model = files.filter(file -> file.endsWith("volumes/model.json"))
                    .findFirst()
                    .orElseThrow();
        }
        ObjectNode volume = (ObjectNode) new ObjectMapper().readTree(model.toFile());
        for (int at = 0; at < VOLUMES; at++) {
            volume.withObject("/metadata")
                    .put("name", "pvc-" + number(at))
                    .putObject("annotations")
                    .put(BackupMarks.CLAIM, "team-%02d/claim-%s".formatted(at / 100, number(at)));
            Files.writeString(model.resolveSibling("pvc-" + number(at) + ".json"), volume.toString());
        }
        Files.delete(model);
    }

    private static String number(int at) {
        return "%04d".formatted(at);
    }

    private static void report(String what, IntFunction<Object> timeRound) {
        long[] millis = IntStream.range(0, ROUNDS)
                .mapToLong(round -> (Long) timeRound.apply(round))
                .sorted()
                .toArray();
        System.out.printf("%s: median %d ms, longest %d ms%n", what, millis[ROUNDS / 2], millis[ROUNDS - 1]);
    }
}

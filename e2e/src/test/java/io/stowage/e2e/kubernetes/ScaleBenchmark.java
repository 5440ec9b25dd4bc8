package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.MetricsPage;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.Watcher;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A thousand volumes of three replicas on three nodes: {@code ./run-tests --only ScaleBenchmark}. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.BENCHMARK)
class ScaleBenchmark {
    private static final int VOLUMES = Integer.getInteger("volumes", 1000);
    private static final Duration SETTLING = Duration.ofSeconds(15);
    private static final Duration IDLING = Duration.ofSeconds(60);

    private final Set<String> healthy = ConcurrentHashMap.newKeySet();

    @Test
    void volumesTurnHealthyQuicklyAndThenRest(@TempDir Path dir) throws InterruptedException {
        try (ControlPlane plane = new ControlPlane(dir.resolve("plane"));
                Installation stowage = new Installation(plane, dir, 3, 2)) {
            stowage.useTheChartsJavaOptions();
            stowage.install("8Gi");
            String loadBefore = load();
            try (var _ = plane.store().volumes().watch(new HealthWatcher())) {
                Duration all = timeCreation(plane, 0, VOLUMES);
                Duration oneMore = timeCreation(plane, VOLUMES, VOLUMES + 1);
                Thread.sleep(SETTLING);
                long writes = writes(plane);
                Thread.sleep(IDLING);
                long idleWrites = writes(plane) - writes;

                System.out.printf(
                        "%d volumes healthy in %.1f s with %d writes; one more in %.2f s; %d writes in %d s of rest;"
                                + " load average before: %s%n",
                        VOLUMES,
                        all.toMillis() / 1e3,
                        writes,
                        oneMore.toMillis() / 1e3,
                        idleWrites,
                        IDLING.toSeconds(),
                        loadBefore);
                assertThat(writes).isGreaterThan(VOLUMES);
                assertThat(idleWrites).isZero();
                assertThat(all).isLessThan(Duration.ofMinutes(2));
                assertThat(oneMore).isLessThan(Duration.ofSeconds(2));
            }
        }
    }

    private Duration timeCreation(ControlPlane plane, int from, int to) {
        Instant start = Instant.now();
        for (int number = from; number < to; number++) {
            plane.store().volumes().create(BlockVolume.of("volume-" + number, BlockVolumeSpec.of(4 << 20, 3)));
        }
        Wait.on(to + " healthy volumes")
                .atMost(Duration.ofMinutes(15))
                .pollInterval(Duration.ofMillis(10))
                .until(healthy::size, count -> count == to);
        return Duration.between(start, Instant.now());
    }

    /** By the API server's own count, which includes writes that changed nothing or met a conflict. */
    private static long writes(ControlPlane plane) {
        var page = new MetricsPage(plane.kubectl("get", "--raw", "/metrics").ok());
        String group = "group=\"stowage.io\"";
        return (long) (page.sum("apiserver_request_total", group, "verb=\"PUT\"")
                + page.sum("apiserver_request_total", group, "verb=\"PATCH\""));
    }

    private static String load() {
        return Exec.read(Path.of("/proc/loadavg")).split(" ", 2)[0];
    }

    private final class HealthWatcher implements Watcher<BlockVolume> {
        @Override
        public void changed(BlockVolume volume) {
            if (volume.status().phase() == BlockVolumeStatus.Phase.HEALTHY) {
                healthy.add(volume.name());
            } else {
                healthy.remove(volume.name());
            }
        }

        @Override
        public void removed(String name) {
            healthy.remove(name);
        }
    }
}

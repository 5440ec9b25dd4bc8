package io.stowage.store.open;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RefusedDevicesTest {
    private static final Path DEVICE = Path.of("/dev/sdb");

    private long seconds;

    @Test
    void triesGrowRarerUntilTheDiskChanges() {
        RefusedDevices refused =
                new RefusedDevices(() -> Duration.ofSeconds(seconds).toNanos());
        DiskProbe.Finding finding = new DiskProbe.Finding(null, List.of());
        List<Long> tries = new ArrayList<>();
        for (; seconds < 2200; seconds++) {
            if (refused.reason(DEVICE, finding).isEmpty()) {
                tries.add(seconds);
                refused.add(DEVICE, finding, "damaged");
            }
        }

        assertThat(tries).containsExactly(0L, 15L, 45L, 105L, 225L, 465L, 945L, 1545L, 2145L);
        assertThat(refused.reason(DEVICE, finding)).contains("damaged");
        assertThat(refused.reason(DEVICE, new DiskProbe.Finding(null, List.of(1))))
                .isEmpty();
    }
}

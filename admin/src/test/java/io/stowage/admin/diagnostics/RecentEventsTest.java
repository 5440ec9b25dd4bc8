package io.stowage.admin.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RecentEventsTest {
    @Test
    void findsAVolumesOwnEventsInBothFormatsOfTheLog() {
        BlockVolume volume = BlockVolume.of("data", BlockVolumeSpec.of(1 << 20, 1));
        volume.getMetadata().setCreationTimestamp("2026-05-01T10:00:00Z");
        String log = """
                2026-05-01T09:00:00.000Z WARN  DirectoryStore: BlockVolume data: Faulted: of an earlier volume
                2026-05-01T12:01:00.000+02:00 WARN  DirectoryStore: BlockVolume data: Degraded: node-2: offline
                2026-05-01T10:02:00.000Z INFO  DirectoryStore: BlockVolume data-2: Healthy: not BlockVolume data: no
                2026-05-01T10:03:00.000Z INFO  Gateway: BlockVolume data: Other: no event
                {"time":"2026-05-01T10:04:00.000Z","level":"INFO","logger":"DirectoryStore","message":"BlockVolume data: Healthy: in sync"}
                """;

        assertThat(RecentEvents.inLog(log, volume))
                .containsExactly(
                        new RecentEvents.Entry(
                                Instant.parse("2026-05-01T10:01:00Z"), true, "Degraded", "node-2: offline"),
                        new RecentEvents.Entry(Instant.parse("2026-05-01T10:04:00Z"), false, "Healthy", "in sync"));
    }
}

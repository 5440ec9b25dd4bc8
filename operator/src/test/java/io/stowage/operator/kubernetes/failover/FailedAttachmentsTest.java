package io.stowage.operator.kubernetes.failover;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FailedAttachmentsTest {
    private final FailedAttachments attachments = new FailedAttachments();

    @Test
    void manyFailuresAreTakenInBatchesOfOneNodeAndOnlyOnce() {
        IntStream.range(0, 12).forEach(n -> observe("a" + n, "first", "n1", true));
        observe("b", "first", "n2", true);
        observe("sound", "first", "n2", false);

        assertThat(IntStream.of(0, 5, 10, 15, 3600).map(this::restartedAt)).containsExactly(10, 2, 1, 0, 0);
    }

    @Test
    void aVolumeThatFailsAgainWaitsFiveMinutes() {
        observe("v", "first", "n1", true);
        assertThat(restartedAt(0)).isOne();
        observe("v", "second", "n1", false);
        assertThat(restartedAt(10)).isZero();

        observe("v", "second", "n1", true);

        assertThat(IntStream.of(299, 300).map(this::restartedAt)).containsExactly(0, 1);
    }

    private void observe(String volume, String id, String node, boolean failed) {
        attachments.observe(volume, failed ? Map.of(node, id) : Map.of());
    }

    private int restartedAt(int second) {
        Instant now = Instant.ofEpochSecond(second);
        Optional<FailedAttachments.Batch> batch = attachments.next(now);
        batch.ifPresent(found -> attachments.done(found, now));
        return batch.map(found -> found.volumes().size()).orElse(0);
    }
}

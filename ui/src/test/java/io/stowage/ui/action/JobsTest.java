package io.stowage.ui.action;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stowage.admin.UserError;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class JobsTest {
    private final Jobs jobs = new Jobs(Duration.ofMinutes(1));

    @Test
    void refusesOneJobTooManyUntilTheOthersEnd() {
        CompletableFuture<String> result = new CompletableFuture<>();
        for (int at = 0; at < Jobs.RUNNING_MAX; at++) {
            jobs.start(Plan.of("long", _ -> result.join()));
        }
        assertThatThrownBy(() -> jobs.start(Plan.of("more", _ -> ""))).hasMessageContaining("16 actions are running");

        result.complete("done");
        awaitIdle();
        assertThat(jobs.start(Plan.of("more", _ -> "")).title()).isEqualTo("more");
    }

    @Test
    void forgetsTheOldestResultsAndKeepsARefusalsWords() {
        for (int at = 0; at < Jobs.ENDED_KEPT + 5; at++) {
            jobs.start(Plan.of("job " + at, _ -> {
                throw new UserError("no room");
            }));
            awaitIdle();
        }
        assertThat(jobs.list())
                .hasSize(Jobs.ENDED_KEPT + 1)
                .allMatch(
                        job -> job.state() == Jobs.State.FAILED && job.message().equals("no room"));
        assertThat(jobs.list().getFirst().title()).isEqualTo("job 54");
    }

    private void awaitIdle() {
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(1))
                .until(() -> jobs.list().stream().noneMatch(job -> job.state() == Jobs.State.RUNNING));
    }
}

package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.crds.Sizes;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells how the pod of a copy or of a comparison is doing. */
final class PodWatch {
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(5);
    private static final Pattern PROGRESS = Pattern.compile("progress: (\\d{1,18})\n?");
    /** Higher ones stand for signals. */
    private static final int OWN_STATUS_MAX = 127;

    sealed interface Outcome {}

    record Unfinished(String state) implements Outcome {}

    record Succeeded() implements Outcome {}

    /** It was evicted or killed, so another may well succeed. */
    record Disrupted(String why) implements Outcome {}

    record Failed(String why) implements Outcome {}

    private final MigrationApi api;
    private final long startNanos = System.nanoTime();
    private long logReadNanos = startNanos;
    private String progress = "";

    PodWatch(MigrationApi api) {
        this.api = api;
    }

    Outcome of(Pod pod, QualifiedClaim newHolder) {
        String name = "the pod " + pod.getMetadata().getName();
        if (pod.isMarkedForDeletion()) {
            return new Unfinished(name + " is ending");
        }
        return switch (pod.getStatus().getPhase()) {
            case "Succeeded" -> new Succeeded();
            case "Failed" -> failure(pod);
            case "Running" ->
                // The pod of a dead node stays Running, and for good if it tolerates that.
                new Unfinished(
                        Readiness.isPodReady(pod)
                                ? running(pod)
                                : name + " is not ready; see its node "
                                        + pod.getSpec().getNodeName());
            default ->
                new Unfinished(name + " has not started"
                        + whyPending(pod, newHolder)
                                .map(why -> ": " + why.strip())
                                .orElse(" yet"));
        };
    }

    private Optional<String> whyPending(Pod pod, QualifiedClaim newHolder) {
        progress = "";
        return stateOf(pod)
                .map(ContainerState::getWaiting)
                .map(waiting -> waiting.getMessage())
                .or(() -> api.claim(newHolder)
                        .filter(claim -> claim.getSpec().getVolumeName() == null)
                        .flatMap(api::warningOf))
                .or(() -> api.warningOf(pod));
    }

    /** The text changes each second, so the wait never times out: a large directory shows no progress for long. */
    private String running(Pod pod) {
        long now = System.nanoTime();
        if (now - logReadNanos > LOG_INTERVAL.toNanos()) {
            logReadNanos = now;
            try {
                Matcher line = PROGRESS.matcher(
                        api.client().pods().resource(pod).tailingLines(1).getLog());
                progress = line.matches() ? Sizes.approximate(Long.parseLong(line.group(1))) + " read, " : progress;
            } catch (KubernetesClientException _) {
                // The log is only for show, and the user may lack the right to it.
            }
        }
        Duration waited = Duration.ofNanos(now - startNanos);
        return progress
                + "%d:%02d:%02d so far".formatted(waited.toHours(), waited.toMinutesPart(), waited.toSecondsPart());
    }

    private static Outcome failure(Pod pod) {
        ContainerStateTerminated end =
                stateOf(pod).map(ContainerState::getTerminated).orElse(null);
        if (end == null || end.getExitCode() > OWN_STATUS_MAX) {
            return new Disrupted(Optional.ofNullable(pod.getStatus().getMessage())
                    .or(() -> Optional.ofNullable(end).map(ContainerStateTerminated::getReason))
                    .orElse("it was killed"));
        }
        String said = PROGRESS.matcher(Objects.requireNonNullElse(end.getMessage(), ""))
                .replaceAll("")
                // File names are in it.
                .replaceAll("[\\p{Cc}&&[^\n]]", "?")
                .strip();
        return new Failed((said.isEmpty() ? "exit status " + end.getExitCode() : said)
                + (said.contains("No space left") ? "\nPass a larger --size." : ""));
    }

    private static Optional<ContainerState> stateOf(Pod pod) {
        String ours = pod.getMetadata().getName().replaceFirst(".*-", "");
        return pod.getStatus().getContainerStatuses().stream()
                .filter(status -> status.getName().equals(ours))
                .findFirst()
                .map(ContainerStatus::getState);
    }
}

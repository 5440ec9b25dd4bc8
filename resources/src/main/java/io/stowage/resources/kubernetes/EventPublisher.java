package io.stowage.resources.kubernetes;

import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.resources.Event;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs events, and sends them to the API server in the background. What doesn't fit the queue is only logged. */
final class EventPublisher implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(EventPublisher.class);
    private static final int QUEUED_MAX = 1000;
    private static final int MESSAGE_CHARS_MAX = 1024;
    private static final int CLOSE_WAIT_SECONDS = 2;
    private static final String SOURCE = "stowage";

    private final KubernetesClient client;
    private final ThreadPoolExecutor sender = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(QUEUED_MAX),
            Thread.ofPlatform().name("events").daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());

    EventPublisher(KubernetesClient client) {
        this.client = client;
    }

    void publish(HasMetadata about, Event event) {
        ObjectMeta subject = about.getMetadata();
        log.info("{} {}: {}: {}", about.getKind(), subject.getName(), event.reason(), event.message());
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        var resource = new EventBuilder()
                .withNewMetadata()
                // Kubernetes keeps the events of cluster-scoped objects in the default namespace.
                .withNamespace(Objects.requireNonNullElse(subject.getNamespace(), "default"))
                .withGenerateName(subject.getName() + "-")
                .endMetadata()
                .withNewInvolvedObject()
                .withApiVersion(about.getApiVersion())
                .withKind(about.getKind())
                .withNamespace(subject.getNamespace())
                .withName(subject.getName())
                .withUid(subject.getUid())
                .endInvolvedObject()
                .withType(event.warning() ? "Warning" : "Normal")
                .withReason(event.reason())
                .withMessage(
                        event.message().substring(0, Math.min(event.message().length(), MESSAGE_CHARS_MAX)))
                .withNewSource()
                .withComponent(SOURCE)
                .endSource()
                .withFirstTimestamp(now)
                .withLastTimestamp(now)
                .withCount(1)
                .build();
        sender.execute(() -> {
            try {
                client.resource(resource).create();
            } catch (KubernetesClientException e) {
                log.warn("cannot publish an event about {}: {}", subject.getName(), KubernetesApi.rootMessage(e));
            }
        });
    }

    @Override
    public void close() {
        sender.shutdown();
        try {
            if (!sender.awaitTermination(CLOSE_WAIT_SECONDS, TimeUnit.SECONDS)) {
                sender.shutdownNow();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

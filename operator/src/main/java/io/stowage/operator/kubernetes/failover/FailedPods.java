package io.stowage.operator.kubernetes.failover;

import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.Pod;
import io.stowage.crds.BlockVolume;
import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.Event;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watchers;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the pods whose attachment has failed, since only a new pod gets a new one. It sends no request while there
 * is no such attachment. It does not evict, because a disruption budget would protect a pod whose every I/O fails.
 */
public final class FailedPods implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(FailedPods.class);
    private static final Duration BATCH_INTERVAL = Duration.ofSeconds(5);

    private final KubernetesStore store;
    private final FailedAttachments attachments = new FailedAttachments();
    private final Subscription subscription;
    private final ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("failed-pods").daemon().factory());

    private FailedPods(KubernetesStore store) {
        this.store = store;
        subscription = store.volumes()
                .watch(Watchers.of(
                        BlockVolume::name,
                        (name, volume) -> attachments.observe(
                                name, volume.map(BlockVolume::failedAttachments).orElse(Map.of()))));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The sweep reports its own failures.
    public static FailedPods start(KubernetesStore store) {
        FailedPods pods = new FailedPods(store);
        pods.sweeper.scheduleWithFixedDelay(pods::sweep, 0, BATCH_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        return pods;
    }

    private void sweep() {
        Instant now = SteadyClock.SYSTEM.instant();
        attachments.next(now).ifPresent(batch -> {
            try {
                Consumer.on(batch.node(), store, _ -> true).forEach(consumer -> restartIfFailed(consumer, batch));
                attachments.done(batch, now);
            } catch (RuntimeException e) {
                log.warn("cannot restart the failed pods of {}: {}", batch.node(), KubernetesApi.rootMessage(e));
            }
        });
    }

    /** The volumes were read after the pod. So a pod that runs on a later attachment is never taken for a failed one. */
    private void restartIfFailed(Consumer consumer, FailedAttachments.Batch batch) {
        Pod pod = consumer.pod();
        Optional<BlockVolume> failed = consumer.volumes().values().stream()
                .filter(Consumer.Use::hasLun)
                .map(Consumer.Use::volume)
                .filter(volume -> batch.volumes().containsKey(volume.name())
                        && volume.failedAttachments().containsKey(batch.node()))
                .findFirst();
        if (failed.isEmpty() || pod.isMarkedForDeletion() || !Pods.phase(pod).equals("Running")) {
            return;
        }
        String cause = "the attachment of volume " + failed.get().name() + " has failed";
        if (Pods.controllerKind(pod).isPresent()) {
            Pods.delete(store.client(), pod, new DeleteOptions());
            store.publish(pod, Event.warning("AttachmentFailed", "deleted the pod, since " + cause));
        } else {
            store.publish(
                    pod,
                    Event.warning("AttachmentFailed", cause + "; no controller would replace the pod, so do that"));
        }
    }

    @Override
    public void close() {
        subscription.close();
        sweeper.shutdownNow();
    }
}

package io.stowage.operator.kubernetes.nfs;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.NfsServers;
import io.stowage.crds.NfsStatus;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watchers;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reconciles a volume's NFS server whenever something that it depends on changes. It sends no request while all are ready. */
public final class NfsController implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(NfsController.class);
    private static final Duration RETRY = Duration.ofSeconds(3);

    private final NfsReconciler reconciler;
    private final ScheduledExecutorService worker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("nfs-servers").daemon().factory());
    private final Set<String> due = ConcurrentHashMap.newKeySet();
    private final Set<String> retried = ConcurrentHashMap.newKeySet();

    /** By volume: the parts of it that its server depends on. */
    private final Map<String, List<Object>> inputs = new ConcurrentHashMap<>();

    private final List<SharedIndexInformer<? extends HasMetadata>> informers;
    private final Subscription volumes;

    private NfsController(KubernetesStore store, String namespace) {
        reconciler = new NfsReconciler(store, namespace);
        KubernetesClient client = store.client();
        informers = List.of(
                follow(client.pods()
                        .inNamespace(namespace)
                        .withLabel(NfsObjects.COMPONENT_LABEL, NfsServers.COMPONENT)),
                follow(client.services()
                        .inNamespace(namespace)
                        .withLabel(NfsObjects.COMPONENT_LABEL, NfsServers.COMPONENT)));
        volumes = store.volumes().watch(Watchers.of(BlockVolume::name, this::volumeChanged));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both retry by themselves.
    public static NfsController start(KubernetesStore store, String namespace) {
        NfsController controller = new NfsController(store, namespace);
        controller.informers.forEach(SharedIndexInformer::start);
        return controller;
    }

    private <T extends HasMetadata> SharedIndexInformer<T> follow(Informable<T> objects) {
        Consumer<T> changed = object -> wake(Names.annotation(object, NfsObjects.VOLUME_ANNOTATION));
        return objects.runnableInformer(0)
                .exceptionHandler((_, _) -> true)
                .addEventHandler(KubernetesApi.eventHandler(changed, changed));
    }

    private void volumeChanged(String name, Optional<BlockVolume> volume) {
        List<Object> now = volume.filter(found -> !found.getSpec().nfsClients().isEmpty()
                        || isServed(found.status().nfs()))
                .map(found -> List.<Object>of(
                        found.volumeId(),
                        found.getSpec().nfsClients(),
                        found.status().nfsClientAddresses(),
                        found.failedAttachments(),
                        Optional.ofNullable(found.status().nfs())))
                .orElse(null);
        if (now == null) {
            inputs.remove(name);
        } else if (!now.equals(inputs.put(name, now))) {
            wake(name);
        }
    }

    private static boolean isServed(@Nullable NfsStatus nfs) {
        return nfs != null && !(nfs.pod().isEmpty() && nfs.message().isEmpty());
    }

    private void wake(String name) {
        if (Names.validForVolume(name) && !worker.isShutdown() && due.add(name)) {
            worker.execute(() -> reconcile(name));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task cannot fail.
    private void reconcile(String name) {
        due.remove(name);
        boolean settled = false;
        try {
            settled = reconciler.reconcile(name);
        } catch (RuntimeException e) {
            if (!(e instanceof StoreException refused && refused.outdated()) && !worker.isShutdown()) {
                log.warn("cannot reconcile the NFS server of {}: {}", name, KubernetesApi.rootMessage(e));
            }
        }
        if (!settled && !worker.isShutdown() && retried.add(name)) {
            worker.schedule(
                    () -> {
                        retried.remove(name);
                        wake(name);
                    },
                    RETRY.toMillis(),
                    TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void close() {
        volumes.close();
        informers.forEach(SharedIndexInformer::close);
        worker.shutdownNow();
    }
}

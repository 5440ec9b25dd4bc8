package io.stowage.operator.kubernetes;

import com.google.common.base.Joiner;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import io.stowage.operator.backup.ClaimSource;
import io.stowage.operator.backup.ClaimSource.Claim;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.PodClaims;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches claims and PersistentVolumes, and keeps of each only what tells whose a volume is. */
final class LiveClaims implements ClaimSource {
    private static final Logger LOG = LoggerFactory.getLogger(LiveClaims.class);
    private static final String DRIVER = "csi.stowage.io";

    private record Binding(String persistentVolume, Claim claim) {}

    /** A claim may name any PersistentVolume. It has the volume only if that names it too. */
    private record Owner(String volume, String claim) {}

    private final KubernetesClient client;

    /** A group that is due but blocked is looked at in every pass. */
    private final Cache<String, List<List<String>>> podsByNamespace =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(10)).build();

    private final Map<String, Binding> bindingsByClaim = new ConcurrentHashMap<>();
    private final Map<String, Owner> ownersByPersistentVolume = new ConcurrentHashMap<>();
    private final List<SharedIndexInformer<?>> informers = new ArrayList<>();

    LiveClaims(KubernetesClient client) {
        this.client = client;
    }

    @Override
    public void start(Runnable changed) {
        follow(
                client.persistentVolumeClaims().inAnyNamespace(),
                PersistentVolumeClaim.class,
                bindingsByClaim,
                LiveClaims::bindingOf,
                changed);
        follow(
                client.persistentVolumes(),
                PersistentVolume.class,
                ownersByPersistentVolume,
                LiveClaims::ownerOf,
                changed);
    }

    private <T extends HasMetadata, V> void follow(
            Informable<T> resources,
            Class<T> type,
            Map<String, V> kept,
            Function<T, Optional<V>> reduce,
            Runnable changed) {
        SharedIndexInformer<T> informer = resources
                .withLimit(KubernetesApi.PAGE_ITEMS)
                .runnableInformer(0)
                .itemStore(new ReducedStateItemStore<>(
                        ReducedStateItemStore.NAME_KEY_STATE, type, client.getKubernetesSerialization()))
                .removeNamespaceIndex()
                .exceptionHandler((_, error) -> {
                    LOG.warn("cannot watch {}s, trying again: {}", type.getSimpleName(), error.getMessage());
                    return true;
                })
                .addEventHandler(KubernetesApi.eventHandler(
                        resource -> {
                            kept.compute(
                                    key(resource),
                                    (_, _) -> reduce.apply(resource).orElse(null));
                            changed.run();
                        },
                        resource -> kept.remove(key(resource))));
        informers.add(informer);
        informer.start();
    }

    private static String key(HasMetadata resource) {
        String namespace = resource.getMetadata().getNamespace();
        return (namespace == null ? "" : namespace + "/")
                + resource.getMetadata().getName();
    }

    private static Optional<Binding> bindingOf(PersistentVolumeClaim claim) {
        String labels = Joiner.on(',')
                .withKeyValueSeparator('=')
                .join(new TreeMap<>(claim.getMetadata().getLabels()));
        return Optional.ofNullable(claim.getSpec().getVolumeName())
                .map(bound -> new Binding(bound, new Claim(key(claim), labels)));
    }

    private static Optional<Owner> ownerOf(PersistentVolume volume) {
        ObjectReference claim = volume.getSpec().getClaimRef();
        return Optional.ofNullable(volume.getSpec().getCsi())
                .filter(csi -> claim != null && DRIVER.equals(csi.getDriver()))
                .map(csi -> new Owner(csi.getVolumeHandle(), claim.getNamespace() + "/" + claim.getName()));
    }

    @Override
    public Map<String, Claim> claimsByVolume() {
        Map<String, Claim> claims = new HashMap<>();
        ownersByPersistentVolume.forEach((persistentVolume, owner) -> {
            Binding binding = bindingsByClaim.get(owner.claim());
            if (binding != null && binding.persistentVolume().equals(persistentVolume)) {
                // Two PersistentVolumes may name one volume. Any fixed choice keeps its annotation from flapping.
                claims.merge(owner.volume(), binding.claim(), BinaryOperator.minBy(Comparator.comparing(Claim::name)));
            }
        });
        return claims;
    }

    @Override
    public List<List<String>> claimsOfPods(String namespace) {
        return podsByNamespace.asMap().computeIfAbsent(namespace, this::listPods);
    }

    private List<List<String>> listPods(String namespace) {
        // Version 0 is served from the API server's cache.
        ListOptions options = new ListOptionsBuilder()
                .withResourceVersion("0")
                .withFieldSelector("status.phase!=Succeeded,status.phase!=Failed")
                .build();
        return new KubernetesApi(client)
                .call("pods", () -> client.pods().inNamespace(namespace).list(options)).getItems().stream()
                        .map(pod -> PodClaims.of(pod).stream()
                                .map(claim -> namespace + "/" + claim)
                                .toList())
                        .toList();
    }

    @Override
    public void close() {
        informers.forEach(SharedIndexInformer::close);
    }
}

package io.stowage.resources.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.stowage.resources.Event;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Resources in the Kubernetes API. Reads and writes go to the API server; only watches are served from a cache. */
public final class KubernetesStore implements ResourceStore {
    private static final int REQUEST_TIMEOUT_MILLIS = 15_000;
    // It doubles up to five times, so a watch is back at most 8 s after the API server.
    private static final int WATCH_RECONNECT_MILLIS = 250;

    private final KubernetesClient client;
    private final ApiCalls calls;
    private final Map<ResourceKind<?, ?, ?>, KubernetesResources<?>> kinds = new LinkedHashMap<>();
    private final SharedWatch<Node, NodeFacts> nodes;
    private final EventPublisher events;

    private KubernetesStore(KubernetesClient client) {
        this.client = client;
        calls = new ApiCalls(client.getConfiguration().getMasterUrl());
        for (ResourceKind<?, ?, ?> kind : ResourceKind.ALL) {
            kinds.put(kind, new KubernetesResources<>(client, kind.type(), calls));
        }
        nodes = new SharedWatch<>(client.nodes(), calls, "nodes", KubernetesStore::shrink, KubernetesStore::factsOf);
        events = new EventPublisher(client);
    }

    /**
     * The cluster of the kubeconfig or, in a pod, of its service account. It sends no request yet.
     *
     * @throws StoreException if there is neither, or the kubeconfig cannot be read
     */
    public static KubernetesStore connect() {
        try {
            Config config = new ConfigBuilder().build();
            if (config.getCurrentContext() == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
                throw new StoreException(
                        StoreException.Reason.UNAVAILABLE,
                        "found no Kubernetes cluster: set KUBECONFIG to a kubeconfig with a current context");
            }
            return connect(config);
        } catch (StoreException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new StoreException(
                    StoreException.Reason.UNAVAILABLE, "cannot use the kubeconfig: " + ApiCalls.rootMessage(e), e);
        }
    }

    public static KubernetesStore connect(Config config) {
        // A write that the client repeated by itself could be answered with a conflict although it was applied.
        Config withoutRetries = new ConfigBuilder(config)
                .withRequestRetryBackoffLimit(0)
                .withRequestTimeout(REQUEST_TIMEOUT_MILLIS)
                .withWatchReconnectInterval(WATCH_RECONNECT_MILLIS)
                .withUserAgent("stowage")
                .build();
        return new KubernetesStore(
                new KubernetesClientBuilder().withConfig(withoutRetries).build());
    }

    /** For other kinds of resource. It is closed with the store, and never repeats a request. */
    public KubernetesClient client() {
        return client;
    }

    @Override
    public <S, U, T extends CustomResource<S, U>> Resources<T> resources(ResourceKind<S, U, T> kind) {
        return kind.in(kinds);
    }

    @Override
    public List<NodeFacts> nodes() {
        return calls.call("nodes", () -> client.nodes().list()).getItems().stream()
                .map(KubernetesStore::factsOf)
                .toList();
    }

    @Override
    public Subscription watchNodes(Watcher<NodeFacts> watcher) {
        return nodes.subscribe(watcher);
    }

    @Override
    public void publish(HasMetadata about, Event event) {
        events.publish(about, event);
    }

    @Override
    public void close() {
        kinds.values().forEach(KubernetesResources::close);
        nodes.close();
        events.close();
        client.close();
    }

    /** A node counts as ready until Kubernetes says otherwise. */
    public static NodeFacts factsOf(Node node) {
        boolean cordoned =
                node.getSpec() != null && Boolean.TRUE.equals(node.getSpec().getUnschedulable());
        boolean ready = node.getStatus() == null
                || node.getStatus().getConditions().stream()
                        .noneMatch(condition ->
                                "Ready".equals(condition.getType()) && !"True".equals(condition.getStatus()));
        return new NodeFacts(node.getMetadata().getName(), node.getMetadata().getLabels(), cordoned, ready);
    }

    /** The list of images is most of a node's size. */
    private static void shrink(Node node) {
        node.getMetadata().setManagedFields(List.of());
        if (node.getStatus() != null) {
            node.getStatus().setImages(List.of());
        }
    }
}

package io.stowage.operator.kubernetes.drain;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The nodes whose drain was allowed, as they were when this object was made. They are all in one ConfigMap that changes
 * by compare-and-set, so that even two leaders cannot each give up one of the last two copies.
 */
final class AllowedDrains {
    private static final String NAME = "stowage-drains";

    private final KubernetesClient client;
    private final String namespace;
    private final @Nullable ConfigMap stored;

    AllowedDrains(KubernetesClient client, String namespace) {
        this.client = client;
        this.namespace = namespace;
        stored = client.configMaps().inNamespace(namespace).withName(NAME).get();
    }

    Set<String> nodes() {
        return stored == null ? Set.of() : stored.getData().keySet();
    }

    /** Throws if the ConfigMap has changed since it was read. */
    void replace(Set<String> nodes) {
        ConfigMapBuilder next = stored == null
                ? new ConfigMapBuilder()
                        .withNewMetadata()
                        .withName(NAME)
                        .withNamespace(namespace)
                        .endMetadata()
                : new ConfigMapBuilder(stored);
        var resource =
                client.resource(next.withData(nodes.stream().collect(Collectors.toMap(node -> node, _ -> "passed")))
                        .build());
        var _ = stored == null ? resource.create() : resource.update();
    }
}

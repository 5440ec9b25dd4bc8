package io.stowage.ui.live;

import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import java.time.Duration;

/** Notices that no operator runs on Kubernetes. Every status then stands still, and a dead node's volumes look Healthy. */
final class OperatorCheck {
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final String PODS = "app.kubernetes.io/name=stowage,app.kubernetes.io/component=operator";

    private final Refreshed<Boolean> down;

    OperatorCheck(Cluster cluster) {
        down = new Refreshed<>(
                INTERVAL,
                INTERVAL,
                () -> KubernetesApi.clientOf(cluster)
                        .filter(OperatorCheck::noneIsReady)
                        .isPresent());
    }

    /** Empty if one is ready, or if that is not known. */
    String outage() {
        return down.get().value().orElse(false)
                ? "no operator is ready, so no status is kept up to date; run 'stowage doctor'"
                : "";
    }

    /** A user who may not list pods is warned of that with the findings. */
    private static boolean noneIsReady(KubernetesClient client) {
        // Version 0 is served from the API server's cache, so the cluster's other pods are not read from etcd.
        var options = new ListOptionsBuilder()
                .withLabelSelector(PODS)
                .withResourceVersion("0")
                .build();
        return KubernetesApi.listIfAllowed(
                        "pods",
                        () -> client.pods().inAnyNamespace().list(options).getItems(),
                        _ -> {})
                .filter(pods -> pods.stream().noneMatch(Readiness::isPodReady))
                .isPresent();
    }
}

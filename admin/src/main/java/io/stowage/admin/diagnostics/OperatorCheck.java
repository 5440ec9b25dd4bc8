package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;

/** Notices that no operator runs on Kubernetes. Every status then stands still, and a dead node's volumes look Healthy. */
public final class OperatorCheck {
    public static final String OUTAGE = "no operator is ready, so no status is kept up to date; run 'stowage doctor'";

    private static final String PODS = "app.kubernetes.io/name=stowage,app.kubernetes.io/component=operator";

    private OperatorCheck() {}

    /** False in a local cluster, and for a user who may not list pods, whom {@link KubernetesFindings} warns. */
    public static boolean isDown(Cluster cluster) {
        return KubernetesApi.clientOf(cluster)
                .filter(OperatorCheck::noneIsReady)
                .isPresent();
    }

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

package io.stowage.admin;

import io.stowage.resources.ResourceStore;
import io.stowage.resources.kubernetes.KubernetesStore;

/** The cluster of the kubeconfig. */
public record KubernetesCluster(ResourceStore store) implements Cluster {
    public static KubernetesCluster connect() {
        return new KubernetesCluster(KubernetesStore.connect());
    }

    @Override
    public void requireControlPlane() {
        // Kubernetes restarts the operator by itself, so a change waits for it.
    }

    @Override
    public void requireNode(String node) {
        if (store.pools().list().stream()
                        .noneMatch(pool -> pool.getSpec().node().equals(node))
                && store.nodes().stream().noneMatch(facts -> facts.name().equals(node))) {
            throw new UserError(
                    ErrorKind.NOT_FOUND, "this cluster has no node '" + node + "'; see 'kubectl get nodes'");
        }
    }

    @Override
    public void close() {
        store.close();
    }
}

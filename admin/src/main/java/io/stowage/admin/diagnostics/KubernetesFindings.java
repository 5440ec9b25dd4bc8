package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.stowage.admin.Claims;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What Kubernetes' own resources add to a {@link ClusterStatus}. In a large cluster, they are slow to read. */
public record KubernetesFindings(List<PersistentVolume> persistentVolumes, List<Problem> problems) {
    public static final KubernetesFindings NONE = new KubernetesFindings(List.of(), List.of());

    public static KubernetesFindings read(Cluster cluster, Consumer<String> warnings) {
        return KubernetesApi.clientOf(cluster)
                .map(client -> {
                    Claims claims = new Claims(cluster, warnings);
                    List<Problem> problems = new ArrayList<>(LostData.find(cluster.store(), claims));
                    problems.addAll(PluginChecks.problems(client, warnings));
                    return new KubernetesFindings(claims.persistentVolumes(), problems);
                })
                .orElse(NONE);
    }
}

package io.stowage.admin.diagnostics;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.PoolAdvice;
import io.stowage.admin.ProcessCluster;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A cluster at a glance, with the worst first in each list. The components are the fields of {@code status -o json}.
 *
 * @param processes empty on Kubernetes
 * @param claims NAMESPACE/NAME by the name of the volume
 */
public record ClusterStatus(
        List<Problem> problems,
        List<ProcessStatus> processes,
        List<StoragePool> pools,
        List<BlockVolume> volumes,
        Map<String, String> claims) {
    /** A process of a local cluster. Its state is Running, Frozen or Stopped. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record ProcessStatus(
            String name, String state, @Nullable Long pid, List<Integer> ports, String metrics) {}

    public static ClusterStatus read(Cluster cluster, Consumer<String> warnings) {
        ResourceStore store = cluster.store();
        return of(
                cluster,
                store.pools().list(),
                store.volumes().list(),
                store.resources(ResourceKind.POLICY).list(),
                KubernetesFindings.read(cluster, warnings));
    }

    /** From resources that the caller has read already. It sends no request. */
    public static ClusterStatus of(
            Cluster cluster,
            List<StoragePool> allPools,
            List<BlockVolume> allVolumes,
            List<BackupPolicy> policies,
            KubernetesFindings findings) {
        List<ProcessStatus> processes = cluster instanceof ProcessCluster local ? processesOf(local) : List.of();
        List<StoragePool> pools = allPools.stream()
                .sorted(Comparator.comparing(StoragePool::ready).thenComparing(StoragePool::name))
                .toList();
        List<BlockVolume> volumes = allVolumes.stream()
                .filter(volume -> !volume.holder() || Triage.needsAttention(volume))
                .sorted(Triage.WORST_VOLUME_FIRST)
                .toList();
        List<Problem> problems = new ArrayList<>(notRunning(processes, new PoolAdvice(cluster)));
        problems.addAll(new Triage(cluster).problems(pools, volumes, policies));
        problems.addAll(findings.problems());
        ClaimNames names = ClaimNames.of(volumes, findings.persistentVolumes());
        problems.replaceAll(problem -> problem.withClaimFrom(names));
        problems.sort(Comparator.comparing(Problem::severity));
        return new ClusterStatus(problems, processes, pools, volumes, new TreeMap<>(names.byVolume()));
    }

    private static List<ProcessStatus> processesOf(ProcessCluster cluster) {
        return cluster.processes().stream()
                .map(name -> {
                    OptionalLong pid = cluster.pid(name);
                    String state = pid.isEmpty() ? "Stopped" : cluster.isFrozen(name) ? "Frozen" : "Running";
                    return new ProcessStatus(
                            name,
                            state,
                            pid.isPresent() ? pid.getAsLong() : null,
                            cluster.ports(name),
                            cluster.metricsAddress(name));
                })
                .toList();
    }

    private static List<Problem> notRunning(List<ProcessStatus> processes, PoolAdvice advice) {
        return processes.stream()
                .filter(process -> !process.state().equals("Running"))
                .map(process -> new Problem(
                        Problem.Severity.WARNING,
                        "process/" + process.name(),
                        process.state(),
                        advice.toBringBack(process.name())))
                .toList();
    }
}

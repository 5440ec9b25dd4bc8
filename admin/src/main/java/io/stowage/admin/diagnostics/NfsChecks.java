package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.Pod;
import io.stowage.admin.Cluster;
import io.stowage.agent.Check;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsServers;
import io.stowage.crds.NfsStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks each NFS server that some node needs, and that it knows its clients' addresses. */
final class NfsChecks {
    private static final String NAME = "nfs";

    private NfsChecks() {}

    static List<Check> of(Cluster cluster, ChartChecks chart) {
        List<BlockVolume> volumes = cluster.store().volumes().list().stream()
                .filter(volume -> !volume.getSpec().nfsClients().isEmpty())
                .toList();
        if (volumes.isEmpty()) {
            return List.of();
        }
        List<Pod> pods = AgentPages.pods(AgentPages.client(cluster), NfsServers.COMPONENT);
        List<Check> faults = volumes.stream()
                .flatMap(volume -> Stream.concat(ofServer(cluster, volume, pods, chart).stream(), ofClients(volume)))
                .toList();
        return faults.isEmpty()
                ? List.of(Check.ok(NAME, volumes.size() + " of " + volumes.size() + " servers are ready"))
                : faults;
    }

    private static Optional<Check> ofServer(Cluster cluster, BlockVolume volume, List<Pod> pods, ChartChecks chart) {
        NfsStatus nfs = volume.status().nfs();
        if (nfs != null && nfs.ready()) {
            return Optional.empty();
        }
        Optional<Check> trouble = pods.stream()
                .filter(pod -> pod.getMetadata().getName().equals(NfsServers.OBJECT_PREFIX + volume.volumeId()))
                .findFirst()
                .flatMap(chart::whyNotRunning);
        String finding = trouble.map(Check::finding).orElse(nfs == null ? "there is none" : nfs.message());
        return Optional.of(Check.fail(
                NAME,
                "the server of volume " + volume.name() + " is not ready: " + finding,
                new VolumeAdvice(cluster, Map.of(), volume).forNfsServer()));
    }

    private static Stream<Check> ofClients(BlockVolume volume) {
        return volume.getSpec().nfsClients().stream()
                .filter(node -> !volume.status().nfsClientAddresses().containsKey(node))
                .map(node -> Check.fail(
                        NAME,
                        "the server of volume " + volume.name() + " shuts out " + node
                                + ", whose addresses it does not know",
                        "see that the agent on " + node + " runs, and is upgraded"));
    }
}

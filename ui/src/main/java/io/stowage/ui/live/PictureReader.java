package io.stowage.ui.live;

import io.stowage.admin.Cluster;
import io.stowage.admin.diagnostics.ClusterStatus;
import io.stowage.admin.diagnostics.KubernetesFindings;
import io.stowage.admin.diagnostics.OperatorCheck;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.resources.ResourceKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes pictures of one cluster. One thread uses it at a time. */
final class PictureReader implements AutoCloseable {
    private static final Duration OPERATOR_INTERVAL = Duration.ofSeconds(5);
    private static final Duration FINDINGS_INTERVAL = Duration.ofSeconds(30);
    private static final Duration FINDINGS_SILENCE_MAX = Duration.ofMinutes(2);

    private record Findings(KubernetesFindings found, List<String> warnings) {}

    private final Cluster cluster;
    private final FollowedKind<BlockVolume> volumes;
    private final FollowedKind<BlockSnapshot> snapshots;
    private final FollowedKind<BackupPolicy> policies;
    private final Refreshed<Findings> findings;
    private final Refreshed<Boolean> operatorDown;

    PictureReader(Cluster cluster) {
        this.cluster = cluster;
        operatorDown = new Refreshed<>(OPERATOR_INTERVAL, OPERATOR_INTERVAL, () -> OperatorCheck.isDown(cluster));
        volumes = new FollowedKind<>(cluster.store().volumes());
        snapshots = new FollowedKind<>(cluster.store().snapshots());
        policies = new FollowedKind<>(cluster.store().resources(ResourceKind.POLICY));
        findings = new Refreshed<>(FINDINGS_INTERVAL, FINDINGS_SILENCE_MAX, () -> {
            List<String> warnings = new ArrayList<>();
            return new Findings(KubernetesFindings.read(cluster, warnings::add), warnings);
        });
    }

    @SuppressWarnings("ReferenceEquality") // A cluster that was opened anew needs new watches.
    boolean reads(Cluster other) {
        return cluster == other;
    }

    /** Empty if an operator is ready, or if that is not known. */
    String operatorOutage() {
        return operatorDown.get().value().orElse(false) ? OperatorCheck.OUTAGE : "";
    }

    Picture read() {
        // Pools are few, so they are listed each time. Unlike a quiet watch, that proves that the cluster is there.
        List<StoragePool> pools = cluster.store().pools().list();
        List<BlockVolume> allVolumes = volumes.list();
        Refreshed.Reading<Findings> slow = findings.get();
        List<String> warnings =
                new ArrayList<>(slow.value().map(Findings::warnings).orElse(List.of()));
        if (!slow.failure().isEmpty()) {
            warnings.add("claims and pods were not checked: " + slow.failure());
        } else if (slow.value().isEmpty()) {
            warnings.add("claims and pods are still being read");
        }
        List<BackupPolicy> allPolicies = policies.listOrWarn(warnings::add);
        List<BlockSnapshot> kept = snapshots.listOrWarn(warnings::add).stream()
                .filter(snapshot -> !snapshot.temporary())
                .toList();
        ClusterStatus status = ClusterStatus.of(
                cluster,
                pools,
                allVolumes,
                allPolicies,
                slow.value().map(Findings::found).orElse(KubernetesFindings.NONE));
        Map<String, BlockVolume> byName = new LinkedHashMap<>();
        Stream.concat(status.volumes().stream(), allVolumes.stream().filter(BlockVolume::holder))
                .forEach(volume -> byName.put(volume.name(), volume));
        Map<String, List<Problem>> problems =
                status.problems().stream().collect(Collectors.groupingBy(Problem::subject));
        return new Picture(Instant.now(), status, byName, kept, allPolicies, problems, warnings);
    }

    @Override
    public void close() {
        volumes.close();
        snapshots.close();
        policies.close();
    }
}

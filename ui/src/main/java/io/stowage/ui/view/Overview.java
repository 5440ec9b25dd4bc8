package io.stowage.ui.view;

import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeSelector;
import io.stowage.ui.live.Picture;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Whether the data is safe, and whether there is room.
 *
 * @param problems those of {@code stowage status}, the worst first
 * @param volumesByPhase how many volumes are in each phase that occurs
 * @param singleCopyVolumes how many volumes ask for one replica, and so have no redundancy even when Healthy
 * @param backedUpVolumes how many volumes a policy with a destination chooses
 */
public record Overview(
        Page<Problem> problems,
        Map<String, Long> volumesByPhase,
        long singleCopyVolumes,
        long backedUpVolumes,
        Room room,
        List<NodeBox> nodes) {
    /** The map shows so many replicas in all, but a few of every pool. */
    private static final int MAP_REPLICAS_MAX = 2000;

    private static final int POOL_REPLICAS_MIN = 8;
    private static final int POOL_REPLICAS_MAX = 48;
    private static final int USUAL_REPLICAS = 3;

    /** The sums of the pools that are Ready, and the largest new volume that fits with so many replicas. */
    public record Room(long capacityBytes, long reservedBytes, long usedBytes, long largestVolumeBytes, int replicas) {}

    /** A node on the map. */
    public record NodeBox(String name, boolean connected, List<PoolBox> pools) {}

    /** A pool on the map, with its worst replicas and the number of the others. */
    public record PoolBox(PoolRow pool, List<ReplicaRow> replicas, int moreReplicas) {}

    public static Overview of(Picture picture, Query query) {
        List<VolumeSelector> backedUp = picture.policies().stream()
                .map(BackupPolicy::getSpec)
                .filter(spec -> spec.destination() != null)
                .map(BackupPolicySpec::selector)
                .toList();
        return new Overview(
                Page.of(picture.status().problems(), query, Function.identity()),
                picture.listedVolumes().collect(Collectors.groupingBy(VolumeRow::phaseOf, Collectors.counting())),
                picture.listedVolumes()
                        .filter(volume -> volume.getSpec().replicas() == 1)
                        .count(),
                picture.listedVolumes()
                        .filter(volume -> backedUp.stream().anyMatch(selector -> selector.matches(volume)))
                        .count(),
                roomOf(picture),
                mapOf(picture));
    }

    private static Room roomOf(Picture picture) {
        List<StoragePool> pools = picture.status().pools();
        List<PoolRow> ready =
                pools.stream().filter(StoragePool::ready).map(PoolRow::of).toList();
        // With one of three nodes away, "no room" beside empty pools would name the wrong cause.
        long openNodes = ready.stream()
                .filter(pool -> !pool.cordoned() && !pool.draining())
                .map(PoolRow::node)
                .distinct()
                .count();
        int replicas = Math.clamp(openNodes, 1, USUAL_REPLICAS);
        return new Room(
                ready.stream().mapToLong(PoolRow::capacityBytes).sum(),
                ready.stream().mapToLong(PoolRow::reservedBytes).sum(),
                ready.stream().mapToLong(PoolRow::usedBytes).sum(),
                Space.largestVolumeBytes(
                        pools, Space.reservedBytes(picture.volumes().values()), replicas),
                replicas);
    }

    private static List<NodeBox> mapOf(Picture picture) {
        List<StoragePool> pools = picture.status().pools();
        int shown = Math.clamp(MAP_REPLICAS_MAX / Math.max(1, pools.size()), POOL_REPLICAS_MIN, POOL_REPLICAS_MAX);
        Map<String, List<ReplicaRow.Placed>> byPoolId = ReplicaRow.byPoolId(picture);
        Function<StoragePool, PoolBox> toBox = pool -> {
            List<ReplicaRow.Placed> replicas =
                    byPoolId.getOrDefault(pool.status().poolId(), List.of());
            return new PoolBox(
                    PoolRow.of(pool),
                    replicas.stream()
                            .limit(shown)
                            .map(placed -> placed.row(picture))
                            .toList(),
                    Math.max(0, replicas.size() - shown));
        };
        Map<String, List<StoragePool>> byNode = pools.stream()
                .collect(Collectors.groupingBy(pool -> pool.getSpec().node(), TreeMap::new, Collectors.toList()));
        return byNode.entrySet().stream()
                .map(node -> new NodeBox(
                        node.getKey(),
                        node.getValue().stream().anyMatch(pool -> pool.status().connected()),
                        node.getValue().stream().map(toBox).toList()))
                .toList();
    }
}

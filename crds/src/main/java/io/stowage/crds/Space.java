package io.stowage.crds;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Free space by reservation: a replica claims its volume's whole size from placement until it is freed. Snapshots claim
 * nothing in advance, and count with what they alone hold.
 */
public final class Space {
    /** What one page of a pool maps. Reservations are rounded up to it. */
    private static final long PAGE_BYTES = 1L << 20;

    private Space() {}

    /** What one replica of a volume of this size can come to occupy. */
    public static long replicaBytes(long volumeBytes) {
        return Math.ceilDiv(volumeBytes, PAGE_BYTES) * PAGE_BYTES;
    }

    /** What each replica of the volume reserves. An emptied holder is never written again, so it reserves nothing. */
    public static long claimedBytes(BlockVolumeStatus status) {
        return status.afterlife() == BlockVolumeStatus.Afterlife.EMPTIED
                        && status.record() != null
                        && status.record().revert() == null
                ? 0
                : replicaBytes(status.sizeBytes());
    }

    /** The UUID of a pool for each replica that the volume has, or has yet to free. */
    public static List<String> claimedPoolIds(BlockVolumeStatus status) {
        return Stream.concat(
                        status.members().stream().map(Member::poolId),
                        status.tombstones().stream().map(Tombstone::poolId))
                .toList();
    }

    /** Reserved bytes by pool UUID. */
    public static Map<String, Long> reservedBytes(Collection<BlockVolume> volumes) {
        Map<String, Long> reserved = new HashMap<>();
        for (BlockVolume volume : volumes) {
            BlockVolumeStatus status = volume.status();
            claimedPoolIds(status).forEach(poolId -> reserved.merge(poolId, claimedBytes(status), Long::sum));
        }
        return reserved;
    }

    /** What the pool can still promise. Its {@code status.reservedBytes} will do where a few seconds' lag is fine. */
    public static long freeBytes(StoragePool pool, long reservedBytes) {
        StoragePoolStatus status = pool.status();
        int percent = pool.getSpec().overcommitPercent();
        long limit = status.capacityBytes() / 100 * percent + status.capacityBytes() % 100 * percent / 100;
        return Math.max(0, limit - reservedBytes - status.otherBytes());
    }

    /** The largest volume that fits now with each replica on its own node, among the pools that take replicas. */
    public static long largestVolumeBytes(
            Collection<StoragePool> pools, Map<String, Long> reservedBytes, int replicas) {
        Map<String, Long> bestByNode = new HashMap<>();
        for (StoragePool pool : pools) {
            if (pool.takesReplicas()) {
                long free =
                        freeBytes(pool, reservedBytes.getOrDefault(pool.status().poolId(), 0L));
                bestByNode.merge(pool.getSpec().node(), free, Math::max);
            }
        }
        long bytes = bestByNode.values().stream()
                .sorted(Comparator.reverseOrder())
                .skip(replicas - 1L)
                .findFirst()
                .orElse(0L);
        return Math.min(bytes / PAGE_BYTES * PAGE_BYTES, Sizes.VOLUME_BYTES_MAX);
    }
}

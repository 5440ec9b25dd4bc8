package io.stowage.crds;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Free space by reservation: a replica claims its volume's whole size from placement until it is freed. With parity, a shard claims its part of that, and a replica its hot budget. Snapshots claim
 * nothing in advance, and count with what they alone hold.
 */
public final class Space {
    /** What one page of a pool maps. Reservations are rounded up to it. */
    private static final long PAGE_BYTES = 1L << 20;

    /** What a hot replica may be over its budget by: the fold's headroom, its copies, and the writes in flight. */
    private static final long HOT_OVERSHOOT_BYTES = 64L << 20;

    private Space() {}

    /** What one replica of a volume of this size can come to occupy. */
    public static long replicaBytes(long volumeBytes) {
        return Math.ceilDiv(volumeBytes, PAGE_BYTES) * PAGE_BYTES;
    }

    /** The same for a shard. */
    public static long shardBytes(long volumeBytes, ParityScheme scheme) {
        return replicaBytes(Math.ceilDiv(volumeBytes, scheme.dataShards()));
    }

    /** The same for a replica of a volume with parity, as long as it can fold. */
    public static long hotBytes(long volumeBytes, long budgetBytes) {
        return replicaBytes(Math.min(volumeBytes, budgetBytes + HOT_OVERSHOOT_BYTES));
    }

    /** What each replica of the volume reserves. */
    public static long claimedBytes(BlockVolumeStatus status) {
        return claimedBytes(status, true);
    }

    public static long claimedBytes(BlockVolumeStatus status, Member member) {
        return claimedBytes(status, member.mirrors());
    }

    /** What the snapshots hold in each replica, or in each shard. Zero until they have been counted. */
    public static long snapshotBytes(BlockVolumeStatus status, boolean replica) {
        SnapshotSpace space = replica ? status.snapshotSpace() : status.shardSnapshotSpace();
        return space == null ? 0 : space.heldBytes();
    }

    /** An emptied holder is never written again, so it reserves nothing. */
    private static long claimedBytes(BlockVolumeStatus status, boolean replica) {
        if (status.afterlife() == BlockVolumeStatus.Afterlife.EMPTIED
                && status.record() != null
                && status.record().revert() == null) {
            return 0;
        }
        ParityStatus parity = status.parity();
        return parity == null
                ? replicaBytes(status.sizeBytes())
                : replica ? parity.replicaBytes() : parity.shardBytes();
    }

    /** What the volume reserves, by pool UUID. A former member counts as the larger kind. */
    public static Map<String, Long> claims(BlockVolumeStatus status) {
        Map<String, Long> claims = new LinkedHashMap<>();
        status.members().forEach(member -> claims.merge(member.poolId(), claimedBytes(status, member), Long::sum));
        status.tombstones()
                .forEach(tombstone -> claims.merge(
                        tombstone.poolId(),
                        Math.max(claimedBytes(status, true), claimedBytes(status, false)),
                        Long::sum));
        return claims;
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
            claims(volume.status()).forEach((poolId, bytes) -> reserved.merge(poolId, bytes, Long::sum));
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
        List<Long> room = roomByNode(pools, reservedBytes);
        return Math.min(
                room.size() < replicas ? 0 : room.get(replicas - 1) / PAGE_BYTES * PAGE_BYTES, Sizes.VOLUME_BYTES_MAX);
    }

    /** The same for a volume like this, whose size is ignored. With parity, it looks at one pool of each node. */
    public static long largestVolumeBytes(
            Collection<StoragePool> pools, Map<String, Long> reservedBytes, BlockVolumeSpec like) {
        ParityScheme scheme = like.parityScheme().orElse(null);
        if (scheme == null) {
            return largestVolumeBytes(pools, reservedBytes, like.replicas());
        }
        List<Long> room = roomByNode(pools, reservedBytes);
        long pages = 0;
        for (long step = Sizes.VOLUME_BYTES_MAX / PAGE_BYTES; step > 0; step /= 2) {
            long bytes = (pages + step) * PAGE_BYTES;
            pages += bytes <= Sizes.VOLUME_BYTES_MAX
                            && fits(
                                    room,
                                    scheme,
                                    shardBytes(bytes, scheme),
                                    hotBytes(bytes, like.hotBudgetBytes(bytes)))
                    ? step
                    : 0;
        }
        return pages * PAGE_BYTES;
    }

    /** The shards go where there is most room, and then the replicas do. */
    private static boolean fits(List<Long> room, ParityScheme scheme, long shardBytes, long hotBytes) {
        return room.size() >= scheme.shards()
                && room.get(scheme.shards() - 1) >= shardBytes
                && IntStream.range(0, room.size())
                                .filter(node -> room.get(node) - (node < scheme.shards() ? shardBytes : 0) >= hotBytes)
                                .count()
                        >= scheme.replicas();
    }

    /** What the best pool of each node can promise, in falling order. */
    private static List<Long> roomByNode(Collection<StoragePool> pools, Map<String, Long> reservedBytes) {
        Map<String, Long> bestByNode = new HashMap<>();
        for (StoragePool pool : pools) {
            if (pool.takesReplicas()) {
                long free =
                        freeBytes(pool, reservedBytes.getOrDefault(pool.status().poolId(), 0L));
                bestByNode.merge(pool.getSpec().node(), free, Math::max);
            }
        }
        return bestByNode.values().stream().sorted(Comparator.reverseOrder()).toList();
    }
}

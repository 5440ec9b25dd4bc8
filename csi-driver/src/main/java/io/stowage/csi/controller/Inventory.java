package io.stowage.csi.controller;

import com.google.protobuf.Int64Value;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Member;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.csi.Access;
import io.stowage.csi.Page;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.GetCapacityRequest;
import io.stowage.csi.v1.GetCapacityResponse;
import io.stowage.csi.v1.ListVolumesRequest;
import io.stowage.csi.v1.ListVolumesResponse;
import io.stowage.csi.v1.ValidateVolumeCapabilitiesRequest;
import io.stowage.csi.v1.ValidateVolumeCapabilitiesResponse;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The calls that only read. */
final class Inventory {
    private final Cluster cluster;

    Inventory(Cluster cluster) {
        this.cluster = cluster;
    }

    ListVolumesResponse list(ListVolumesRequest request) {
        Page<BlockVolume> page = Page.of(
                cluster.volumes().stream().filter(volume -> !volume.holder()),
                request.getStartingToken(),
                request.getMaxEntries());
        var response = ListVolumesResponse.newBuilder().setNextToken(page.nextToken());
        page.entries().forEach(volume -> response.addEntriesBuilder().setVolume(Volumes.describe(volume)));
        return response.build();
    }

    ValidateVolumeCapabilitiesResponse validate(ValidateVolumeCapabilitiesRequest request) {
        if (request.getVolumeCapabilitiesCount() == 0) {
            throw Refusal.invalid("volume_capabilities is required");
        }
        BlockVolume volume = Volumes.require(cluster, request.getVolumeId());
        var response = ValidateVolumeCapabilitiesResponse.newBuilder();
        try {
            request.getVolumeCapabilitiesList()
                    .forEach(capability -> Access.of(capability).checkFitsNfs(Optional.empty()));
            Map<String, String> attributes = request.getAttributeClassParametersMap();
            boolean same = request.getParametersCount() > 0
                    ? ClassParameters.parse(request.getParametersMap(), attributes)
                            .match(volume)
                    : ClassParameters.change(volume.getSpec(), attributes).equals(volume.getSpec());
            if (!same) {
                return response.setMessage("the volume has other parameters").build();
            }
        } catch (Refusal e) {
            return response.setMessage(e.reason()).build();
        }
        response.getConfirmedBuilder()
                .putAllVolumeContext(request.getVolumeContextMap())
                .addAllVolumeCapabilities(request.getVolumeCapabilitiesList())
                .putAllParameters(request.getParametersMap())
                .putAllAttributeClassParameters(request.getAttributeClassParametersMap());
        return response.build();
    }

    /** The same from every node. It reads only caches, since the provisioner asks every few seconds. */
    GetCapacityResponse capacity(GetCapacityRequest request) {
        ClassParameters parameters;
        try {
            parameters = ClassParameters.parse(request.getParametersMap(), Map.of());
        } catch (Refusal _) {
            // The scheduler would blame a lack of room. Let the claim through, so that CreateVolume says what is wrong.
            return GetCapacityResponse.newBuilder()
                    .setMaximumVolumeSize(Int64Value.of(Sizes.VOLUME_BYTES_MAX))
                    .build();
        }
        try {
            request.getVolumeCapabilitiesList().forEach(Access::of);
        } catch (Refusal _) {
            return GetCapacityResponse.getDefaultInstance();
        }
        List<StoragePool> pools = candidates(parameters.poolSelector());
        Map<String, Long> reserved = Space.reservedBytes(cluster.cachedVolumes());
        Map<String, Long> freeByNode = new HashMap<>();
        for (StoragePool pool : pools) {
            freeByNode.merge(pool.getSpec().node(), freeBytes(pool, reserved), Long::sum);
        }
        BlockVolumeSpec like = parameters.spec(Sizes.VOLUME_BYTES_MIN);
        long totalBytes = like.parityScheme().map(ParityScheme::dataShards).orElse(1)
                * replicatedBytes(freeByNode.values(), parameters.nodes());
        long largestBytes =
                Volumes.usableBytes(Space.largestVolumeBytes(pools, reserved, like), parameters.encrypted());
        if (freeByNode.size()
                >= like.parityScheme().map(ParityScheme::dataShards).orElse(like.replicas())) {
            largestBytes = Math.max(largestBytes, largestSnapshotBytes());
        }
        return GetCapacityResponse.newBuilder()
                .setAvailableCapacity(Volumes.usableBytes(totalBytes, parameters.encrypted()))
                .setMaximumVolumeSize(Int64Value.of(largestBytes))
                .setMinimumVolumeSize(Int64Value.of(Sizes.VOLUME_BYTES_MIN))
                .build();
    }

    /** A snapshot is restored without room, so the scheduler must not hold back a claim of its size. */
    private long largestSnapshotBytes() {
        return cluster.cachedSnapshots().stream()
                .filter(snapshot -> snapshot.ready() && !snapshot.temporary())
                .map(BlockSnapshot::status)
                .mapToLong(status -> Volumes.usableBytes(status.sizeBytes(), status.encrypted()))
                .max()
                .orElse(0);
    }

    /** The nodes that have a replica of the volume, or room for one. */
    long nodesFor(BlockVolume volume) {
        Stream<String> withReplica =
                volume.status().members().stream().filter(Member::mirrors).map(Member::node);
        return Stream.concat(
                        withReplica,
                        nodesWithRoom(
                                volume, Space.replicaBytes(volume.getSpec().sizeBytes())))
                .distinct()
                .count();
    }

    /** The node of each pool that could promise the volume so much more. */
    Stream<String> nodesWithRoom(BlockVolume volume, long bytes) {
        Map<String, Long> reserved = Space.reservedBytes(cluster.cachedVolumes());
        return candidates(volume.getSpec().poolSelector()).stream()
                .filter(pool -> freeBytes(pool, reserved) >= bytes)
                .map(pool -> pool.getSpec().node());
    }

    private List<StoragePool> candidates(Map<String, String> selector) {
        return cluster.cachedPools().stream()
                .filter(pool -> pool.takesReplicas() && selects(selector, pool))
                .toList();
    }

    private static long freeBytes(StoragePool pool, Map<String, Long> reserved) {
        return Space.freeBytes(pool, reserved.getOrDefault(pool.status().poolId(), 0L));
    }

    private boolean selects(Map<String, String> selector, StoragePool pool) {
        if (selector.isEmpty()) {
            return true;
        }
        Map<String, String> labels =
                new HashMap<>(cluster.cachedNodeLabels(pool.getSpec().node()));
        labels.putAll(pool.getMetadata().getLabels());
        return labels.entrySet().containsAll(selector.entrySet());
    }

    /**
     * The most data that fits with this many replicas. A node holds at most one copy of any byte. So for each k, the
     * nodes other than the k largest must hold at least {@code replicas - k} copies.
     */
    private static long replicatedBytes(Collection<Long> freeByNode, int replicas) {
        List<Long> free = freeByNode.stream().sorted(Comparator.reverseOrder()).toList();
        long bytes = Long.MAX_VALUE;
        for (int k = 0; k < replicas; k++) {
            long rest = free.stream().skip(k).mapToLong(Long::longValue).sum();
            bytes = Math.min(bytes, rest / (replicas - k));
        }
        return bytes;
    }
}

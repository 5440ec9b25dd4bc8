package io.stowage.csi.controller;

import io.grpc.Status;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.crds.Space;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.CapacityRange;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes the size, the replica count and the limits of a volume, attached or not. What cannot be done is refused with
 * a code that the resizer takes as infeasible, since only then may the user take the request back.
 */
final class VolumeChanges {
    private static final Logger LOG = LoggerFactory.getLogger(VolumeChanges.class);

    private final Cluster cluster;
    private final Watches<BlockVolume> watches;
    private final Inventory inventory;

    VolumeChanges(Cluster cluster, Watches<BlockVolume> watches, Inventory inventory) {
        this.cluster = cluster;
        this.watches = watches;
        this.inventory = inventory;
    }

    /** Returns the size, once the volume is served with it. */
    long expand(String volumeId, CapacityRange range) {
        if (range.getRequiredBytes() == 0 && range.getLimitBytes() == 0) {
            throw Refusal.invalid("capacity_range is required");
        }
        SizeRange capacity = SizeRange.of(range);
        try (var watch = watches.open(volumeId)) {
            return Volumes.retrying(() -> {
                BlockVolume seen = Volumes.require(cluster, volumeId);
                boolean encrypted = Encryption.of(seen);
                long presentBytes = Volumes.usableBytes(seen.status().sizeBytes(), encrypted);
                long wanted = capacity.sizeBytes(0, Math.max(presentBytes, Sizes.VOLUME_BYTES_MIN), encrypted);
                BlockVolume volume = watch.until(
                                requestSize(seen, wanted),
                                v -> hasSize(v, wanted) || v.expansionRefusal().isPresent())
                        .orElseThrow(() -> Volumes.missing(volumeId));
                if (!hasSize(volume, wanted)) {
                    throw expansionFailure(volume);
                }
                return Volumes.usableBytes(volume.status().sizeBytes(), encrypted);
            });
        }
    }

    /** Returns once the change is recorded. A new replica is built afterwards, and the volume is Degraded till then. */
    void modify(String volumeId, Map<String, String> attributes) {
        Volumes.retrying(() -> {
            BlockVolume volume = Volumes.require(cluster, volumeId);
            BlockVolumeSpec spec = ClassParameters.change(volume.getSpec(), attributes);
            if (spec.equals(volume.getSpec())) {
                return volume;
            }
            volume.parityRefusal(spec).ifPresent(why -> {
                throw Refusal.invalid(why);
            });
            if (!spec.parity().equals(volume.getSpec().parity())) {
                checkRoomForShards(volume, spec);
            }
            if (spec.replicas() > volume.getSpec().replicas()) {
                checkRoom(volume, spec.replicas());
            }
            BlockVolume changed = cluster.setSpec(volume, spec);
            LOG.info(
                    "changed volume {}: {} replicas, {} IOPS and {} bytes a second at most (0 is no limit)",
                    volumeId,
                    spec.replicas(),
                    spec.iopsLimit(),
                    spec.bytesPerSecondLimit());
            return changed;
        });
    }

    private BlockVolume requestSize(BlockVolume volume, long sizeBytes) {
        if (volume.getSpec().sizeBytes() >= sizeBytes) {
            return volume;
        }
        LOG.info("expanding volume {} to {}", volume.name(), Sizes.format(sizeBytes));
        return cluster.setSpec(volume, volume.getSpec().withSizeBytes(sizeBytes));
    }

    /** Whether the volume has reached the size. It does not wait for a larger one that someone else has asked for. */
    private static boolean hasSize(BlockVolume volume, long sizeBytes) {
        return volume.status().sizeBytes() >= sizeBytes
                && (volume.expanded() || volume.getSpec().sizeBytes() > sizeBytes);
    }

    /** Also puts a refused size back, or the volume would grow once there is room, unknown to Kubernetes. */
    private Refusal expansionFailure(BlockVolume volume) {
        Optional<String> refusal = volume.expansionRefusal();
        if (refusal.isEmpty()) {
            return Volumes.notYet(volume, "expanded");
        }
        cluster.setSpec(volume, volume.getSpec().withSizeBytes(volume.status().sizeBytes()));
        return new Refusal(Status.Code.OUT_OF_RANGE, refusal.get());
    }

    private void checkRoom(BlockVolume volume, int replicas) {
        long nodes = inventory.nodesFor(volume);
        if (nodes < replicas) {
            throw Refusal.invalid("each replica needs its own node with room for "
                    + volume.getSpec().size() + ": " + replicas + " needed, " + nodes
                    + " found. Add pools, or ask for fewer replicas");
        }
    }

    private void checkRoomForShards(BlockVolume volume, BlockVolumeSpec spec) {
        ParityScheme scheme = spec.parityScheme().orElseThrow();
        long bytes = Space.shardBytes(spec.sizeBytes(), scheme);
        long nodes = inventory.nodesWithRoom(volume, bytes).distinct().count();
        if (nodes < scheme.shards()) {
            throw Refusal.invalid("each shard needs its own node with room for " + Sizes.format(bytes) + ": "
                    + scheme.shards() + " needed, " + nodes + " found. Add pools, or ask for fewer shards");
        }
    }
}

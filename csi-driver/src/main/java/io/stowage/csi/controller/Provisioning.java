package io.stowage.csi.controller;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.grpc.Status;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeRecord;
import io.stowage.csi.Access;
import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.Volume;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates and deletes volumes. */
final class Provisioning {
    private static final Logger LOG = LoggerFactory.getLogger(Provisioning.class);
    private static final long SIZE_BYTES_DEFAULT = 1L << 30;
    private static final String CLAIM_NAMESPACE = "csi.storage.k8s.io/pvc/namespace";
    private static final String CLAIM_NAME = "csi.storage.k8s.io/pvc/name";

    private final Cluster cluster;
    private final Watches<BlockVolume> watches;

    Provisioning(Cluster cluster, Watches<BlockVolume> watches) {
        this.cluster = cluster;
        this.watches = watches;
    }

    Volume create(CreateVolumeRequest request) {
        String name = Volumes.resourceName(request.getName());
        ClassParameters parameters =
                ClassParameters.parse(request.getParametersMap(), request.getAttributeClassParametersMap());
        long sizeBytesMin = sizeBytesMin(request, parameters);
        SizeRange capacity = SizeRange.of(request.getCapacityRange());
        try (var watch = watches.open(name)) {
            return Volumes.retrying(() -> {
                BlockVolume volume = cluster.volume(name)
                        .flatMap(found -> awaitDeletion(watch, found))
                        .orElseGet(() -> createResource(
                                name,
                                spec(request, parameters, capacity, sizeBytesMin)
                                        .withShared(request.getVolumeCapabilitiesList().stream()
                                                .map(Access::of)
                                                .anyMatch(use -> use.manyNodes() && use.block())),
                                request.getParametersMap(),
                                parameters));
                checkSame(volume, parameters, capacity, request);
                return Volumes.describe(awaitUsable(watch, volume)).toBuilder()
                        .putAllVolumeContext(parameters.volumeContext().toMap())
                        .build();
            });
        }
    }

    /** Returns once the deletion is recorded. The finalizer keeps the resource until every replica is freed. */
    void delete(String volumeId) {
        Volumes.retrying(() -> {
            Optional<BlockVolume> found = Volumes.find(cluster, volumeId).filter(v -> !v.isMarkedForDeletion());
            found.ifPresent(volume -> {
                List<String> nodes = volume.getSpec().usingNodes();
                if (!nodes.isEmpty()) {
                    throw Refusal.precondition(
                            "volume " + volumeId + " is still attached to " + String.join(", ", nodes));
                }
                cluster.delete(volume);
                LOG.info("deleted volume {}", volumeId);
            });
            return found;
        });
    }

    private static long sizeBytesMin(CreateVolumeRequest request, ClassParameters parameters) {
        List<Access> uses =
                request.getVolumeCapabilitiesList().stream().map(Access::of).toList();
        if (uses.isEmpty()) {
            throw Refusal.invalid("volume_capabilities is required");
        }
        uses.forEach(use -> use.checkFitsNfs(parameters.fsType()));
        return uses.stream()
                .filter(use -> !use.block())
                .mapToLong(use ->
                        use.fsType().or(parameters::fsType).orElse(FsType.EXT4).sizeBytesMin())
                .max()
                .orElse(Sizes.VOLUME_BYTES_MIN);
    }

    /** Looks at the source only for a volume that is not there yet, so a repeated call does not need it. */
    private BlockVolumeSpec spec(
            CreateVolumeRequest request, ClassParameters parameters, SizeRange capacity, long sizeBytesMin) {
        boolean encrypted = parameters.encrypted();
        if (!request.hasVolumeContentSource()) {
            return parameters.spec(capacity.sizeBytes(SIZE_BYTES_DEFAULT, sizeBytesMin, encrypted));
        }
        CloneSources.Found source = CloneSources.find(cluster, request.getVolumeContentSource());
        if (source.encrypted() != encrypted) {
            throw Refusal.invalid(
                    (encrypted
                                    ? "the StorageClass is encrypted, but the source is not"
                                    : "the source is encrypted, but the StorageClass is not")
                            + ". A clone has its source's blocks: use a class like the source's, or copy the files into a new claim");
        }
        long sourceBytes = Volumes.usableBytes(source.sizeBytes(), encrypted);
        BlockVolumeSpec spec = parameters
                .spec(capacity.sizeBytes(sourceBytes, Math.max(sourceBytes, sizeBytesMin), encrypted))
                .withSource(source.source())
                .withFormatted(source.formatted());
        return source.parity().map(scheme -> withSourcesParity(spec, scheme)).orElse(spec);
    }

    /** The class of a claim that was converted names no parity, and must still restore its snapshots. */
    private static BlockVolumeSpec withSourcesParity(BlockVolumeSpec spec, ParityScheme scheme) {
        if (spec.parityScheme().filter(named -> !named.equals(scheme)).isPresent()) {
            throw Refusal.invalid(
                    "the source has parity " + scheme + ", and the StorageClass " + spec.parity()
                            + ". A clone shares its source's shards: use a class like the source's, or copy the files into a new claim");
        }
        return spec.withParityScheme(scheme).withMinReplicas(Math.min(spec.minReplicas(), scheme.replicas()));
    }

    private static Optional<BlockVolume> awaitDeletion(Watches<BlockVolume>.Watch watch, BlockVolume volume) {
        if (!volume.isMarkedForDeletion()) {
            return Optional.of(volume);
        }
        if (watch.until(volume, _ -> false).isPresent()) {
            throw new Refusal(Status.Code.ABORTED, "an earlier volume " + volume.name() + " is still being deleted");
        }
        return Optional.empty();
    }

    private BlockVolume createResource(
            String name, BlockVolumeSpec spec, Map<String, String> parameters, ClassParameters parsed) {
        // A restore shares the shards that its source has left.
        checkEnoughNodes(
                spec.parityScheme()
                        .map(scheme -> spec.restores() ? scheme.dataShards() : scheme.shards())
                        .orElse(spec.replicas()),
                spec.parity());
        String namespace = parameters.getOrDefault(CLAIM_NAMESPACE, "");
        String claimName = parameters.getOrDefault(CLAIM_NAME, "");
        Optional<Cluster.Claim> claim = Names.validForResource(namespace) && Names.validForResource(claimName)
                ? cluster.claim(namespace, claimName)
                : Optional.empty();
        BlockVolume volume = BlockVolume.of(
                name,
                spec.withPreferredNode(claim.map(Cluster.Claim::selectedNode).orElse("")));
        claim.ifPresent(found -> AbandonedVolumes.annotate(volume, namespace, claimName, found.uid()));
        Encryption.mark(volume, parsed.encrypted());
        BlockVolume created = cluster.create(volume);
        LOG.info("created volume {}: {}, {} replicas", name, spec.size(), spec.replicas());
        HasMetadata subject = claim.<HasMetadata>map(found -> new PersistentVolumeClaimBuilder()
                        .withNewMetadata()
                        .withNamespace(namespace)
                        .withName(claimName)
                        .withUid(found.uid())
                        .endMetadata()
                        .build())
                .orElse(created);
        parsed.event().ifPresent(event -> cluster.publish(subject, event));
        return created;
    }

    /** Refuses early. The planner would refuse too, but then each retry would create and delete a resource. */
    private void checkEnoughNodes(int wanted, String parity) {
        long nodes = cluster.cachedPools().stream()
                .filter(StoragePool::takesReplicas)
                .map(pool -> pool.getSpec().node())
                .distinct()
                .count();
        if (nodes < wanted) {
            String member = parity.isEmpty() ? "replica" : "shard";
            throw new Refusal(
                    Status.Code.RESOURCE_EXHAUSTED,
                    "each " + member + " needs its own node with a ready pool: " + wanted + " needed, " + nodes
                            + " found. Add pools, or use a StorageClass with fewer " + member + "s");
        }
    }

    private static void checkSame(
            BlockVolume volume, ClassParameters parameters, SizeRange capacity, CreateVolumeRequest request) {
        BlockVolumeSpec spec = volume.getSpec();
        Volume described = Volumes.describe(volume);
        boolean sameSource = described.getContentSource().equals(request.getVolumeContentSource());
        if (!capacity.admits(described.getCapacityBytes()) || !parameters.match(volume) || !sameSource) {
            throw Refusal.exists("volume " + volume.name() + " exists with another size, source or parameters: "
                    + spec.size() + ", " + spec.replicas() + " replicas"
                    + (spec.parity().isEmpty() ? "" : ", parity " + spec.parity())
                    + (Encryption.of(volume) ? ", encrypted" : ""));
        }
    }

    private BlockVolume awaitUsable(Watches<BlockVolume>.Watch watch, BlockVolume known) {
        BlockVolume volume = watch.until(
                        known, v -> v.usable() || whyUnplaced(v).isPresent())
                .orElseThrow(Cluster::conflict);
        if (volume.usable()) {
            return volume;
        }
        String why = whyUnplaced(volume).orElseThrow(() -> Volumes.notYet(volume, "ready"));
        // Delete it now: after a final error the provisioner assumes that nothing exists, and never cleans up.
        cluster.delete(volume);
        throw new Refusal(Status.Code.RESOURCE_EXHAUSTED, why);
    }

    /** Present only for a volume that has never had a replica in sync, and so holds nothing. */
    private static Optional<String> whyUnplaced(BlockVolume volume) {
        VolumeRecord record = volume.status().record();
        if ((record != null && record.initialized()) || Volumes.usedRaw(volume)) {
            return Optional.empty();
        }
        return volume.status()
                .condition(BlockVolumeStatus.PLACED)
                .filter(placed -> "False".equals(placed.getStatus()))
                .map(Condition::getMessage);
    }
}

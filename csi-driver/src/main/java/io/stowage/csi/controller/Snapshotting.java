package io.stowage.csi.controller;

import com.google.protobuf.Timestamp;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.grpc.Status;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import io.stowage.csi.Calls;
import io.stowage.csi.FsType;
import io.stowage.csi.Page;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.CreateSnapshotRequest;
import io.stowage.csi.v1.ListSnapshotsRequest;
import io.stowage.csi.v1.ListSnapshotsResponse;
import io.stowage.csi.v1.Snapshot;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes, lists and deletes snapshots. */
final class Snapshotting {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshotting.class);
    /** On a snapshot, with the bytes that its volume's claim asked for. */
    private static final String REQUESTED_BYTES = "stowage.io/requested-bytes";

    private static final String USERS_NAMESPACE = "csi.storage.k8s.io/volumesnapshot/namespace";
    private static final String USERS_NAME = "csi.storage.k8s.io/volumesnapshot/name";

    private final Cluster cluster;
    private final Watches<BlockSnapshot> watches;

    Snapshotting(Cluster cluster, Watches<BlockSnapshot> watches) {
        this.cluster = cluster;
        this.watches = watches;
    }

    static Optional<BlockSnapshot> find(Cluster cluster, String snapshotId) {
        return Names.validForVolume(Calls.required("snapshot_id", snapshotId))
                ? cluster.snapshot(snapshotId).filter(snapshot -> !snapshot.temporary())
                : Optional.empty();
    }

    /** Succeeds only once the snapshot is taken, because the caller then lets a frozen application go on. */
    Snapshot take(CreateSnapshotRequest request) {
        String name = Volumes.resourceName(request.getName());
        String volumeId = Calls.required("source_volume_id", request.getSourceVolumeId());
        ParameterReview review = new ParameterReview("VolumeSnapshotClass");
        BlockSnapshotSpec spec =
                new BlockSnapshotSpec(volumeId, null, review.readSnapshotClass(request.getParametersMap()));
        try (var watch = watches.open(name)) {
            return Volumes.retrying(() -> {
                BlockSnapshot requested = cluster.snapshot(name).orElseGet(() -> {
                    Volumes.require(cluster, volumeId);
                    BlockSnapshot created = create(cluster, BlockSnapshot.of(name, spec));
                    review.event().ifPresent(event -> cluster.publish(subject(request, created), event));
                    return created;
                });
                checkSame(requested, spec);
                return answer(watch.until(requested, snapshot -> taken(snapshot) || snapshot.failed())
                        .orElseThrow(Cluster::conflict));
            });
        }
    }

    /**
     * Returns once the deletion is recorded. The finalizer keeps the resource until its copies are freed. A member of a
     * group may go alone, as CSI allows: Velero drops the group at once, and deletes its members one by one.
     */
    static void delete(Cluster cluster, String snapshotId) {
        Volumes.retrying(() -> {
            Optional<BlockSnapshot> found =
                    find(cluster, snapshotId).filter(snapshot -> !snapshot.isMarkedForDeletion());
            found.ifPresent(snapshot -> {
                cluster.delete(snapshot);
                LOG.info("deleted snapshot {}", snapshotId);
            });
            return found;
        });
    }

    void delete(String snapshotId) {
        delete(cluster, snapshotId);
    }

    /** It names no member's group. The snapshotter would otherwise never delete a member that was imported alone. */
    ListSnapshotsResponse list(ListSnapshotsRequest request) {
        Stream<BlockSnapshot> all = request.getSnapshotId().isEmpty()
                ? cluster.snapshots().stream()
                : find(cluster, request.getSnapshotId()).stream();
        String volumeId = request.getSourceVolumeId();
        Page<BlockSnapshot> page = Page.of(
                all.filter(snapshot -> taken(snapshot) && !snapshot.temporary())
                        .filter(snapshot -> volumeId.isEmpty()
                                || volumeId.equals(snapshot.getSpec().volume())),
                request.getStartingToken(),
                request.getMaxEntries());
        var response = ListSnapshotsResponse.newBuilder().setNextToken(page.nextToken());
        page.entries().forEach(snapshot -> response.addEntriesBuilder().setSnapshot(describe(snapshot)));
        return response.build();
    }

    static BlockSnapshot create(Cluster cluster, BlockSnapshot snapshot) {
        String volumeId = snapshot.getSpec().volume();
        cluster.requestedBytes(volumeId)
                .ifPresent(bytes -> snapshot.getMetadata().setAnnotations(Map.of(REQUESTED_BYTES, bytes.toString())));
        BlockSnapshot created = cluster.create(snapshot);
        // An API server drops the fields that its definition lacks, and a plain snapshot would be taken.
        if (!created.getSpec().equals(snapshot.getSpec())) {
            delete(cluster, created.name());
            throw Refusal.precondition(
                    "the cluster's BlockSnapshot definition knows no groups or freezes: upgrade Stowage's CRDs");
        }
        LOG.info("taking snapshot {} of volume {}", snapshot.name(), volumeId);
        return created;
    }

    /** The user's VolumeSnapshot, if the snapshotter has named it. */
    private static HasMetadata subject(CreateSnapshotRequest request, BlockSnapshot snapshot) {
        String namespace = request.getParametersOrDefault(USERS_NAMESPACE, "");
        String name = request.getParametersOrDefault(USERS_NAME, "");
        if (!Names.validForResource(namespace) || !Names.validForResource(name)) {
            return snapshot;
        }
        return new GenericKubernetesResourceBuilder()
                .withApiVersion("snapshot.storage.k8s.io/v1")
                .withKind("VolumeSnapshot")
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                // The snapshotter makes its name from that UID, by which "kubectl describe" finds events.
                .withUid(request.getName().replaceFirst("^snapshot-", ""))
                .endMetadata()
                .build();
    }

    private static void checkSame(BlockSnapshot snapshot, BlockSnapshotSpec spec) {
        if (snapshot.isMarkedForDeletion()) {
            throw new Refusal(
                    Status.Code.ABORTED, "an earlier snapshot " + snapshot.name() + " is still being deleted");
        }
        if (!snapshot.getSpec().volume().equals(spec.volume())) {
            throw Refusal.exists("snapshot " + snapshot.name() + " exists, and is of volume "
                    + snapshot.getSpec().volume());
        }
        if (!snapshot.getSpec().equals(spec)) {
            throw Refusal.exists("snapshot " + snapshot.name() + " exists, and differs in its group or its freeze");
        }
    }

    private Snapshot answer(BlockSnapshot snapshot) {
        String why = snapshot.status().message();
        if (snapshot.failed()) {
            if (!taken(snapshot)) {
                // Delete it now: after a final error the snapshotter assumes that nothing exists, and never cleans up.
                cluster.delete(snapshot);
            }
            throw Refusal.precondition("snapshot " + snapshot.name() + " has failed: " + why);
        }
        if (!taken(snapshot)) {
            throw Refusal.unavailable("snapshot " + snapshot.name() + " is not taken yet: "
                    + (why.isEmpty() ? Volumes.OPERATOR_NOT_ANSWERING : why));
        }
        return describe(snapshot);
    }

    static boolean taken(BlockSnapshot snapshot) {
        return !snapshot.status().takenAt().isEmpty();
    }

    /**
     * The provisioner refuses to restore into a claim that asks for less than this. So it is what the source's claim
     * asked for, if the volume is larger only by our own rounding. A restored volume always gets the whole size.
     */
    private static long restoreBytes(BlockSnapshot snapshot) {
        long sizeBytes = snapshot.status().sizeBytes()
                - Encryption.headerBytes(snapshot.status().encrypted());
        String text = Names.annotation(snapshot, REQUESTED_BYTES);
        long requestedBytes = text.matches("[1-9][0-9]{0,17}") ? Long.parseLong(text) : sizeBytes;
        boolean rounded = sizeBytes - requestedBytes < Sizes.BLOCK_BYTES
                || sizeBytes == Sizes.VOLUME_BYTES_MIN
                || Stream.of(FsType.values()).anyMatch(type -> sizeBytes == type.sizeBytesMin());
        return rounded ? Math.min(requestedBytes, sizeBytes) : sizeBytes;
    }

    static Snapshot describe(BlockSnapshot snapshot) {
        Instant time = Instant.parse(snapshot.status().takenAt());
        return Snapshot.newBuilder()
                .setSnapshotId(snapshot.name())
                .setSourceVolumeId(snapshot.getSpec().volume())
                .setSizeBytes(restoreBytes(snapshot))
                .setCreationTime(
                        Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano()))
                .setReadyToUse(snapshot.ready())
                .build();
    }
}

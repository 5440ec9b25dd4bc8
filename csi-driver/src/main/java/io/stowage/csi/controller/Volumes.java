package io.stowage.csi.controller;

import io.fabric8.kubernetes.api.model.Condition;
import io.grpc.Status;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.csi.Calls;
import io.stowage.csi.NodeLabel;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.Volume;
import io.stowage.resources.Retry;
import io.stowage.resources.StoreException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/** Small steps that several of the controller's calls take. */
final class Volumes {
    static final String OPERATOR_NOT_ANSWERING = "the operator has not answered; check that its pods run";
    private static final int ATTEMPTS_MAX = 10;

    private Volumes() {}

    static Optional<BlockVolume> find(Cluster cluster, String volumeId) {
        return Names.validForVolume(Calls.required("volume_id", volumeId)) && !Names.ofHolder(volumeId)
                ? cluster.volume(volumeId)
                : Optional.empty();
    }

    static BlockVolume require(Cluster cluster, String volumeId) {
        return find(cluster, volumeId)
                .filter(volume -> !volume.isMarkedForDeletion())
                .orElseThrow(() -> missing(volumeId));
    }

    static Refusal missing(String volumeId) {
        return Refusal.notFound("there is no BlockVolume named '" + volumeId + "'");
    }

    /** Repeats a read and the write that depends on it, until there is no conflict. */
    static <T> T retrying(Supplier<T> readAndWrite) {
        try {
            return Retry.onConflict(ATTEMPTS_MAX, readAndWrite);
        } catch (StoreException _) {
            throw new Refusal(Status.Code.ABORTED, "the resource keeps changing; try again");
        }
    }

    /** The answer to a call that timed out, with the reason from the volume's status. */
    static Refusal notYet(BlockVolume volume, String state) {
        String why = volume.status().message();
        if (volume.status().observedGeneration() < volume.getMetadata().getGeneration()) {
            why = OPERATOR_NOT_ANSWERING;
        } else if (volume.status().target() != null
                && !volume.status().target().message().isEmpty()) {
            why = volume.status().target().message();
        } else if (volume.getSpec().shared() && why.isEmpty()) {
            why = volume.status()
                    .condition(BlockVolumeStatus.ATTACHED)
                    .map(Condition::getMessage)
                    .orElse("");
        }
        return Refusal.unavailable(
                "volume " + volume.name() + " is not " + state + " yet" + (why.isEmpty() ? "" : ": " + why));
    }

    /**
     * Whether the volume was attached as a raw device. A clone inherits {@code formatted}, so there it proves nothing.
     */
    static boolean usedRaw(BlockVolume volume) {
        return volume.getSpec().formatted() && volume.getSpec().source() == null;
    }

    /** Kubernetes' names pass unchanged. CSI allows more, and those get a name that is the same each time. */
    static String resourceName(String requested) {
        return Names.validForVolume(Calls.required("name", requested)) && !Names.ofHolder(requested)
                ? requested
                : "csi-" + UUID.nameUUIDFromBytes(requested.getBytes(StandardCharsets.UTF_8));
    }

    /** What is left for the user of a volume or snapshot of that size. */
    static long usableBytes(long sizeBytes, boolean encrypted) {
        return Math.max(0, sizeBytes - Encryption.headerBytes(encrypted));
    }

    static Volume describe(BlockVolume volume) {
        var description = Volume.newBuilder()
                .setVolumeId(volume.name())
                .setCapacityBytes(usableBytes(volume.getSpec().sizeBytes(), Encryption.of(volume)))
                .addAccessibleTopology(NodeLabel.TOPOLOGY);
        CloneSources.describe(volume.getSpec()).ifPresent(description::setContentSource);
        return description.build();
    }
}

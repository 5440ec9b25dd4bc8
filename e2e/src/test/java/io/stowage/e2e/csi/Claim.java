package io.stowage.e2e.csi;

import io.stowage.csi.PublishContext;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.v1.CapacityRange;
import io.stowage.csi.v1.NodeExpandVolumeRequest;
import io.stowage.csi.v1.NodeGetVolumeStatsRequest;
import io.stowage.csi.v1.NodePublishVolumeRequest;
import io.stowage.csi.v1.NodeStageVolumeRequest;
import io.stowage.csi.v1.NodeUnpublishVolumeRequest;
import io.stowage.csi.v1.NodeUnstageVolumeRequest;
import io.stowage.csi.v1.VolumeCapability;
import io.stowage.csi.v1.VolumeCapability.AccessMode.Mode;
import io.stowage.csi.v1.VolumeUsage;
import java.util.List;
import java.util.Map;

/** The kubelet's calls for one attached volume. */
record Claim(
        GuestPlugin plugin,
        String name,
        PublishContext context,
        VolumeCapability capability,
        VolumeContext attributes,
        Map<String, String> secret) {
    /** Exempt from trims, which would get in the way of a test that unmounts by hand. */
    Claim(GuestPlugin plugin, String name, PublishContext context, VolumeCapability capability) {
        this(plugin, name, context, capability, new VolumeContext(false, false), Map.of());
    }

    static VolumeCapability filesystem(String type, String... mountOptions) {
        var capability = VolumeCapability.newBuilder();
        capability.getAccessModeBuilder().setMode(Mode.SINGLE_NODE_MULTI_WRITER);
        capability.getMountBuilder().setFsType(type).addAllMountFlags(List.of(mountOptions));
        return capability.build();
    }

    /** ReadWriteOncePod. */
    static VolumeCapability rawForOnePod() {
        var capability = VolumeCapability.newBuilder().setBlock(VolumeCapability.BlockVolume.getDefaultInstance());
        capability.getAccessModeBuilder().setMode(Mode.SINGLE_NODE_SINGLE_WRITER);
        return capability.build();
    }

    Claim as(VolumeCapability other) {
        return new Claim(plugin, name, context, other, attributes, secret);
    }

    Claim trimmed() {
        return new Claim(plugin, name, context, capability, new VolumeContext(true, false), secret);
    }

    /** The Secret goes with every call that takes one. */
    Claim withSecret(Map<String, String> other) {
        return new Claim(plugin, name, context, capability, attributes, other);
    }

    String stagingPath() {
        return GuestPlugin.KUBELET_DIR + "/staging/" + name;
    }

    String podPath(String pod) {
        return GuestPlugin.KUBELET_DIR + "/pods/" + pod + "/" + name;
    }

    /** Returns the staging path. */
    String stage() {
        plugin.calls()
                .nodeStageVolume(NodeStageVolumeRequest.newBuilder()
                        .setVolumeId(name)
                        .putAllPublishContext(context.toMap())
                        .putAllVolumeContext(attributes.toMap())
                        .setStagingTargetPath(stagingPath())
                        .setVolumeCapability(capability)
                        .putAllSecrets(secret)
                        .build());
        return stagingPath();
    }

    void unstage() {
        plugin.calls()
                .nodeUnstageVolume(NodeUnstageVolumeRequest.newBuilder()
                        .setVolumeId(name)
                        .setStagingTargetPath(stagingPath())
                        .build());
    }

    /** Returns the pod's path. */
    String publish(String pod, boolean readOnly) {
        plugin.calls()
                .nodePublishVolume(NodePublishVolumeRequest.newBuilder()
                        .setVolumeId(name)
                        .setStagingTargetPath(stagingPath())
                        .setTargetPath(podPath(pod))
                        .setVolumeCapability(capability)
                        .setReadonly(readOnly)
                        .putAllSecrets(secret)
                        .putAllPublishContext(context.toMap())
                        .putAllVolumeContext(attributes.toMap())
                        .build());
        return podPath(pod);
    }

    void unpublish(String pod) {
        plugin.calls()
                .nodeUnpublishVolume(NodeUnpublishVolumeRequest.newBuilder()
                        .setVolumeId(name)
                        .setTargetPath(podPath(pod))
                        .build());
    }

    /** Bytes first, then inodes. */
    List<VolumeUsage> usage(String path) {
        return plugin.calls()
                .nodeGetVolumeStats(NodeGetVolumeStatsRequest.newBuilder()
                        .setVolumeId(name)
                        .setVolumePath(path)
                        .build())
                .getUsageList();
    }

    long expand(String path, long sizeBytes) {
        return plugin.calls()
                .nodeExpandVolume(NodeExpandVolumeRequest.newBuilder()
                        .setVolumeId(name)
                        .setVolumePath(path)
                        .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(sizeBytes))
                        .putAllSecrets(secret)
                        .build())
                .getCapacityBytes();
    }
}

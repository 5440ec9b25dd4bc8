package io.stowage.csi.node;

import static io.stowage.csi.node.VolumeLocks.clientKey;
import static io.stowage.csi.node.host.RequestFields.path;
import static io.stowage.csi.node.host.RequestFields.volume;
import static io.stowage.csi.node.host.RequestFields.volumePath;

import io.grpc.Context;
import io.grpc.stub.StreamObserver;
import io.stowage.crds.NfsServers;
import io.stowage.csi.Access;
import io.stowage.csi.Calls;
import io.stowage.csi.NodeLabel;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.nfs.NfsMounts;
import io.stowage.csi.v1.NodeExpandVolumeRequest;
import io.stowage.csi.v1.NodeExpandVolumeResponse;
import io.stowage.csi.v1.NodeGetCapabilitiesRequest;
import io.stowage.csi.v1.NodeGetCapabilitiesResponse;
import io.stowage.csi.v1.NodeGetInfoRequest;
import io.stowage.csi.v1.NodeGetInfoResponse;
import io.stowage.csi.v1.NodeGetVolumeStatsRequest;
import io.stowage.csi.v1.NodeGetVolumeStatsResponse;
import io.stowage.csi.v1.NodeGrpc;
import io.stowage.csi.v1.NodePublishVolumeRequest;
import io.stowage.csi.v1.NodePublishVolumeResponse;
import io.stowage.csi.v1.NodeServiceCapability.RPC;
import io.stowage.csi.v1.NodeStageVolumeRequest;
import io.stowage.csi.v1.NodeStageVolumeResponse;
import io.stowage.csi.v1.NodeUnpublishVolumeRequest;
import io.stowage.csi.v1.NodeUnpublishVolumeResponse;
import io.stowage.csi.v1.NodeUnstageVolumeRequest;
import io.stowage.csi.v1.NodeUnstageVolumeResponse;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Runs each of the kubelet's requests under its volume's lock. */
final class NodeService extends NodeGrpc.NodeImplBase {
    private static final List<RPC.Type> CAPABILITIES = List.of(
            RPC.Type.STAGE_UNSTAGE_VOLUME,
            RPC.Type.GET_VOLUME_STATS,
            RPC.Type.EXPAND_VOLUME,
            RPC.Type.SINGLE_NODE_MULTI_WRITER);

    private final String node;
    private final Staging staging;
    private final Unstaging unstaging;
    private final Publishing publishing;
    private final Expansion expansion;
    private final Trimmer trimmer;
    private final Freezer freezer;
    private final VolumeLocks locks;
    private final NfsMounts nfs;

    /** The volumes that are staged for their NFS server, each with its staging path. */
    private final MarkerFiles nfsServers;

    NodeService(
            String node,
            Staging staging,
            Unstaging unstaging,
            Publishing publishing,
            Expansion expansion,
            Trimmer trimmer,
            Freezer freezer,
            VolumeLocks locks,
            NfsMounts nfs,
            MarkerFiles nfsServers) {
        this.nfs = nfs;
        this.nfsServers = nfsServers;
        this.node = node;
        this.staging = staging;
        this.unstaging = unstaging;
        this.publishing = publishing;
        this.expansion = expansion;
        this.trimmer = trimmer;
        this.freezer = freezer;
        this.locks = locks;
    }

    @Override
    public void nodeGetCapabilities(
            NodeGetCapabilitiesRequest request, StreamObserver<NodeGetCapabilitiesResponse> observer) {
        var response = NodeGetCapabilitiesResponse.newBuilder();
        CAPABILITIES.forEach(
                type -> response.addCapabilitiesBuilder().getRpcBuilder().setType(type));
        Calls.reply(observer, response.build());
    }

    @Override
    public void nodeGetInfo(NodeGetInfoRequest request, StreamObserver<NodeGetInfoResponse> observer) {
        Calls.reply(
                observer,
                NodeGetInfoResponse.newBuilder()
                        .setNodeId(node)
                        .setAccessibleTopology(NodeLabel.TOPOLOGY)
                        .build());
    }

    @Override
    public void nodeStageVolume(NodeStageVolumeRequest request, StreamObserver<NodeStageVolumeResponse> observer) {
        Calls.answer("stage " + request.getVolumeId(), observer, () -> {
            Path point = path("staging_target_path", request.getStagingTargetPath());
            Access access = Access.of(request.getVolumeCapability());
            String volume = volume(request.getVolumeId());
            Optional<InetAddress> server = PublishContext.nfsServerIn(request.getPublishContextMap());
            if (server.isPresent()) {
                exclusively(clientKey(volume), () -> nfs.stage(volume, server.get(), access, point));
                return NodeStageVolumeResponse.getDefaultInstance();
            }
            VolumeContext attributes = VolumeContext.parse(request.getVolumeContextMap());
            PublishContext context =
                    PublishContext.parse(request.getPublishContextMap()).with(attributes);
            exclusively(volume, () -> {
                if (NfsServers.isHandle(request.getVolumeId())) {
                    nfsServers.put(volume, point.toString());
                } else {
                    nfsServers.remove(volume);
                }
                trimmer.setExempt(volume, !attributes.trim());
                staging.stage(volume, context, access, point, request.getSecretsMap());
            });
            return NodeStageVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void nodeUnstageVolume(
            NodeUnstageVolumeRequest request, StreamObserver<NodeUnstageVolumeResponse> observer) {
        Calls.answer("unstage " + request.getVolumeId(), observer, () -> {
            Path point = path("staging_target_path", request.getStagingTargetPath());
            String volume = volume(request.getVolumeId());
            boolean forServer = NfsServers.isHandle(request.getVolumeId());
            if (!forServer && nfs.volumes().contains(volume)) {
                exclusively(clientKey(volume), () -> {
                    publishing.clearScratch(clientKey(volume));
                    nfs.unstage(volume, point);
                });
            }
            // A client must not end the session of a server on its own node.
            if (forServer || !nfsServers.has(volume)) {
                exclusively(volume, () -> unstageDisk(volume, forServer, point));
            }
            return NodeUnstageVolumeResponse.getDefaultInstance();
        });
    }

    private void unstageDisk(String volume, boolean forServer, Path point) {
        if (forServer || !nfsServers.has(volume)) {
            freezer.release(volume);
            trimmer.release(point);
            publishing.clearScratch(volume);
            unstaging.unstage(volume, point);
            trimmer.forget(volume);
            nfsServers.remove(volume);
        }
    }

    @Override
    public void nodePublishVolume(
            NodePublishVolumeRequest request, StreamObserver<NodePublishVolumeResponse> observer) {
        Calls.answer("publish " + request.getVolumeId(), observer, () -> {
            Path target = path("target_path", request.getTargetPath());
            Access access = Access.of(request.getVolumeCapability());
            String volume = volume(request.getVolumeId());
            if (request.getStagingTargetPath().isEmpty()) {
                throw Refusal.precondition("staging_target_path is required");
            }
            Path point = path("staging_target_path", request.getStagingTargetPath());
            boolean readOnly = request.getReadonly() || access.readOnly();
            Optional<InetAddress> server = PublishContext.nfsServerIn(request.getPublishContextMap());
            if (server.isPresent()) {
                exclusively(clientKey(volume), () -> {
                    nfs.stage(volume, server.get(), access, point);
                    publishing.publishNfs(clientKey(volume), readOnly, NfsMounts.pointIn(point), target);
                });
                return NodePublishVolumeResponse.getDefaultInstance();
            }
            VolumeContext attributes = VolumeContext.parse(request.getVolumeContextMap());
            exclusively(volume, () -> {
                if (!publishing.isPublished(volume, target)) {
                    staging.refresh(
                            volume,
                            () -> PublishContext.parse(request.getPublishContextMap())
                                    .with(attributes),
                            access,
                            point,
                            request.getSecretsMap());
                }
                trimmer.setExempt(volume, !attributes.trim());
                publishing.publish(volume, access, readOnly, point, target);
            });
            return NodePublishVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void nodeUnpublishVolume(
            NodeUnpublishVolumeRequest request, StreamObserver<NodeUnpublishVolumeResponse> observer) {
        Calls.answer("unpublish " + request.getVolumeId(), observer, () -> {
            Path target = path("target_path", request.getTargetPath());
            String volume = volume(request.getVolumeId());
            if (nfs.isAt(target)) {
                exclusively(clientKey(volume), () -> {
                    nfs.detach(target);
                    publishing.unpublish(clientKey(volume), target);
                });
                return NodeUnpublishVolumeResponse.getDefaultInstance();
            }
            exclusively(volume, () -> {
                trimmer.release(target);
                publishing.unpublish(volume, target);
            });
            return NodeUnpublishVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void nodeGetVolumeStats(
            NodeGetVolumeStatsRequest request, StreamObserver<NodeGetVolumeStatsResponse> observer) {
        Calls.answer("measure " + request.getVolumeId(), observer, () -> {
            Path point = volumePath(request.getVolumeId(), request.getVolumePath());
            return NodeGetVolumeStatsResponse.newBuilder()
                    .addAllUsage(
                            nfs.isAt(point)
                                    ? publishing.filesystemUsage(point)
                                    : publishing.usage(volume(request.getVolumeId()), point))
                    .build();
        });
    }

    @Override
    public void nodeExpandVolume(NodeExpandVolumeRequest request, StreamObserver<NodeExpandVolumeResponse> observer) {
        Calls.answer("grow " + request.getVolumeId(), observer, () -> {
            Path point = volumePath(request.getVolumeId(), request.getVolumePath());
            String volume = volume(request.getVolumeId());
            long requiredBytes = request.getCapacityRange().getRequiredBytes();
            var response = NodeExpandVolumeResponse.newBuilder();
            if (nfs.isAt(point)) {
                // The plugin on the server's node grows the filesystem.
                return response.setCapacityBytes(requiredBytes).build();
            }
            exclusively(
                    volume,
                    () -> response.setCapacityBytes(
                            expansion.expand(volume, point, requiredBytes, request.getSecretsMap())));
            return response.build();
        });
    }

    /**
     * Runs outside the call's gRPC context. Otherwise a cancelled call would cancel the questions to the agent too, and
     * the agent would seem to be away.
     */
    private void exclusively(String volume, Runnable operation) {
        Context.ROOT.run(() -> locks.run(volume, operation));
    }
}

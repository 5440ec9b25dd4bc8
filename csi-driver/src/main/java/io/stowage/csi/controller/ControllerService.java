package io.stowage.csi.controller;

import io.grpc.stub.StreamObserver;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.csi.Access;
import io.stowage.csi.Calls;
import io.stowage.csi.v1.ControllerExpandVolumeRequest;
import io.stowage.csi.v1.ControllerExpandVolumeResponse;
import io.stowage.csi.v1.ControllerGetCapabilitiesRequest;
import io.stowage.csi.v1.ControllerGetCapabilitiesResponse;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.ControllerModifyVolumeRequest;
import io.stowage.csi.v1.ControllerModifyVolumeResponse;
import io.stowage.csi.v1.ControllerPublishVolumeRequest;
import io.stowage.csi.v1.ControllerPublishVolumeResponse;
import io.stowage.csi.v1.ControllerServiceCapability.RPC;
import io.stowage.csi.v1.ControllerUnpublishVolumeRequest;
import io.stowage.csi.v1.ControllerUnpublishVolumeResponse;
import io.stowage.csi.v1.CreateSnapshotRequest;
import io.stowage.csi.v1.CreateSnapshotResponse;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.CreateVolumeResponse;
import io.stowage.csi.v1.DeleteSnapshotRequest;
import io.stowage.csi.v1.DeleteSnapshotResponse;
import io.stowage.csi.v1.DeleteVolumeRequest;
import io.stowage.csi.v1.DeleteVolumeResponse;
import io.stowage.csi.v1.GetCapacityRequest;
import io.stowage.csi.v1.GetCapacityResponse;
import io.stowage.csi.v1.ListSnapshotsRequest;
import io.stowage.csi.v1.ListSnapshotsResponse;
import io.stowage.csi.v1.ListVolumesRequest;
import io.stowage.csi.v1.ListVolumesResponse;
import io.stowage.csi.v1.ValidateVolumeCapabilitiesRequest;
import io.stowage.csi.v1.ValidateVolumeCapabilitiesResponse;
import java.util.List;
import java.util.Map;

/** Keeps no state and takes no locks: every write is a compare-and-set, so calls may repeat and overlap. */
final class ControllerService extends ControllerGrpc.ControllerImplBase {
    private static final List<RPC.Type> CAPABILITIES = List.of(
            RPC.Type.CREATE_DELETE_VOLUME,
            RPC.Type.PUBLISH_UNPUBLISH_VOLUME,
            RPC.Type.LIST_VOLUMES,
            RPC.Type.GET_CAPACITY,
            RPC.Type.CREATE_DELETE_SNAPSHOT,
            RPC.Type.LIST_SNAPSHOTS,
            RPC.Type.CLONE_VOLUME,
            RPC.Type.EXPAND_VOLUME,
            RPC.Type.SINGLE_NODE_MULTI_WRITER,
            RPC.Type.MODIFY_VOLUME);

    private final Provisioning provisioning;
    private final Attaching attaching;
    private final Inventory inventory;
    private final VolumeChanges changes;
    private final Snapshotting snapshotting;

    ControllerService(Cluster cluster, Watches<BlockVolume> watches, Watches<BlockSnapshot> snapshotWatches) {
        provisioning = new Provisioning(cluster, watches);
        attaching = new Attaching(cluster, watches);
        inventory = new Inventory(cluster);
        changes = new VolumeChanges(cluster, watches, inventory);
        snapshotting = new Snapshotting(cluster, snapshotWatches);
    }

    @Override
    public void controllerGetCapabilities(
            ControllerGetCapabilitiesRequest request, StreamObserver<ControllerGetCapabilitiesResponse> observer) {
        var response = ControllerGetCapabilitiesResponse.newBuilder();
        CAPABILITIES.forEach(
                type -> response.addCapabilitiesBuilder().getRpcBuilder().setType(type));
        Calls.reply(observer, response.build());
    }

    @Override
    public void createVolume(CreateVolumeRequest request, StreamObserver<CreateVolumeResponse> observer) {
        Calls.answer(
                "create " + request.getName(),
                observer,
                () -> CreateVolumeResponse.newBuilder()
                        .setVolume(provisioning.create(request))
                        .build());
    }

    @Override
    public void deleteVolume(DeleteVolumeRequest request, StreamObserver<DeleteVolumeResponse> observer) {
        Calls.answer("delete " + request.getVolumeId(), observer, () -> {
            provisioning.delete(request.getVolumeId());
            return DeleteVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void controllerPublishVolume(
            ControllerPublishVolumeRequest request, StreamObserver<ControllerPublishVolumeResponse> observer) {
        Calls.answer("attach " + request.getVolumeId(), observer, () -> {
            Map<String, String> context = attaching.attach(
                    request.getVolumeId(),
                    Calls.required("node_id", request.getNodeId()),
                    Access.of(request.getVolumeCapability()));
            return ControllerPublishVolumeResponse.newBuilder()
                    .putAllPublishContext(context)
                    .build();
        });
    }

    @Override
    public void controllerUnpublishVolume(
            ControllerUnpublishVolumeRequest request, StreamObserver<ControllerUnpublishVolumeResponse> observer) {
        Calls.answer("detach " + request.getVolumeId(), observer, () -> {
            attaching.detach(request.getVolumeId(), request.getNodeId());
            return ControllerUnpublishVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void validateVolumeCapabilities(
            ValidateVolumeCapabilitiesRequest request, StreamObserver<ValidateVolumeCapabilitiesResponse> observer) {
        Calls.answer("validate " + request.getVolumeId(), observer, () -> inventory.validate(request));
    }

    @Override
    public void listVolumes(ListVolumesRequest request, StreamObserver<ListVolumesResponse> observer) {
        Calls.answer("list", observer, () -> inventory.list(request));
    }

    @Override
    public void getCapacity(GetCapacityRequest request, StreamObserver<GetCapacityResponse> observer) {
        Calls.answer("capacity", observer, () -> inventory.capacity(request));
    }

    @Override
    public void controllerExpandVolume(
            ControllerExpandVolumeRequest request, StreamObserver<ControllerExpandVolumeResponse> observer) {
        Calls.answer(
                "expand " + request.getVolumeId(),
                observer,
                () -> ControllerExpandVolumeResponse.newBuilder()
                        .setCapacityBytes(changes.expand(request.getVolumeId(), request.getCapacityRange()))
                        // For a raw device too: the node's kernel has to ask for the size again.
                        .setNodeExpansionRequired(true)
                        .build());
    }

    @Override
    public void controllerModifyVolume(
            ControllerModifyVolumeRequest request, StreamObserver<ControllerModifyVolumeResponse> observer) {
        Calls.answer("modify " + request.getVolumeId(), observer, () -> {
            changes.modify(request.getVolumeId(), request.getAttributeClassParametersMap());
            return ControllerModifyVolumeResponse.getDefaultInstance();
        });
    }

    @Override
    public void createSnapshot(CreateSnapshotRequest request, StreamObserver<CreateSnapshotResponse> observer) {
        Calls.answer(
                "take snapshot " + request.getName(),
                observer,
                () -> CreateSnapshotResponse.newBuilder()
                        .setSnapshot(snapshotting.take(request))
                        .build());
    }

    @Override
    public void deleteSnapshot(DeleteSnapshotRequest request, StreamObserver<DeleteSnapshotResponse> observer) {
        Calls.answer("delete snapshot " + request.getSnapshotId(), observer, () -> {
            snapshotting.delete(request.getSnapshotId());
            return DeleteSnapshotResponse.getDefaultInstance();
        });
    }

    @Override
    public void listSnapshots(ListSnapshotsRequest request, StreamObserver<ListSnapshotsResponse> observer) {
        Calls.answer("list snapshots", observer, () -> snapshotting.list(request));
    }
}

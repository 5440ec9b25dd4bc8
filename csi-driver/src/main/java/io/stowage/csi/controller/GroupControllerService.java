package io.stowage.csi.controller;

import io.grpc.stub.StreamObserver;
import io.stowage.crds.BlockSnapshot;
import io.stowage.csi.Calls;
import io.stowage.csi.v1.CreateVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.CreateVolumeGroupSnapshotResponse;
import io.stowage.csi.v1.DeleteVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.DeleteVolumeGroupSnapshotResponse;
import io.stowage.csi.v1.GetVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.GetVolumeGroupSnapshotResponse;
import io.stowage.csi.v1.GroupControllerGetCapabilitiesRequest;
import io.stowage.csi.v1.GroupControllerGetCapabilitiesResponse;
import io.stowage.csi.v1.GroupControllerGrpc;
import io.stowage.csi.v1.GroupControllerServiceCapability;

/** CSI's group controller. As in {@link ControllerService}, calls may repeat and overlap. */
final class GroupControllerService extends GroupControllerGrpc.GroupControllerImplBase {
    private final GroupSnapshotting groups;

    GroupControllerService(Cluster cluster, Watches<BlockSnapshot> watches) {
        groups = new GroupSnapshotting(cluster, watches);
    }

    @Override
    public void groupControllerGetCapabilities(
            GroupControllerGetCapabilitiesRequest request,
            StreamObserver<GroupControllerGetCapabilitiesResponse> observer) {
        var response = GroupControllerGetCapabilitiesResponse.newBuilder();
        response.addCapabilitiesBuilder()
                .getRpcBuilder()
                .setType(GroupControllerServiceCapability.RPC.Type.CREATE_DELETE_GET_VOLUME_GROUP_SNAPSHOT);
        Calls.reply(observer, response.build());
    }

    @Override
    public void createVolumeGroupSnapshot(
            CreateVolumeGroupSnapshotRequest request, StreamObserver<CreateVolumeGroupSnapshotResponse> observer) {
        Calls.answer(
                "take group " + request.getName(),
                observer,
                () -> CreateVolumeGroupSnapshotResponse.newBuilder()
                        .setGroupSnapshot(groups.take(request))
                        .build());
    }

    @Override
    public void getVolumeGroupSnapshot(
            GetVolumeGroupSnapshotRequest request, StreamObserver<GetVolumeGroupSnapshotResponse> observer) {
        Calls.answer(
                "get group " + request.getGroupSnapshotId(),
                observer,
                () -> GetVolumeGroupSnapshotResponse.newBuilder()
                        .setGroupSnapshot(groups.get(request.getGroupSnapshotId(), request.getSnapshotIdsList()))
                        .build());
    }

    @Override
    public void deleteVolumeGroupSnapshot(
            DeleteVolumeGroupSnapshotRequest request, StreamObserver<DeleteVolumeGroupSnapshotResponse> observer) {
        Calls.answer("delete group " + request.getGroupSnapshotId(), observer, () -> {
            groups.delete(request.getGroupSnapshotId(), request.getSnapshotIdsList());
            return DeleteVolumeGroupSnapshotResponse.getDefaultInstance();
        });
    }
}

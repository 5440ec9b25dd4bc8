package io.stowage.csi.controller;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.Names;
import io.stowage.csi.v1.CreateVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.DeleteVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.GetVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.GroupControllerGrpc;
import io.stowage.csi.v1.ListSnapshotsRequest;
import io.stowage.csi.v1.Snapshot;
import io.stowage.csi.v1.VolumeGroupSnapshot;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GroupSnapshottingTest extends ControllerFixture {
    private GroupControllerGrpc.GroupControllerBlockingStub groups;

    @BeforeEach
    void createVolumes() {
        groups = GroupControllerGrpc.newBlockingStub(channel);
        List.of("a", "b", "c").forEach(name -> create(request(name, 2 * GI)));
    }

    private VolumeGroupSnapshot take(String name, Map<String, String> parameters, String... volumes) {
        return groups.createVolumeGroupSnapshot(CreateVolumeGroupSnapshotRequest.newBuilder()
                        .setName(name)
                        .putAllParameters(parameters)
                        .addAllSourceVolumeIds(List.of(volumes))
                        .build())
                .getGroupSnapshot();
    }

    private VolumeGroupSnapshot take(String... volumes) {
        return take("g", Map.of(), volumes);
    }

    private VolumeGroupSnapshot get(String... ids) {
        return groups.getVolumeGroupSnapshot(GetVolumeGroupSnapshotRequest.newBuilder()
                        .setGroupSnapshotId("g")
                        .addAllSnapshotIds(List.of(ids))
                        .build())
                .getGroupSnapshot();
    }

    private void deleteGroup(String... ids) {
        groups.deleteVolumeGroupSnapshot(DeleteVolumeGroupSnapshotRequest.newBuilder()
                .setGroupSnapshotId("g")
                .addAllSnapshotIds(List.of(ids))
                .build());
    }

    @Test
    void aGroupIsTakenOnceAndOutlivesItsVolumes() {
        VolumeGroupSnapshot group = take("b", "a");
        delete("a");

        assertThat(group.getReadyToUse()).isTrue();
        assertThat(group.getSnapshotsList())
                .map(member ->
                        member.getSnapshotId() + " " + member.getSourceVolumeId() + " " + member.getGroupSnapshotId())
                .containsExactly("g-a a g", "g-b b g");
        assertThat(take("a", "b")).isEqualTo(group).isEqualTo(get("g-b", "g-a"));

        deleteGroup("g-a", "g-b");
        deleteGroup("g-a", "g-b");
        assertThat(cluster.snapshots).isEmpty();
        assertRefused(NOT_FOUND, () -> get("g-a", "g-b"));
    }

    @Test
    void aRequestThatDiffersFromTheGroupChangesNothing() {
        take("a", "b");

        assertRefused(ALREADY_EXISTS, () -> take("a"));
        assertRefused(ALREADY_EXISTS, () -> take("c"));
        assertRefused(ALREADY_EXISTS, () -> take("g", Map.of("freeze", "true"), "a", "b"));
        assertRefused(INVALID_ARGUMENT, () -> get("g-a")).contains("g-a, g-b");
        assertRefused(INVALID_ARGUMENT, () -> deleteGroup("g-a", "g-b", "g-c"));
        assertThat(cluster.snapshots).containsOnlyKeys("g-a", "g-b");
    }

    @Test
    void deletingAGroupFindsTheMembersThatARecoveryBroughtBack() {
        snapshot("a", "g-a");
        snapshot("b", "g-b");
        cluster.snapshots.get("g-a").getMetadata().setAnnotations(Map.of(Names.RECOVERED_ANNOTATION, "id"));

        deleteGroup("g-a", "g-b");

        assertThat(cluster.snapshots).containsOnlyKeys("g-b");
    }

    @Test
    void badInputMakesNothing() {
        snapshot("a", "g-c");

        assertRefused(INVALID_ARGUMENT, this::take).contains("source_volume_ids");
        assertRefused(INVALID_ARGUMENT, () -> take("a", "a")).contains("twice");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> take(IntStream.range(0, 33).mapToObj(i -> "v" + i).toArray(String[]::new)))
                .contains("1 to 32");
        assertRefused(INVALID_ARGUMENT, () -> take("g", Map.of("frieze", "true"), "a"))
                .contains("VolumeGroupSnapshotClass", "frieze");
        assertRefused(NOT_FOUND, () -> take("a", "missing"));
        assertRefused(NOT_FOUND, () -> take("a", "No/Such"));
        assertRefused(ALREADY_EXISTS, () -> take("a", "c")).contains("g-c");
        assertThat(cluster.snapshots).containsOnlyKeys("g-c");
    }

    @Test
    void aGroupThatFailsLeavesNothingAndCanBeTriedAgain() {
        cluster.snapshotStatus = "{'phase': 'Pending', 'message': 'no target yet'}";
        assertRefused(UNAVAILABLE, () -> take("a", "b")).contains("no target yet");

        cluster.snapshotStatus = "{'phase': 'Failed', 'message': 'too late'}";
        cluster.planSnapshot("g-b");
        assertRefused(FAILED_PRECONDITION, () -> take("a", "b")).contains("too late");
        assertThat(cluster.snapshots).isEmpty();

        cluster.snapshotStatus = FakeCluster.TAKEN;
        assertThat(take("a", "b").getSnapshotsCount()).isEqualTo(2);
    }

    @Test
    void aCallThatWasCutShortIsFinishedByTheNext() {
        cluster.snapshotStatus = "{'phase': 'Pending'}";
        cluster.unansweredWrite = cluster.writes + 1;
        assertRefused(UNAVAILABLE, () -> take("a", "b"));
        assertThat(cluster.snapshots).containsOnlyKeys("g-a");

        assertRefused(UNAVAILABLE, () -> take("a", "b")).contains("not taken yet");
        assertThat(cluster.snapshots).containsOnlyKeys("g-a", "g-b");
    }

    @Test
    void aMemberCanBeDeletedAloneAndIsNeverTakenAgain() {
        take("a", "b");
        assertThat(controller
                        .listSnapshots(ListSnapshotsRequest.getDefaultInstance())
                        .getEntriesList())
                .map(entry -> entry.getSnapshot().getGroupSnapshotId())
                .containsExactly("", "");

        deleteSnapshot("g-a");

        assertRefused(FAILED_PRECONDITION, () -> take("a", "b")).contains("deleted");
        assertRefused(FAILED_PRECONDITION, () -> get("g-a", "g-b"));
        assertThat(cluster.snapshots).containsOnlyKeys("g-b");
    }

    @Test
    void longNamesStayApart() {
        VolumeGroupSnapshot group = take("g".repeat(128), Map.of("freeze", "true"), "a", "b");

        assertThat(group.getSnapshotsList())
                .map(Snapshot::getSnapshotId)
                .doesNotHaveDuplicates()
                .allMatch(Names::validForVolume);
        assertThat(cluster.snapshots.values())
                .hasSize(2)
                .allMatch(member -> member.getSpec().freeze());
    }
}

package io.stowage.csi.controller;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.RAW;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import io.stowage.crds.VolumeSource;
import io.stowage.csi.v1.CapacityRange;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.ListSnapshotsRequest;
import io.stowage.csi.v1.Snapshot;
import io.stowage.csi.v1.Volume;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshottingTest extends ControllerFixture {
    @BeforeEach
    void createVolume() {
        create(request("v", 2 * GI));
    }

    static CreateVolumeRequest.Builder fromSnapshot(String snapshot, long sizeBytes) {
        var request = request("clone", sizeBytes);
        request.getVolumeContentSourceBuilder().getSnapshotBuilder().setSnapshotId(snapshot);
        return request;
    }

    private static CreateVolumeRequest.Builder fromVolume(String volume) {
        var request = request("clone", 0);
        request.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(volume);
        return request;
    }

    private List<String> list(ListSnapshotsRequest.Builder request) {
        return controller.listSnapshots(request.build()).getEntriesList().stream()
                .map(entry -> entry.getSnapshot().getSnapshotId())
                .toList();
    }

    @Test
    void aSnapshotOutlivesItsVolume() {
        Snapshot snapshot = snapshot("v", "s");
        delete("v");

        assertThat(snapshot("v", "s")).isEqualTo(snapshot);
        assertThat(snapshot.getReadyToUse()).isTrue();
        assertThat(snapshot.getSizeBytes()).isEqualTo(2 * GI);
        assertThat(snapshot.getCreationTime().getSeconds()).isEqualTo(1_767_323_045);
        assertRefused(NOT_FOUND, () -> snapshot("v", "another"));
        assertRefused(ALREADY_EXISTS, () -> snapshot("w", "s"));
    }

    @Test
    void theSizeOfAnEncryptedSnapshotLeavesOutTheHeader() {
        cluster.snapshotStatus =
                FakeCluster.TAKEN.replace("2147483648", (GI + Encryption.HEADER_BYTES) + ", 'encrypted': true");

        assertThat(snapshot("v", "s").getSizeBytes()).isEqualTo(GI);
    }

    @Test
    void doesNotSucceedBeforeTheSnapshotIsTaken() {
        cluster.snapshotStatus = "{'phase': 'Pending', 'message': 'no target yet'}";

        assertRefused(UNAVAILABLE, () -> snapshot("v", "s")).contains("no target yet");
        assertThat(list(ListSnapshotsRequest.newBuilder())).isEmpty();
        assertRefused(FAILED_PRECONDITION, () -> create(fromSnapshot("s", 0))).contains("Pending");
    }

    @Test
    void aFailedSnapshotIsRemovedOnlyIfItWasNeverTaken() {
        cluster.snapshotStatus = "{'phase': 'Failed', 'message': 'too many'}";
        assertRefused(FAILED_PRECONDITION, () -> snapshot("v", "never")).contains("too many");
        cluster.snapshotStatus = FakeCluster.TAKEN.replace("Ready", "Failed");
        assertRefused(FAILED_PRECONDITION, () -> snapshot("v", "lost"));

        assertThat(cluster.snapshots).containsOnlyKeys("lost");
    }

    @Test
    void listsByVolumeAndByIdWithoutThePlannersOwn() {
        create(request("w", GI));
        snapshot("v", "a");
        snapshot("w", "b");
        snapshot("v", "c");
        cluster.snapshots.get("c").getMetadata().setAnnotations(Map.of(Names.FOR_CLONE_ANNOTATION, "clone"));

        assertThat(list(ListSnapshotsRequest.newBuilder())).containsExactly("a", "b");
        assertThat(list(ListSnapshotsRequest.newBuilder().setSourceVolumeId("w")))
                .containsExactly("b");
        assertThat(list(ListSnapshotsRequest.newBuilder().setSnapshotId("a"))).containsExactly("a");
        assertThat(list(ListSnapshotsRequest.newBuilder().setSnapshotId("No/Such")))
                .isEmpty();
    }

    @Test
    void aCloneMayBeLargerAndHaveOtherReplicas() {
        snapshot("v", "s");
        var request = fromSnapshot("s", 3 * GI).putParameters("replicas", "1");

        Volume clone = create(request);
        deleteSnapshot("s");

        assertThat(clone.getContentSource()).isEqualTo(request.getVolumeContentSource());
        assertThat(cluster.spec("clone"))
                .isEqualTo(BlockVolumeSpec.of(3 * GI, 1).withSource(VolumeSource.ofSnapshot("s")));
        assertThat(create(request)).isEqualTo(clone);
    }

    @Test
    void aCloneIsNeverSmallerThanItsSource() {
        snapshot("v", "s");
        var limited =
                fromSnapshot("s", 0).setCapacityRange(CapacityRange.newBuilder().setLimitBytes(GI));

        assertRefused(OUT_OF_RANGE, () -> create(limited)).contains("needs 2Gi");
        assertThat(create(fromSnapshot("s", GI)).getCapacityBytes()).isEqualTo(2 * GI);
    }

    /** The provisioner refuses a claim that asks for less than the size that its snapshot reports. */
    @ParameterizedTest
    @CsvSource({"1G, ext4", "100M, ext4", "10Mi, ext4", "100Mi, xfs", "1Gi, xfs"})
    void aClaimIsRestoredAndClonedWithItsOwnRequest(String size, String fsType) {
        long bytes = Sizes.parse(size);
        long sourceBytes =
                create(request("source", bytes).putParameters("fsType", fsType)).getCapacityBytes();
        cluster.requestedBytes.put("source", bytes);
        cluster.snapshotStatus = FakeCluster.TAKEN.replace("2147483648", Long.toString(sourceBytes));

        assertThat(snapshot("source", "s").getSizeBytes()).isEqualTo(bytes);
        assertThat(create(fromSnapshot("s", bytes)).getCapacityBytes()).isEqualTo(sourceBytes);
        var clone = fromVolume("source")
                .setName("other")
                .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(bytes));
        assertThat(create(clone).getCapacityBytes()).isEqualTo(sourceBytes);
    }

    @ParameterizedTest
    @CsvSource({"1Gi", "3Gi"})
    void aRequestThatDiffersByMoreThanRoundingIsNotTheSnapshotsSize(String request) {
        cluster.requestedBytes.put("v", Sizes.parse(request));

        assertThat(snapshot("v", "s").getSizeBytes()).isEqualTo(2 * GI);
    }

    @Test
    void aCloneOfARawVolumeIsNeverFormatted() {
        attach("v", "n1", RAW);

        assertThat(create(fromVolume("v")).getCapacityBytes()).isEqualTo(2 * GI);
        assertThat(cluster.spec("clone").formatted()).isTrue();
    }

    @Test
    void anEmptyVolumeNeverStandsInForAClone() {
        assertRefused(NOT_FOUND, () -> create(fromSnapshot("missing", GI)));
        assertRefused(NOT_FOUND, () -> create(fromVolume("missing")));
        assertThat(cluster.volumes).containsOnlyKeys("v");

        create(request("clone", 2 * GI));
        assertRefused(ALREADY_EXISTS, () -> create(fromVolume("v")));
    }
}

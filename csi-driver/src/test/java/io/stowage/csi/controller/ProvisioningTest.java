package io.stowage.csi.controller;

import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.RAW;
import static io.stowage.csi.Capabilities.inMode;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.v1.CapacityRange;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.GetCapacityRequest;
import io.stowage.csi.v1.ListVolumesRequest;
import io.stowage.csi.v1.Topology;
import io.stowage.csi.v1.ValidateVolumeCapabilitiesRequest;
import io.stowage.csi.v1.Volume;
import io.stowage.csi.v1.VolumeCapability.AccessMode.Mode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProvisioningTest extends ControllerFixture {
    private static CreateVolumeRequest.Builder forClaim(String volume) {
        return request(volume, GI)
                .putParameters("csi.storage.k8s.io/pvc/namespace", "ns")
                .putParameters("csi.storage.k8s.io/pvc/name", volume);
    }

    @Test
    void roundsSizesUpToWhatAVolumeAndItsFilesystemNeed() {
        assertThat(create(request("default", 0)).getCapacityBytes()).isEqualTo(GI);
        assertThat(create(request("odd", GI + 1)).getCapacityBytes()).isEqualTo(GI + 4096);
        assertThat(create(request("ext4", 1)).getCapacityBytes()).isEqualTo(16 << 20);
        assertThat(create(request("xfs", 1).putParameters("fsType", "xfs")).getCapacityBytes())
                .isEqualTo(300 << 20);
        assertThat(create(request("raw", 1).setVolumeCapabilities(0, RAW)).getCapacityBytes())
                .isEqualTo(1 << 20);
    }

    @Test
    void aRefusedRequestWritesNothing() {
        var tooTight =
                request("v", 0).setCapacityRange(CapacityRange.newBuilder().setLimitBytes(1 << 20));
        var shared = request("v", GI)
                .putParameters("fsType", "xfs")
                .addVolumeCapabilities(inMode(Mode.MULTI_NODE_MULTI_WRITER));

        assertRefused(OUT_OF_RANGE, () -> create(tooTight)).contains("needs 16Mi");
        assertRefused(OUT_OF_RANGE, () -> create(request("v", Long.MAX_VALUE))).contains("64Ti");
        assertRefused(INVALID_ARGUMENT, () -> create(request("v", -1)));
        assertRefused(INVALID_ARGUMENT, () -> create(request("", GI)));
        assertRefused(INVALID_ARGUMENT, () -> create(shared)).contains("ReadWriteMany", "must be ext4");
        assertRefused(INVALID_ARGUMENT, () -> create(request("v", GI).putParameters("replcas", "3")))
                .contains("replcas");
        assertRefused(RESOURCE_EXHAUSTED, () -> create(request("v", GI).putParameters("replicas", "4")))
                .contains("4 needed, 3 found");
        assertThat(cluster.writes).isZero();
    }

    @Test
    void aNameIsTakenByOneVolume() {
        create(request("v", GI));

        assertRefused(ALREADY_EXISTS, () -> create(request("v", 2 * GI)));
        assertRefused(ALREADY_EXISTS, () -> create(request("v", GI).putParameters("replicas", "1")));
        assertRefused(ALREADY_EXISTS, () -> create(request("v", GI).putAttributeClassParameters("iopsLimit", "10")));
    }

    @Test
    void anyNameGetsAValidIdThatStaysTheSame() {
        String id = create(request("Not a/Name", GI)).getVolumeId();

        assertThat(Names.validForVolume(id)).isTrue();
        assertThat(create(request("Not a/Name", GI)).getVolumeId()).isEqualTo(id);
    }

    @Test
    void waitsForAnOperatorThatIsAway() {
        var planner = cluster.planner;
        cluster.planner = _ -> Optional.empty();
        assertRefused(UNAVAILABLE, () -> create(request("v", GI))).contains("the operator has not answered");

        cluster.planner = planner;
        cluster.plan("v");

        assertThat(create(request("v", GI)).getVolumeId()).isEqualTo("v");
        assertThat(cluster.writes).isOne();
    }

    @Test
    void aVolumeWithoutRoomIsRefusedAndRemoved() {
        cluster.planner =
                _ -> Optional.of("{'conditions': [{'type': 'Placed', 'status': 'False', 'message': 'full'}]}");

        assertRefused(RESOURCE_EXHAUSTED, () -> create(request("v", GI))).isEqualTo("full");
        assertThat(cluster.volumes).isEmpty();
    }

    @Test
    void aVolumeWithDataIsNeverRemovedForLackOfRoom() {
        cluster.planner = _ -> Optional.of("""
                {'phase': 'Faulted', 'record': {'members': [{'inSync': true}]},
                 'conditions': [{'type': 'Placed', 'status': 'False'}]}
                """);

        assertRefused(UNAVAILABLE, () -> create(request("v", GI)));
        assertThat(cluster.volumes).containsKey("v");
    }

    @Test
    void prefersTheSchedulersNode() {
        cluster.claims.put("ns/v", new Cluster.Claim("claim", "n2"));
        create(forClaim("v"));

        assertThat(cluster.spec("v").preferredNode()).isEqualTo("n2");
    }

    @Test
    void deletesNeitherAnAttachedVolumeNorAHolderOfSnapshots() {
        String holder = Names.holderOf(UUID.randomUUID().toString());
        cluster.create(BlockVolume.of(holder, BlockVolumeSpec.of(GI, 1)));
        create(request("v", GI));
        attach("v", "n1", RAW);

        assertRefused(FAILED_PRECONDITION, () -> delete("v")).contains("attached to n1");
        delete(holder);

        assertThat(cluster.volumes).containsOnlyKeys("v", holder);
        assertThat(controller
                        .listVolumes(ListVolumesRequest.getDefaultInstance())
                        .getEntriesCount())
                .isOne();
    }

    @Test
    void sweepsOnlyAnUnusedVolumeWithNeitherClaimNorPersistentVolume() {
        for (String name : List.of("abandoned", "bound", "used", "waiting")) {
            cluster.claims.put("ns/" + name, new Cluster.Claim(name, ""));
            create(forClaim(name));
        }
        create(request("static", GI));
        attach("used", "n1", mount(""));
        cluster.persistentVolumes.add("bound");
        cluster.claims.keySet().retainAll(List.of("ns/waiting"));

        new AbandonedVolumes(cluster).sweep();
        cluster.persistentVolumes.clear();
        new AbandonedVolumes(cluster).sweep();

        assertThat(cluster.volumes).containsOnlyKeys("bound", "used", "waiting", "static");
    }

    @Test
    void pagesDoNotShiftWhenVolumesGo() {
        List.of("a", "b", "c").forEach(name -> create(request(name, GI)));
        var request = ListVolumesRequest.newBuilder().setMaxEntries(2);
        String token = controller.listVolumes(request.build()).getNextToken();
        delete("a");

        var rest = controller.listVolumes(request.setStartingToken(token).build());

        assertThat(rest.getEntriesList())
                .extracting(entry -> entry.getVolume().getVolumeId())
                .containsExactly("c");
        assertThat(rest.getNextToken()).isEmpty();
        assertRefused(
                ABORTED,
                () -> controller.listVolumes(request.setStartingToken("7").build()));
    }

    @ParameterizedTest
    @CsvSource({"1, '', 22, 10", "2, '', 11, 10", "3, '', 2, 2", "4, '', 0, 0", "1, name=n1, 2, 2"})
    void capacityCountsEachReplicaOnItsOwnNode(String replicas, String selector, long totalGi, long largestGi) {
        create(request("on-n1", 8 * GI).putParameters("replicas", "1"));

        var capacity = controller.getCapacity(GetCapacityRequest.newBuilder()
                .putParameters("replicas", replicas)
                .putParameters("poolSelector", selector)
                .build());

        assertThat(capacity.getAvailableCapacity()).isEqualTo(totalGi * GI);
        assertThat(capacity.getMaximumVolumeSize().getValue()).isEqualTo(largestGi * GI);
    }

    @Test
    void theSchedulerHoldsBackNeitherARestoreNorAClaimThatIsToBeRefused() {
        create(request("v", 2 * GI));
        create(request("filler", 8 * GI));
        assertThat(largestVolume("replicas", "3")).isZero();

        snapshot("v", "s");

        assertThat(largestVolume("replicas", "3")).isEqualTo(2 * GI);
        assertThat(largestVolume("replicas", "4")).isZero();
        assertThat(largestVolume("replcas", "3")).isEqualTo(Sizes.VOLUME_BYTES_MAX);
    }

    private long largestVolume(String parameter, String value) {
        return controller
                .getCapacity(GetCapacityRequest.newBuilder()
                        .putParameters(parameter, value)
                        .build())
                .getMaximumVolumeSize()
                .getValue();
    }

    @Test
    void aVolumeTellsWhereItCanBeUsedAndWhetherItIsTrimmed() {
        Volume usual = create(request("usual", GI));
        Volume exempt = create(request("exempt", GI).putParameters("trim", "False"));

        assertThat(usual.getAccessibleTopologyList())
                .extracting(Topology::getSegmentsMap)
                .containsExactly(Map.of("stowage.io/node-plugin", "true"));
        assertThat(VolumeContext.parse(usual.getVolumeContextMap()).trim()).isTrue();
        assertThat(VolumeContext.parse(exempt.getVolumeContextMap()).trim()).isFalse();
    }

    @Test
    void confirmsOnlyCapabilitiesThatItHas() {
        create(request("v", GI));
        var request =
                ValidateVolumeCapabilitiesRequest.newBuilder().setVolumeId("v").addVolumeCapabilities(RAW);
        assertThat(controller.validateVolumeCapabilities(request.build()).hasConfirmed())
                .isTrue();

        var answer = controller.validateVolumeCapabilities(
                request.addVolumeCapabilities(inMode(Mode.MULTI_NODE_SINGLE_WRITER))
                        .build());

        assertThat(answer.hasConfirmed()).isFalse();
        assertThat(answer.getMessage()).contains("ReadWriteMany");
    }
}

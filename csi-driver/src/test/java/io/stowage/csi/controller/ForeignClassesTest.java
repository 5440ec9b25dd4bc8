package io.stowage.csi.controller;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.stowage.csi.v1.CreateSnapshotRequest;
import io.stowage.csi.v1.CreateVolumeRequest;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Classes as the users of other drivers have them. */
class ForeignClassesTest extends ControllerFixture {
    private static Map<String, String> parse(String parameters) {
        return Stream.of(parameters.split(" +", -1))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    private CreateVolumeRequest.Builder claim(String parameters) {
        cluster.claims.put("ns/data", new Cluster.Claim("claim-uid", ""));
        return request("v", GI)
                .putAllParameters(parse(parameters))
                .putParameters("csi.storage.k8s.io/pvc/namespace", "ns")
                .putParameters("csi.storage.k8s.io/pvc/name", "data");
    }

    private void snapshotWith(String parameters) {
        controller.createSnapshot(CreateSnapshotRequest.newBuilder()
                .setSourceVolumeId("v")
                .setName("snapshot-1234")
                .putAllParameters(parse(parameters))
                .putParameters("csi.storage.k8s.io/volumesnapshot/namespace", "ns")
                .putParameters("csi.storage.k8s.io/volumesnapshot/name", "monday")
                .build());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            numberOfReplicas=2 staleReplicaTimeout=2880 fromBackup= fsType=ext4 | 2 | fromBackup, staleReplicaTimeout
            numberOfReplicas=1 dataLocality=disabled dataEngine=v1 encrypted=false | 1 | dataEngine
            repl=2 protocol=nvmf ioTimeout=30 thin=true | 2 | ioTimeout, protocol, thin
            cas-type=cstor cstorPoolCluster=disks replicaCount=2 | 2 | cas-type, cstorPoolCluster
            linstor.csi.linbit.com/placementCount=2 linstor.csi.linbit.com/storagePool=a | 2 | linstor.csi.linbit.com/storagePool
            autoPlace=2 layerList=drbd DrbdOptions/Net/max-buffers=10000 | 2 | DrbdOptions/Net/max-buffers, layerList
            clusterID=rook-ceph pool=replicapool imageFormat=2 imageFeatures=layering | 3 | clusterID, imageFeatures, imageFormat, pool
            repl=2 io_profile=auto_journal priority_io=high fs=ext4 | 2 | fs, io_profile, priority_io
            """)
    void whatIsHarmlessIsIgnoredWithOneEventOnTheClaim(String parameters, int replicas, String ignored) {
        create(claim(parameters));
        create(claim(parameters));

        assertThat(cluster.spec("v").replicas()).isEqualTo(replicas);
        assertThat(cluster.events)
                .singleElement()
                .asString()
                .startsWith("PersistentVolumeClaim claim-uid")
                .endsWith(": " + ignored);
    }

    @Test
    void whatHasAnEqualIsMappedWithoutAnEvent() {
        create(claim("snapshotMaxSize=10Gi").putParameters("poolAffinityTopologyLabel", "disk: ssd\nzone: a\n"));

        assertThat(cluster.spec("v").poolSelector()).isEqualTo(Map.of("disk", "ssd", "zone", "a"));
        assertThat(cluster.spec("v").snapshotSpaceLimit()).isEqualTo("10Gi");
        assertThat(cluster.events).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            encryptionKMSID=vault | KMS
            encryptionType=file | whole volumes
            fromBackup=s3://bucket@region/?backup=b | data to start from
            backingImage=ubuntu | data to start from
            recurringJobSelector=[{"name":"backup"}] | BackupPolicy
            diskSelector=ssd | poolSelector
            linstor.csi.linbit.com/replicasOnDifferent=topology.kubernetes.io/zone | cannot promise
            replicaZoneSoftAntiAffinity=disabled | cannot promise
            freezeFilesystemForSnapshot=enabled | freeze
            fs=xfs | csi.storage.k8s.io/fstype
            """)
    void whatPromisesMoreThanStowageDoesIsRefused(String parameter, String why) {
        assertRefused(INVALID_ARGUMENT, () -> create(claim(parameter)))
                .contains("'" + parameter.substring(0, parameter.indexOf('=')) + "'", why);
        assertThat(cluster.volumes).isEmpty();
    }

    @Test
    void allThatIsWrongIsInOneMessage() {
        var request = claim(
                        "encryptionKMSID=vault diskSelector=ssd repl=9 replaceAfter=soon colour=red size=big thin=true")
                .putAttributeClassParameters("iopsLimit", "many");

        assertRefused(INVALID_ARGUMENT, () -> create(request))
                .contains("'encryptionKMSID'", "'diskSelector'", "repl must be", "replaceAfter must be")
                .contains("'colour', 'size' are unknown", "VolumeAttributesClass parameter iopsLimit")
                .doesNotContain("thin");
    }

    @ParameterizedTest
    @CsvSource({"type=snap", "clusterID=rook-ceph", "snap.linstor.csi.linbit.com/type=InCluster"})
    void aClassOfLocalSnapshotsCarriesOver(String parameter) {
        create(request("v", GI));

        snapshotWith(parameter);

        assertThat(cluster.snapshots).hasSize(1);
        assertThat(cluster.events).singleElement().asString().startsWith("VolumeSnapshot 1234");
    }

    @ParameterizedTest
    @CsvSource({
        "freeze=true, true",
        "freeze=false, false",
        "quiesceFS=freeze, true",
        "quiesceFs=none, false",
        "freezeFilesystemForSnapshot=enabled, true"
    })
    void aClassMayAskForAFreeze(String parameter, boolean freeze) {
        create(request("v", GI));

        snapshotWith(parameter);

        assertThat(cluster.snapshots.get("snapshot-1234").getSpec().freeze()).isEqualTo(freeze);
        assertThat(cluster.events).isEmpty();
        assertRefused(Status.Code.ALREADY_EXISTS, () -> snapshotWith("freeze=" + !freeze));
        assertRefused(INVALID_ARGUMENT, () -> snapshotWith("freeze=true quiesceFS=none"))
                .contains("contradicts");
    }

    @Test
    void aSnapshotNeverStandsInForABackup() {
        create(request("v", GI));

        assertRefused(INVALID_ARGUMENT, () -> snapshotWith("type=bak backupMode=full quiesceFs=maybe"))
                .contains("'type' asks for more than a snapshot", "'backupMode' is unknown", "'quiesceFs'");
        assertThat(cluster.snapshots).isEmpty();
    }
}

package io.stowage.csi.controller;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.csi.FsType;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClassParametersTest {
    private static BlockVolumeSpec spec(Map<String, String> storageClass) {
        return ClassParameters.parse(storageClass, Map.of()).spec(1 << 30);
    }

    @Test
    void givesThreeReplicasAndNoLimitsByDefault() {
        assertThat(spec(Map.of("csi.storage.k8s.io/pvc/name", "data"))).isEqualTo(BlockVolumeSpec.of(1 << 30, 3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"replicas", "repl", "replicaCount", "numberOfReplicas", "REPLICAS", "ReplicaCount"})
    void knowsOtherDriversNamesForReplicas(String name) {
        assertThat(spec(Map.of(name, " 2 ")).replicas()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"4+2, 4+2, 3, 6", "' 8 + 1 ', 8+1, 2, 9"})
    void parityBringsItsOwnReplicas(String written, String parity, int replicas, int nodes) {
        ClassParameters parameters =
                ClassParameters.parse(Map.of("Parity", written, "hotBudget", "2Gi", "foldAfter", "Never"), Map.of());

        assertThat(parameters.spec(1 << 30))
                .isEqualTo(BlockVolumeSpec.of(1 << 30, replicas)
                        .withParity(parity)
                        .withHotBudget("2Gi")
                        .withFoldAfter("never"));
        assertThat(parameters.nodes()).isEqualTo(nodes);
        assertThat(ClassParameters.change(BlockVolumeSpec.of(1 << 30, 1), Map.of("parity", written))
                        .replicas())
                .isEqualTo(replicas);
    }

    @Test
    void otherReplicasBesideParityAreRefused() {
        assertThatThrownBy(() -> spec(Map.of("parity", "4+2", "replicas", "2")))
                .hasMessageContaining("has 3 replicas, not 2");
    }

    @Test
    void readsEveryParameterInAnyLetterCase() {
        var parameters = ClassParameters.parse(
                Map.of(
                        "minreplicas",
                        "2",
                        "IOPSLimit",
                        "2000",
                        "BandwidthLimit",
                        "100Mi",
                        "rebuildLimit",
                        "50Mi",
                        "snapshotspacelimit",
                        "10Gi",
                        "poolselector",
                        "disk=ssd, topology.kubernetes.io/zone = a",
                        "replaceafter",
                        "NEVER",
                        "scrubinterval",
                        "7D",
                        "FSTYPE",
                        "XFS",
                        "Protocol",
                        "iSCSI"),
                Map.of());

        assertThat(parameters.fsType()).contains(FsType.XFS);
        assertThat(parameters.spec(1 << 30))
                .isEqualTo(BlockVolumeSpec.of(1 << 30, 3)
                        .withMinReplicas(2)
                        .withIopsLimit(2000)
                        .withBandwidthLimit("100Mi")
                        .withRebuildLimit("50Mi")
                        .withSnapshotSpaceLimit("10Gi")
                        .withPoolSelector(Map.of("disk", "ssd", "topology.kubernetes.io/zone", "a"))
                        .withReplaceAfter("never")
                        .withScrubInterval("7d"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            replicas       | 0           | from 1 to 5
            replicas       | three       | not 'three'
            replicas       | -1          | from 1 to 5
            replicas       | 2.0         | from 1 to 5
            replicas       | ''          | from 1 to 5
            replicas       | 99999999999 | from 1 to 5
            repl           | 6           | from 1 to 5
            replcas        | 3           | there are replicas
            minReplicas    | 4           | replicas (3)
            iopsLimit      | 2k          | from 0 to
            bandwidthLimit | 100MB/s     | such as 100Mi
            rebuildLimit   | 1k          | 1Mi to 1Ti
            bandwidthLimit | 2Ti         | 1Mi to 1Ti
            snapshotSpaceLimit | 10GB    | such as 10Gi
            snapshotSpaceLimit | 10      | a size from 1Mi to 1Pi
            poolSelector   | ssd         | disk=ssd
            poolSelector   | a=1,a=2     | different labels
            replaceAfter   | soon        | soon
            scrubInterval  | 1 week      | 1 week
            fsType         | zfs         | ext4 or xfs
            parity | 4+3 | m of 1 or 2
            parity | raid6 | as in 4+2
            hotBudget | 10 | 64Ki to 64Gi
            foldAfter | soon | soon
            locality       | always      | true or false
            dataLocality   | strict-local | true or false
            protocol       | nfs         | must be iscsi
            trim           | weekly      | true or false
            """)
    void refusesByName(String name, String value, String help) {
        assertRefused(INVALID_ARGUMENT, () -> spec(Map.of(name, value))).contains(name, help);
    }

    @ParameterizedTest
    @CsvSource({
        "locality, True, true",
        "locality, false, false",
        "dataLocality, best-effort, true",
        "dataLocality, disabled, false"
    })
    void readsLocality(String name, String value, boolean expected) {
        assertThat(spec(Map.of(name, value)).locality()).isEqualTo(expected);
    }

    @Test
    void twoNamesForOneThingMustAgree() {
        assertThat(spec(Map.of("repl", "2", "replicas", "2")).replicas()).isEqualTo(2);
        assertRefused(INVALID_ARGUMENT, () -> spec(Map.of("repl", "2", "replicas", "3")))
                .contains("repl and replicas");
    }

    @Test
    void theAttributesClassOverridesTheStorageClass() {
        var parameters = ClassParameters.parse(Map.of("repl", "1", "iopsLimit", "50"), Map.of("replicas", "2"));

        assertThat(parameters.spec(1 << 30))
                .isEqualTo(BlockVolumeSpec.of(1 << 30, 2).withIopsLimit(50));
    }

    @Test
    void anAttributesClassTakesOnlyWhatCanChange() {
        assertRefused(INVALID_ARGUMENT, () -> ClassParameters.parse(Map.of(), Map.of("fsType", "xfs")))
                .contains("VolumeAttributesClass parameter 'fsType'", "iopsLimit");
    }
}

package io.stowage.csi.controller;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.RAW;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VolumeChangesTest extends ControllerFixture {
    @BeforeEach
    void createVolume() {
        create(request("v", GI).putParameters("replicas", "2").putParameters("iopsLimit", "100"));
    }

    @Test
    void growsAndNeverShrinks() {
        assertThat(expand("v", 2 * GI - 1)).isEqualTo(2 * GI);
        assertThat(expand("v", GI)).isEqualTo(2 * GI);
        assertThat(cluster.spec("v").size()).isEqualTo("2Gi");
    }

    @Test
    void refusesAnExpansionWithoutAVolumeOrASize() {
        assertRefused(NOT_FOUND, () -> expand("other", GI));
        assertRefused(INVALID_ARGUMENT, () -> expand("v", 0));
        assertRefused(OUT_OF_RANGE, () -> expand("v", 65L << 40));
    }

    @Test
    void anExpansionWithoutRoomLeavesEverySizeUnchanged() {
        cluster.planner = _ -> Optional.of("""
                {'phase': 'Healthy', 'sizeBytes': 1073741824, 'record': {},
                 'conditions': [{'type': 'Resized', 'status': 'False', 'reason': 'NoRoom', 'message': 'n2 is full'}]}
                """);

        assertRefused(OUT_OF_RANGE, () -> expand("v", 20 * GI)).isEqualTo("n2 is full");
        assertThat(cluster.spec("v").size()).isEqualTo("1Gi");
    }

    @Test
    void anExpansionIsNotDoneUntilTheLunHasGrown() {
        attach("v", "n1", RAW);
        cluster.planner = volume -> Optional.of(FakeCluster.served(volume.getSpec())
                .replace("'Serving', 'sizeBytes': " + 2 * GI, "'Serving', 'sizeBytes': " + GI));

        assertRefused(UNAVAILABLE, () -> expand("v", 2 * GI)).contains("not expanded yet");
        assertThat(cluster.spec("v").size()).isEqualTo("2Gi");
    }

    @Test
    void changesOnlyWhatTheClassNames() {
        BlockVolumeSpec before = cluster.spec("v");

        modify("v", Map.of("replicas", "3", "bandwidthLimit", "10Mi"));
        assertThat(cluster.spec("v")).isEqualTo(before.withReplicas(3).withBandwidthLimit("10Mi"));

        modify("v", Map.of("iopsLimit", "0", "bandwidthLimit", "0"));
        assertThat(cluster.spec("v")).isEqualTo(before.withReplicas(3).withIopsLimit(0));
    }

    @Test
    void aRefusedClassChangesNothing() {
        BlockVolumeSpec before = cluster.spec("v");
        cluster.pools.set(
                2, cluster.pools.get(2).withStatus(cluster.pools.get(2).status().withDisk("n3", GI / 2, 0)));

        assertRefused(INVALID_ARGUMENT, () -> modify("v", Map.of("iopsLimit", "10", "replicas", "3")))
                .contains("3 needed, 2 found");
        assertRefused(INVALID_ARGUMENT, () -> modify("v", Map.of("iopsLimit", "10", "minReplicas", "3")))
                .contains("minReplicas");
        assertRefused(INVALID_ARGUMENT, () -> modify("v", Map.of("iopsLimit", "10", "speed", "high")))
                .contains("speed");
        assertThat(cluster.spec("v")).isEqualTo(before);
    }
}

package io.stowage.csi.controller;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class ParityClassesTest extends ControllerFixture {
    @Test
    void tooFewNodesAreNamed() {
        assertRefused(RESOURCE_EXHAUSTED, () -> create(request("v", GI).putParameters("parity", "4+2")))
                .contains("each shard needs its own node", "6 needed, 3 found");
    }

    @Test
    void aCloneGetsItsSourcesParityUnlessItsClassNamesAnother() {
        cluster.planner = volume -> Optional.of(FakeCluster.served(volume.getSpec())
                .replace("'record': {", "'record': {'parity': {'dataShards': 2, 'parityShards': 1}, "));
        create(request("v", GI).putParameters("parity", "2+1"));
        var clone = request("c", GI);
        clone.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId("v");

        assertRefused(INVALID_ARGUMENT, () -> create(clone.clone().putParameters("parity", "2+2")))
                .contains("the source has parity 2+1");
        assertThat(create(clone)).isEqualTo(create(clone));
        assertThat(cluster.spec("c").parity()).isEqualTo("2+1");
        assertThat(cluster.spec("c").replicas()).isEqualTo(2);
    }
}

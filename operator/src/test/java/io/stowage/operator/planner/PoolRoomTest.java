package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.v1.PoolReport;
import org.junit.jupiter.api.Test;

/** Pools whose room changes: they grow, or their hosts fill. */
class PoolRoomTest {
    private final Rig rig = Rig.ofNodes(2);

    @Test
    void aPoolOnAFullHostIsFullAndGetsNoReplicaUntilThereIsRoom() {
        setHostFree("n2", 0);
        rig.create("v", BlockVolumeSpec.of(GIB, 2));

        assertThat(rig.pool("n2").status().conditions())
                .anyMatch(condition -> condition.getType().equals("Full")
                        && condition.getMessage().contains("the host's filesystem under /dev/sdb on n2 is full"));
        assertThat(rig.volume("v").status().message()).contains("host's filesystem that is nearly full");

        setHostFree("n2", 2 * GIB);
        assertThat(rig.inSync("v")).containsExactly("n1", "n2");
    }

    @Test
    void aReplicaOnAFullHostRejoinsOnlyWithRoom() {
        rig.create("v", BlockVolumeSpec.of(GIB, 2));
        rig.attach("v", "n1");
        rig.kill("n2");
        setHostFree("n2", 0);
        rig.revive("n2");
        assertThat(rig.volume("v").status().message()).contains("waits for room");

        setHostFree("n2", GIB);
        assertThat(rig.inSync("v")).containsExactly("n1", "n2");
    }

    @Test
    void aSparsePoolOnASmallHostComesLastButIsUsed() {
        rig.agent("n1").capacityBytes = 8192 * GIB;
        setHostFree("n1", 2 * GIB);

        rig.create("fits", BlockVolumeSpec.of(GIB, 1));
        rig.create("large", BlockVolumeSpec.of(4 * GIB, 1));
        rig.create("thin", BlockVolumeSpec.of(100 * GIB, 1));

        assertThat(rig.nodes("fits")).containsExactly("n1");
        assertThat(rig.nodes("large")).containsExactly("n2");
        assertThat(rig.nodes("thin")).containsExactly("n1");
        assertThat(rig.eventReasons()).doesNotContain("PoolFull");
    }

    @Test
    void aVolumeThatWaitsForSpaceIsPlacedWhenAPoolHasGrown() {
        rig.create("v", BlockVolumeSpec.of(15 * GIB, 1));
        assertThat(rig.nodes("v")).isEmpty();

        rig.agent("n2").capacityBytes = 20 * GIB;
        report("n2", PoolReport.newBuilder().setFileSizeBytes(21 * GIB));

        assertThat(rig.nodes("v")).containsExactly("n2");
        assertThat(rig.eventReasons()).containsOnlyOnce("Grown");
    }

    @Test
    void aFailureToGrowIsToldAndTheSizeThatWasReachedStays() {
        report("n1", PoolReport.newBuilder().setFileSizeBytes(11 * GIB));
        report("n1", PoolReport.newBuilder().setGrowthError("no room"));

        assertThat(rig.pool("n1").ready()).isTrue();
        assertThat(rig.pool("n1").status().fileSizeBytes()).isEqualTo(11 * GIB);
        assertThat(rig.pool("n1").status().growthError()).isEqualTo("no room");
        assertThat(rig.eventReasons()).containsOnlyOnce("CannotGrow");
    }

    private void setHostFree(String node, long bytes) {
        report(node, PoolReport.newBuilder().setHostFreeBytes(bytes));
    }

    private void report(String node, PoolReport.Builder details) {
        rig.agent(node).poolDetails = details.build();
        rig.settle();
    }
}

package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.v1.TargetAssignment;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowthTest {

    private final Rig rig = Rig.ofNodes(3);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
true | false
true | true
false | false
false | true
""")
    void growsAttachedOrNotAndDegradedOrNot(boolean attached, boolean degraded) {
        rig.create("v", 3);
        if (attached) {
            rig.attach("v", "n1");
        }
        if (degraded) {
            rig.kill("n3");
        }
        BlockVolume grown = rig.edit("v", spec -> spec.withSizeBytes(10 * GIB));
        assertThat(grown.expanded()).isTrue();
        assertThat(grown.status().record().sizeBytes()).isEqualTo(10 * GIB);
        assertThat(rig.pool("n3").status().reservedBytes()).isEqualTo(10 * GIB);
    }

    @Test
    void anExpansionThatMissesOnePoolChangesNoSize() {
        rig.create("v", 2);
        rig.create("other", BlockVolumeSpec.of(8 * GIB, 1).withPreferredNode("n2"));
        BlockVolume refused = rig.edit("v", spec -> spec.withSizeBytes(3 * GIB));
        assertThat(refused.expanded()).isFalse();
        assertThat(refused.expansionRefusal())
                .hasValueSatisfying(why -> assertThat(why).endsWith("pool n2"));
        assertThat(refused.status().sizeBytes()).isEqualTo(GIB);
        assertThat(refused.status().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(rig.pool("n1").status().reservedBytes()).isEqualTo(GIB);
        assertThat(rig.eventReasons()).containsOnlyOnce("ExpansionRefused");

        assertThat(rig.edit("v", spec -> spec.withSizeBytes(GIB)).expansionRefusal())
                .isEmpty();
    }

    @Test
    void aRefusedExpansionGoesAheadOnceTheReplicaHasMoved() {
        rig.addNode("n4", 10 * GIB);
        rig.create("v", 2);
        rig.create("other", BlockVolumeSpec.of(8 * GIB, 1).withPreferredNode("n2"));
        rig.edit("v", spec -> spec.withSizeBytes(3 * GIB));
        rig.editPool("n2", spec -> spec.withDrain(true));
        assertThat(rig.volume("v").expanded()).isTrue();
    }

    @Test
    void twoExpansionsAtOnceDoNotShareTheSameRoom() {
        List<String> names = List.of("a", "b");
        names.forEach(name -> rig.create(name, 3));
        names.forEach(name -> rig.store
                .volumes()
                .edit(name, volume -> volume.withSpec(volume.getSpec().withSizeBytes(6 * GIB))));
        rig.settle();
        assertThat(rig.store.volumes().list()).filteredOn(BlockVolume::expanded).hasSize(1);
    }

    @Test
    void aVolumeCannotShrink() {
        rig.create("v", 1);
        assertThatThrownBy(() -> rig.edit("v", spec -> spec.withSizeBytes(GIB - 4096)))
                .hasMessage("a volume cannot shrink");
    }

    @Test
    void limitsReachTheRunningTarget() {
        rig.create("v", 1);
        rig.attach("v", "n1");
        rig.edit(
                "v",
                spec -> spec.withIopsLimit(2000).withBandwidthLimit("100Mi").withRebuildLimit("5Mi"));
        assertThat(rig.agent("n1").targets())
                .extracting(
                        TargetAssignment::getIopsMax,
                        TargetAssignment::getBytesPerSecondMax,
                        TargetAssignment::getRebuildBytesPerSecondMax)
                .containsExactly(tuple(2000L, 100L << 20, 5L << 20));
    }
}

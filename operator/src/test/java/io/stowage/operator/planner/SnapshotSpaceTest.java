package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus.Phase;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotSpace;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.v1.SnapshotSizes;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A volume on n1 and n2, with the snapshots a and b. */
class SnapshotSpaceTest {
    private static final long MIB = 1 << 20;

    private final Rig rig = Rig.ofNodes(2);

    @BeforeEach
    void createVolume() {
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withSnapshotSpaceLimit("10Mi"));
        rig.attach("v", "n1");
        rig.write("v", "one");
        rig.takeSnapshot("v", "a");
        rig.takeSnapshot("v", "b");
    }

    /** The own sizes are those of the oldest snapshots. The others are not counted yet. */
    private void count(String node, long heldMib, long... ownMib) {
        List<Long> serials = rig.volume("v").status().snapshots().stream()
                .map(Snapshot::serial)
                .toList();
        SnapshotSizes.Builder sizes =
                SnapshotSizes.newBuilder().setHeldBytes(heldMib * MIB).addAllSerials(serials);
        for (int i = 0; i < ownMib.length; i++) {
            sizes.putOwnBytes(serials.get(i), ownMib[i] * MIB);
        }
        report(node, sizes.build());
    }

    private void report(String node, @Nullable SnapshotSizes sizes) {
        rig.agent(node).snapshotSizes = sizes;
        rig.pass(Duration.ZERO);
    }

    private SnapshotSpace space() {
        return requireNonNull(rig.volume("v").status().snapshotSpace());
    }

    @Test
    void eachSnapshotShowsItsOwnSizeOnceItIsCounted() {
        assertThat(rig.volume("v").status().snapshotSpace()).isNull();
        count("n1", 5, 2);
        assertThat(space().heldBytes()).isEqualTo(5 * MIB);
        assertThat(rig.snapshot("a").status().ownBytes()).isEqualTo(2 * MIB);
        assertThat(rig.snapshot("b").status().ownBytes()).isNull();

        count("n1", 5, 2, 0);
        assertThat(rig.snapshot("b").status().ownBytes()).isZero();

        rig.deleteSnapshot("a");
        rig.deleteSnapshot("b");
        assertThat(rig.volume("v").status().snapshotSpace()).isNull();
    }

    @Test
    void onlyWhatHasChangedIsWritten() {
        count("n2", 5, 2, 1);
        String volume = rig.volume("v").getMetadata().getResourceVersion();
        String older = rig.snapshot("a").getMetadata().getResourceVersion();

        count("n1", 6, 3, 2);
        assertThat(rig.volume("v").getMetadata().getResourceVersion()).isEqualTo(volume);

        count("n2", 7, 2, 3);
        assertThat(rig.snapshot("b").status().ownBytes()).isEqualTo(3 * MIB);
        assertThat(rig.snapshot("a").getMetadata().getResourceVersion()).isEqualTo(older);
    }

    @Test
    void anotherReplicaTakesOverFromOneThatIsAway() {
        count("n2", 5, 2, 1);
        count("n1", 6, 3);
        rig.kill("n2");
        assertThat(space().heldBytes()).isEqualTo(6 * MIB);
        assertThat(rig.snapshot("a").status().ownBytes()).isEqualTo(3 * MIB);
        assertThat(rig.snapshot("b").status().ownBytes()).isEqualTo(MIB);
    }

    @Test
    void theFiguresOutlastARestartButNotARollback() {
        report("n2", SnapshotSizes.getDefaultInstance());
        count("n1", 12, 2, 1);
        report("n1", SnapshotSizes.getDefaultInstance());
        assertThat(space().heldBytes()).isEqualTo(12 * MIB);
        count("n2", 11, 2, 1);
        assertThat(space().heldBytes()).isEqualTo(11 * MIB);

        report("n1", null);
        report("n2", null);
        assertThat(rig.volume("v").status().snapshotSpace()).isNull();
        assertThat(rig.snapshot("a").status().ownBytes()).isNull();
    }

    @Test
    void atTheLimitOnlyNewSnapshotsAreRefused() {
        count("n1", 9);
        assertThat(rig.takeSnapshot("v", "c").ready()).isTrue();
        count("n1", 10);

        BlockSnapshot refused = rig.takeSnapshot("v", "d");
        assertThat(refused.failed()).isTrue();
        assertThat(refused.status().message())
                .isEqualTo("the snapshots of volume v hold 10Mi, and its snapshotSpaceLimit is 10Mi: "
                        + "delete snapshots, or raise the limit");
        assertThat(rig.volume("v").status().message()).contains("new snapshots are refused");
        assertThat(rig.volume("v").status().snapshots()).hasSize(3);
        rig.write("v", "two");
        rig.create("copy", BlockVolumeSpec.of(GIB, 2).withSource(VolumeSource.ofVolume("v")));
        assertThat(rig.read("copy")).isEqualTo("two");

        rig.edit("v", spec -> spec.withSnapshotSpaceLimit("0"));
        assertThat(rig.takeSnapshot("v", "e").ready()).isTrue();
        assertThat(rig.volume("v").status().message()).isEmpty();
    }

    @Test
    void afterADeletionASnapshotWaitsForTheNextCount() {
        count("n1", 20);
        rig.deleteSnapshot("a");
        assertThat(rig.takeSnapshot("v", "c").status().phase()).isEqualTo(Phase.PENDING);
        count("n1", 15);
        assertThat(rig.snapshot("c").failed()).isTrue();

        rig.edit("v", spec -> spec.withSnapshotSpaceLimit("1Gi"));
        rig.takeSnapshot("v", "d");
        rig.edit("v", spec -> spec.withSnapshotSpaceLimit("10Mi"));
        rig.deleteSnapshot("b");
        assertThat(rig.takeSnapshot("v", "e").status().phase()).isEqualTo(Phase.PENDING);
        count("n1", 1);
        assertThat(rig.snapshot("e").ready()).isTrue();
    }
}

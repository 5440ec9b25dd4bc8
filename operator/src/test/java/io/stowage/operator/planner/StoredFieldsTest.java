package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.CustomResource;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.rig.Rig;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.local.DirectoryStore;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The statuses that the planner writes come back unchanged from a {@link DirectoryStore}. */
class StoredFieldsTest {
    @TempDir
    Path directory;

    @Test
    void everyFieldSurvivesTheFile() {
        Rig rig = Rig.ofNodes(2);
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withBandwidthLimit("10Mi").withScrubRequest("now"));
        rig.takeSnapshot("v", "s");
        rig.takeSnapshot("v", "t");
        rig.holdWork = true;
        rig.edit("v", spec -> spec.withRevert(RevertRequest.to("s")));
        rig.create("gone", 1);
        rig.holdWork = false;
        rig.takeSnapshot("gone", "u");
        rig.holdWork = true;
        rig.delete("gone");
        rig.agent("n1").holdReplicas = true;
        rig.create("c", BlockVolumeSpec.of(GIB, 2).withSource(VolumeSource.ofSnapshot("t")));
        try (DirectoryStore store = DirectoryStore.open(directory)) {
            ResourceKind.ALL.forEach(kind -> assertCopies(kind, rig.store, store));
        }
    }

    private static <S, U, T extends CustomResource<S, U>> void assertCopies(
            ResourceKind<S, U, T> kind, ResourceStore from, ResourceStore to) {
        for (T original : from.resources(kind).list()) {
            T created = to.resources(kind).create(original);
            created.setStatus(original.getStatus());
            to.resources(kind).updateStatus(created);
            T read = to.resources(kind).get(original.getMetadata().getName()).orElseThrow();
            assertThat(read.getSpec()).isEqualTo(original.getSpec());
            assertThat(read.getStatus())
                    .usingRecursiveComparison()
                    .ignoringFields("conditions")
                    .isEqualTo(original.getStatus());
        }
    }
}

package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Tags;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A rule that selects no nodes, on a cluster as kubeadm makes it. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.SLOW)
class DefaultPoolTest {
    private static final String CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

    @Test
    void theNodeWithEtcdGetsNone(@TempDir Path dir) {
        try (ControlPlane plane = new ControlPlane(dir.resolve("plane"));
                Installation stowage = new Installation(plane, dir, 2, 1)) {
            plane.kubectl("label", "node", "node-1", CONTROL_PLANE + "=").ok();
            plane.kubectl("taint", "node", "node-1", CONTROL_PLANE + ":NoSchedule")
                    .ok();

            stowage.install("64Mi", "--set", "pools[2].name=default,pools[2].file.size=64Mi");

            List<String> pools = Wait.on("the worker's pool")
                    .until(
                            () -> plane.store().pools().list().stream()
                                    .map(StoragePool::name)
                                    .toList(),
                            names -> names.contains("node-2.default"));
            assertThat(pools).containsExactlyInAnyOrder("node-1.node-1", "node-2.node-2", "node-2.default");
        }
    }
}

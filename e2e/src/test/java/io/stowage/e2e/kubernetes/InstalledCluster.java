package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** A real control plane that a class's tests share. The class installs the chart, and each test must leave nothing behind. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InstalledCluster {
    private final int nodeCount;
    private final int operatorCount;

    Path dir;
    ControlPlane plane;
    Installation stowage;
    Workloads user;

    InstalledCluster(int nodeCount, int operatorCount) {
        this.nodeCount = nodeCount;
        this.operatorCount = operatorCount;
    }

    @BeforeAll
    void start(@TempDir Path dir) {
        this.dir = dir;
        plane = new ControlPlane(dir.resolve("plane"));
        stowage = new Installation(plane, dir, nodeCount, operatorCount);
        user = new Workloads(plane);
    }

    @AfterEach
    void deletingTheClaimsLeavesNothing() {
        stowage.restartEnded();
        user.deleteAll();
        user.awaitNothingLeft();
        Wait.on("the NFS servers' objects to go")
                .until(
                        () -> plane.kubectl(
                                        "get",
                                        "pods,services,pvc",
                                        "-n",
                                        NAMESPACE,
                                        "-l",
                                        "app.kubernetes.io/component=nfs",
                                        "-o",
                                        "name")
                                .ok(),
                        String::isEmpty);
        stowage.awaitGuards();
        stowage.assertNothingWasForbidden();
    }

    @AfterAll
    void stop() {
        try (var _ = plane;
                var _ = stowage) {
            // Closes both, whichever fails.
        }
    }
}

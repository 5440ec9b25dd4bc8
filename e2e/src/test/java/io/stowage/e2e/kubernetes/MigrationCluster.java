package io.stowage.e2e.kubernetes;

import io.fabric8.kubernetes.api.model.storage.CSIStorageCapacity;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.Progress;
import io.stowage.admin.Waiter;
import io.stowage.admin.migration.Migrations;
import io.stowage.admin.migration.QualifiedClaim;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.InProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A real control plane with the chart, one node with a pool, and one without the node plugin, for migrations. */
final class MigrationCluster implements AutoCloseable {
    static final String SHOP = "shop";
    static final String CLASS = "stowage-1";
    static final String NODE = "node-1";

    private static final String SET_UP = """
        apiVersion: v1
        kind: Namespace
        metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: encrypted}
        provisioner: csi.stowage.io
        volumeBindingMode: WaitForFirstConsumer
        parameters:
          replicas: "1"
          encrypted: "true"
          csi.storage.k8s.io/node-stage-secret-name: ${pvc.name}-key
          csi.storage.k8s.io/node-stage-secret-namespace: ${pvc.namespace}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: xfs}
        provisioner: csi.stowage.io
        parameters: {replicas: "1", fsType: xfs}
        """;

    private final Path dir;
    private final ControlPlane plane;
    private final Installation stowage;
    private final HostCopyPods pods;

    MigrationCluster(Path dir) {
        this.dir = dir;
        plane = ControlPlane.bindingQuickly(dir.resolve("plane"));
        stowage = new Installation(plane, dir, 1, 1);
        pods = new HostCopyPods(plane.client(), dir);
    }

    void install() {
        stowage.install("2Gi", "--set", "drainGuard=false");
        stowage.kubelets().addWithoutPlugin("bare");
        stowage.kubelets().answerWith(pods::statusOf);
        plane.apply(SET_UP);
        Wait.on("the pool's room to be published")
                .until(() ->
                        plane.client().resources(CSIStorageCapacity.class).inAnyNamespace().list().getItems().stream()
                                .anyMatch(room -> CLASS.equals(room.getStorageClassName())
                                        && room.getMaximumVolumeSize() != null
                                        && room.getMaximumVolumeSize()
                                                        .getNumericalAmount()
                                                        .signum()
                                                > 0));
    }

    ControlPlane plane() {
        return plane;
    }

    HostCopyPods pods() {
        return pods;
    }

    OldClaim files(String namespace, String name) {
        return files(namespace, name, UnaryOperator.identity());
    }

    /** A bound claim on a local volume with files. {@code edit} changes the manifests of both. */
    OldClaim files(String namespace, String name, UnaryOperator<String> edit) {
        Path path = dir.resolve("old-" + name);
        Exec.of("bash", "-ec", "mkdir \"$1\"\n" + ForeignVolumes.PLANT, "plant", path)
                .ok();
        try {
            Files.setAttribute(path.resolve("program"), "user:colour", new byte[] {'r', 0, 'd'});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        plane.client()
                .resourceList(edit.apply(ForeignVolumes.local(namespace, name, path, NODE, "Filesystem")))
                .create();
        return new OldClaim(this, new QualifiedClaim(namespace, name), path, OldClaim.fingerprintOf(path)).bound();
    }

    Exec.Result command(Object... args) {
        return InProcess.onKubernetes(
                plane.kubeconfig(), Stream.of(args).map(String::valueOf).toArray(String[]::new));
    }

    Migrations migrations(Progress progress, Consumer<String> moves) {
        return new Migrations(new KubernetesCluster(plane.store()), new Waiter(Duration.ofMinutes(3), progress), moves);
    }

    @Override
    public void close() {
        try (var _ = plane;
                var _ = stowage) {
            // Closes both, whichever fails.
        }
    }
}

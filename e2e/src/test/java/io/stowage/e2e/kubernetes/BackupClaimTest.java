package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.Encryption;
import io.stowage.csi.NodeLabel;
import io.stowage.e2e.backup.Minio;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.ResourceKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a claim to a bucket and into another claim, under the chart's RBAC and with keys from a Secret. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.LIBISCSI)
@Tag(Minio.TAG)
@Tag(Tags.SLOW)
class BackupClaimTest {
    private static final String SECRET = "stowage-backup";
    private static final String KEY = "a passphrase for the backups";

    @Test
    void aBackupOfAClaimIsRestoredIntoAnother(@TempDir Path dir) throws IOException {
        try (Minio minio = new Minio(dir.resolve("minio"));
                ControlPlane plane = new ControlPlane(dir.resolve("plane"));
                Installation stowage = new Installation(plane, dir, 1, 1)) {
            stowage.install("1Gi");
            Workloads user = new Workloads(plane);
            String volume = user.run("orders", "stowage-1", "node-1");
            Exec.of(
                            "qemu-io",
                            "-f",
                            "raw",
                            "-c",
                            "write -P 7 1M 3M",
                            "-c",
                            "write -P 0x53 1080 1",
                            "-c",
                            "write -P 0xef 1081 1",
                            stowage.url(volume, "node-1"))
                    .ok();
            plane.kubectl(
                            "create",
                            "secret",
                            "generic",
                            SECRET,
                            "-n",
                            ControlPlane.NAMESPACE,
                            "--from-env-file",
                            Files.writeString(minio.fullAccess(), "key=" + KEY + "\n", StandardOpenOption.APPEND))
                    .ok();
            plane.apply("""
    apiVersion: stowage.io/v1alpha1
    kind: BackupPolicy
    metadata: {name: nightly}
    spec:
      selector: {namespaces: [default], matchLabels: {backup: daily}}
      groupBy: Pod
      schedule: "30 2 * * *"
      destination: {url: s3://%s/east, endpoint: "http://127.0.0.1:%d", secretName: %s, keySecretName: %3$s}
    """.formatted(Minio.BUCKET, minio.port, SECRET));
            Supplier<BackupPolicyStatus> status = () -> plane.store()
                    .resources(ResourceKind.POLICY)
                    .get("nightly")
                    .orElseThrow()
                    .status();
            Wait.on("the policy to choose nothing")
                    .until(status::get, seen -> seen.message().contains("matches no volume"));
            plane.kubectl("label", "pvc/orders", "backup=daily").ok();
            Wait.on("a complaint about the Secret")
                    .until(status::get, seen -> seen.message().contains("backup.secrets"));

            mountSecret(plane, dir.resolve("backup-secrets"));
            Wait.on("the first backup")
                    .until(status::get, seen -> !seen.lastCopyAt().isEmpty());
            assertThat(plane.stowage("backup", "list", "--policy", "nightly").ok())
                    .containsPattern(volume + " .* 32Mi +ext4 +default/orders +nightly");
            plane.stowage(
                            "backup",
                            "restore",
                            volume,
                            "--policy",
                            "nightly",
                            "--as",
                            "again",
                            "--replicas",
                            1,
                            "--claim",
                            "default/orders-again",
                            "--timeout",
                            "4m")
                    .timeout(Duration.ofMinutes(5))
                    .ok();

            assertThat(user.awaitBound("orders-again")).isEqualTo("again");
            assertThat(plane.kubectl("get", "pv/again", "-o", "jsonpath={.spec.nodeAffinity}")
                            .ok())
                    .contains(NodeLabel.KEY);
            plane.apply(Workloads.pod("orders-again", "node-1"));
            user.awaitAttached("again", "node-1");
            Exec.of(
                            "qemu-img",
                            "compare",
                            "-f",
                            "raw",
                            "-F",
                            "raw",
                            stowage.url(volume, "node-1"),
                            stowage.url("again", "node-1"))
                    .ok();
            assertThat(plane.store()
                            .volumes()
                            .get("again")
                            .orElseThrow()
                            .getSpec()
                            .formatted())
                    .isTrue();
            assertThat(plane.kubectl(
                                    "get",
                                    "backuppolicies,backuprestores,blocksnapshots,blockvolumes,events",
                                    "-o",
                                    "yaml")
                            .ok())
                    .doesNotContain(Minio.SECRET_KEY, KEY);
            assertThat(plane.stowage(
                                    "backup",
                                    "restore",
                                    volume,
                                    "--from",
                                    dir,
                                    "--as",
                                    "lost",
                                    "--replicas",
                                    1,
                                    "--timeout",
                                    "4m")
                            .run()
                            .refusal())
                    .contains("must be under /backups");

            // A retained volume passes to a claim in another namespace.
            plane.kubectl("patch", "pv/" + volume, "-p", "spec: {persistentVolumeReclaimPolicy: Retain}")
                    .ok();
            plane.kubectl("delete", "pod/orders", "pvc/orders").ok();
            plane.kubectl("create", "namespace", "heir").ok();
            plane.kubectl("patch", "pv/" + volume, "-p", "spec: {claimRef: null}")
                    .ok();
            plane.apply(Workloads.claim("kept", "stowage-1")
                            .replace("name: kept", "name: kept, namespace: heir, labels: {backup: daily}")
                    + "  volumeName: " + volume + "\n");
            plane.kubectl(
                            "patch",
                            "backuppolicy/nightly",
                            "--type=merge",
                            "-p",
                            "spec: {selector: {namespaces: [heir]}, request: again}")
                    .ok();
            Wait.on("its next backup")
                    .until(
                            status::get,
                            seen -> seen.volumes().stream()
                                    .anyMatch(copies -> copies.answered().equals("again")));
            assertThat(plane.stowage("backup", "list", "--policy", "nightly").ok())
                    .contains("heir/kept");
            restoreAsEncrypted(plane, volume);
            stowage.assertNothingWasForbidden();
        }
    }

    /** Only the node plugin reads a LUKS header, so the annotation is all that the volume needs here. */
    private static void restoreAsEncrypted(ControlPlane plane, String volume) {
        plane.kubectl("annotate", "blockvolume/" + volume, Encryption.ANNOTATION + "=true")
                .ok();
        plane.stowage("backup", "run", "nightly").ok();
        plane.apply("""
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: sealed}
                provisioner: csi.stowage.io
                parameters:
                  encrypted: "true"
                  csi.storage.k8s.io/node-stage-secret-name: ${pvc.name}-key
                  csi.storage.k8s.io/node-stage-secret-namespace: ${pvc.namespace}
                """);

        assertThat(plane.stowage(
                                "backup",
                                "restore",
                                volume,
                                "--policy",
                                "nightly",
                                "--as",
                                "sealed",
                                "--replicas",
                                1,
                                "--claim",
                                "heir/sealed")
                        .run()
                        .refusal())
                .contains("is not encrypted", "backup promote sealed");
        plane.stowage("backup", "promote", "sealed", "--claim", "heir/sealed", "--storage-class", "sealed")
                .ok();

        PersistentVolumeSpec made =
                plane.client().persistentVolumes().withName("sealed").require().getSpec();
        assertThat(made.getCsi().getNodeStageSecretRef()).isEqualTo(new SecretReference("sealed-key", "heir"));
        assertThat(made.getCapacity()).containsEntry("storage", new Quantity("16Mi"));
        assertThat(Encryption.of(plane.store().volumes().get("sealed").orElseThrow()))
                .isTrue();
    }

    /** As a kubelet would. */
    private static void mountSecret(ControlPlane plane, Path secretsDir) throws IOException {
        Path folder = Files.createDirectories(secretsDir.resolveSibling("secret-data"));
        Secret secret = plane.client()
                .secrets()
                .inNamespace(ControlPlane.NAMESPACE)
                .withName(SECRET)
                .require();
        for (Map.Entry<String, String> key : secret.getData().entrySet()) {
            Files.write(folder.resolve(key.getKey()), Base64.getDecoder().decode(key.getValue()));
        }
        Files.move(folder, Files.createDirectories(secretsDir).resolve(SECRET));
    }
}

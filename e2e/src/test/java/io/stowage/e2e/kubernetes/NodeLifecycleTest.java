package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.DrainObstacle;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.Watcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Nodes that are taken away, reinstalled, full or upgraded, on a real control plane with two agents. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.LIBISCSI)
class NodeLifecycleTest extends InstalledCluster {
    private static final long INITIAL_BYTES = 4L << 30;
    /** A share is rounded down to 64Mi. */
    private static final long SLACK_BYTES = 65L << 20;

    /** The pool as it was when it got its share. Other tests change the disk's free space all the time. */
    private final CompletableFuture<StoragePool> grown = new CompletableFuture<>();

    NodeLifecycleTest() {
        super(2, 1);
    }

    @BeforeAll
    void install() {
        stowage.installWithoutAgents("1Gi", "--set", "restartFailedPods=true,pools[1].file.size=10%");
        plane.store().pools().watch(new Watcher<>() {
            @Override
            public void changed(StoragePool pool) {
                if (!Names.annotation(pool, "stowage.io/share").isEmpty()) {
                    grown.complete(pool);
                }
            }

            @Override
            public void removed(String name) {}
        });
        stowage.startAgents();
    }

    @AfterEach
    void resetKubelets() {
        stowage.kubelets().answerWith(FakeKubelets::usualStatus);
    }

    @Test
    void aShareBecomesASizeFromWhatTheAgentMeasures() {
        var host =
                Wait.on("the host's size").until(() -> pool("node-2").status().host(), Objects::nonNull);
        assertThat(host.sizeBytes()).isEqualTo(dir.toFile().getTotalSpace());

        // This machine's disk may be too small or too full for the pool to grow at all.
        Wait.on("the share").until(() -> grown.isDone() || shareOf(pool("node-2")) < INITIAL_BYTES + SLACK_BYTES);
        Wait.on("the pool's file").untilAsserted(() -> {
            long expected = grown.isDone() ? shareOf(grown.join()) : INITIAL_BYTES;
            assertThat(pool("node-2").status().fileSizeBytes()).isCloseTo(expected, within(SLACK_BYTES));
        });
    }

    /** A tenth of the room, as far as a fifth of the disk stays free. */
    private static long shareOf(StoragePool pool) {
        var host = pool.status().host();
        return Math.min(host.roomBytes() / 10, host.roomBytes() - host.sizeBytes() / 5);
    }

    @Test
    void aTaintedNodeHandsOverItsOnlyCopyBeforeItsGuardGoes() {
        String volume = user.run("tainted", "stowage-1", "node-1");
        Lunload data = stowage.write(volume, "node-1");
        stowage.awaitGuards("node-1");

        plane.kubectl("taint", "node", "node-1", "karpenter.sh/disrupted:NoSchedule")
                .ok();
        try {
            stowage.awaitGuards("node-2");
            assertThat(volume(volume).status().members())
                    .filteredOn(Member::inSync)
                    .map(Member::node)
                    .contains("node-2");
            assertThat(pool("node-1").status().evacuation()).contains("karpenter.sh/disrupted");
            user.move("tainted", "node-2");
            assertThat(data.check(stowage.url(volume, "node-2")).reads()).isPositive();
        } finally {
            plane.kubectl("taint", "node", "node-1", "karpenter.sh/disrupted-").ok();
        }
        Wait.on("the evacuation to end").until(() -> pool("node-1").takesReplicas());
    }

    @Test
    void aReimagedNodeGetsItsPoolBack() throws IOException {
        plane.kubectl("label", "node", "node-1", "kubernetes.azure.com/agentpool=a")
                .ok();
        StoragePool before = Wait.on("the installation to be noted")
                .until(
                        () -> pool("node-1"),
                        pool -> pool.getMetadata().getAnnotations().containsKey("stowage.io/installation"));
        stowage.agent("node-1").stop();
        Wait.on("the pool to be offline").until(() -> !pool("node-1").ready());

        Files.delete(Path.of(before.getSpec().path()));
        plane.kubectl("patch", "node/node-1", "--subresource=status", "-p", "status: {nodeInfo: {machineID: new}}")
                .ok();
        stowage.restartEnded();

        assertThat(Wait.on("a new pool")
                        .until(() -> pool("node-1"), StoragePool::ready)
                        .status()
                        .poolId())
                .isNotEqualTo(before.status().poolId());
        plane.kubectl("label", "node", "node-1", "kubernetes.azure.com/agentpool-")
                .ok();
    }

    @Test
    void aFullNodeIsVisiblyUnguardedUntilItHasRoom() {
        Set<String> refused = ConcurrentHashMap.newKeySet();
        stowage.kubelets().answerWith(pod -> {
            if (!pod.getMetadata().getLabels().containsKey("stowage.io/guard")) {
                return Optional.empty();
            }
            refused.add(pod.getMetadata().getUid());
            return Optional.of("{\"phase\": \"Failed\", \"reason\": \"OutOfpods\"}");
        });
        user.run("full", "stowage-1", "node-1");

        Wait.on("the warning")
                .until(() -> pool("node-1").status().drainUnguarded().contains("OutOfpods"));
        user.awaitEvent("node-1", "nothing would hold its drain");
        Wait.on("the second try").until(() -> refused.size() >= 2);
        assertThat(plane.pods("drain-guard"))
                .singleElement()
                .matches(guard -> guard.getSpec().getPriority() < 2_000_000_000, "not critical");

        stowage.kubelets().answerWith(FakeKubelets::usualStatus);
        plane.kubectl("cordon", "node-1").ok();
        try {
            stowage.awaitGuards("node-1");
            Wait.on("the hold").untilAsserted(() -> {
                assertThat(pool("node-1").status().drainUnguarded()).isEmpty();
                assertThat(pool("node-1").status().drainObstacle())
                        .hasFieldOrPropertyWithValue("cause", DrainObstacle.Cause.ONLY_REPLICA);
            });
        } finally {
            plane.kubectl("uncordon", "node-1").ok();
        }
    }

    @Test
    void ofThePodsOfAFailedAttachmentOnlyThoseWithAControllerAreRestarted() throws IOException {
        String volume = user.run("bare", "stowage-1", "node-2");
        plane.apply("""
                apiVersion: apps/v1
                kind: StatefulSet
                metadata: {name: managed}
                spec:
                  selector: {matchLabels: {app: managed}}
                  template:
                    metadata: {labels: {app: managed}}
                    spec:
                      nodeName: node-2
                      terminationGracePeriodSeconds: 0
                      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
                      volumes: [{name: data, persistentVolumeClaim: {claimName: bare}}]
                """);
        String managed = Wait.on("the pod").until(() -> uid("managed-0"), uid -> !uid.isEmpty());
        String bare = uid("bare");
        for (String pod : List.of("pod/bare", "pod/managed-0")) {
            plane.kubectl("patch", pod, "--subresource=status", "--type=merge", "-p", "status: {phase: Running}")
                    .ok();
        }
        Lunload data = stowage.lunload(volume);
        try (Lunload.Load load = data.verify(stowage.url(volume, "node-2"), "--fua")) {
            load.awaitWrites();
            stowage.agent("node-2").kill();
            load.abandon();
        }
        // Without its scratch files, the agent takes the kill for a power cut.
        try (Stream<Path> files = Files.list(dir.resolve("node-2/scratch"))) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        stowage.restartEnded();

        Wait.on("a new pod").until(() -> !List.of("", managed).contains(uid("managed-0")));
        user.awaitEvent(volume, "the failed attachment is replaced");
        Wait.on("the new attachment").until(() -> volume(volume).servingOn("node-2"));
        assertThat(data.check(stowage.url(volume, "node-2")).reads()).isPositive();
        user.awaitEvent("bare", "no controller would replace the pod");
        assertThat(uid("bare")).isEqualTo(bare);
    }

    /** The test runs the Job's command itself, with the Job's rights. */
    @Test
    void anUpgradeChangesNothingUntilEveryNodeHasTheImage() {
        stowage.kubelets()
                .answerWith(pod -> pod.getMetadata().getLabels().containsKey("stowage.io/pre-pull")
                                && pod.getSpec().getNodeName().equals("node-1")
                        ? FakeKubelets.usualStatus(pod)
                        : Optional.empty());
        try (Exec.Running upgrade = plane.helm(
                        "upgrade", "stowage", ControlPlane.CHART, "--reuse-values", "--set", "image.tag=next")
                .timeout(Duration.ofMinutes(4))
                .start()) {
            Wait.on("the hook's pods").until(() -> plane.pods("pre-pull").size() == 3);
            try (Exec.Running job = plane.stowage("operator", "await-image", "--namespace=" + NAMESPACE)
                    .env("KUBECONFIG", plane.kubeconfigOf("stowage-pre-pull"))
                    .start()) {
                Wait.on("the wait").until(() -> job.output().contains("node-2 does not run stowage:next yet"));
                assertThat(nodeImage()).doesNotContain("next");

                plane.signalApiServer("STOP");
                try {
                    Wait.on("a failed request").until(() -> job.output().contains("cannot tell"));
                } finally {
                    plane.signalApiServer("CONT");
                }

                stowage.kubelets()
                        .answerWith(pod -> FakeKubelets.usualStatus(pod).filter(status -> status.contains("Running")));
                assertThat(job.await().ok()).contains("every ready node has the image");
            }
            stowage.kubelets().answerWith(FakeKubelets::usualStatus);
            upgrade.await().ok();
        }
        assertThat(nodeImage()).isEqualTo("stowage:next");
        Wait.on("the hook's pods to go").until(() -> plane.pods("pre-pull").isEmpty());
    }

    @Test
    void controlPodsLeaveADeadNodeAndAreSpreadAgainWhenItReturns() {
        stowage.kubelets()
                .answerWith(pod -> Optional.of(FakeKubelets.RUNNING)
                        .filter(_ -> pod.getMetadata().getLabels().containsValue("controller")));
        awaitControllersOn("node-1", "node-2");

        stowage.kubelets().setReady("node-2", false);
        try {
            awaitControllersOn("node-1", "node-1");
        } finally {
            stowage.kubelets().setReady("node-2", true);
        }

        awaitControllersOn("node-1", "node-2");
    }

    private void awaitControllersOn(String... nodes) {
        Wait.on("the controller's pods")
                .atMost(Duration.ofSeconds(90))
                .untilAsserted(() -> assertThat(plane.pods("controller"))
                        .filteredOn(pod -> !pod.isMarkedForDeletion()
                                && pod.getStatus().getPhase().equals("Running"))
                        .map(pod -> pod.getSpec().getNodeName())
                        .containsExactlyInAnyOrder(nodes));
    }

    private String nodeImage() {
        return plane.kubectl("get", "daemonset/stowage-node", "-n", NAMESPACE)
                .args("-o", "jsonpath={.spec.template.spec.containers[0].image}")
                .ok()
                .strip();
    }

    private String uid(String pod) {
        return Optional.ofNullable(plane.client()
                        .pods()
                        .inNamespace("default")
                        .withName(pod)
                        .get())
                .map(found -> found.getMetadata().getUid())
                .orElse("");
    }

    private StoragePool pool(String node) {
        return plane.store().pools().get(node + "." + node).orElseThrow();
    }

    private BlockVolume volume(String name) {
        return plane.store().volumes().get(name).orElseThrow();
    }
}

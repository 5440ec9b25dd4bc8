package io.stowage.e2e.kubernetes;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Nodes that are ready and get pods and attachments, but run nothing. They call guards and NFS servers running, pretend to run the
 * upgrade hook, and confirm the end of the chart's pods.
 */
final class FakeKubelets implements AutoCloseable {
    static final String RUNNING = """
            {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}""";

    private final ControlPlane plane;
    private final Set<String> alive = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService heart = Executors.newSingleThreadScheduledExecutor();

    private final Future<?> beats;
    private final SharedIndexInformer<Pod> pods;
    private volatile Function<Pod, Optional<String>> statusOfNew = FakeKubelets::usualStatus;

    FakeKubelets(ControlPlane plane) {
        this.plane = plane;
        beats = heart.scheduleWithFixedDelay(this::beat, 5, 5, TimeUnit.SECONDS);
        pods = plane.client().pods().inNamespace(ControlPlane.NAMESPACE).inform();
        var _ = heart.scheduleWithFixedDelay(
                () -> pods.getStore().list().forEach(this::tend), 0, 200, TimeUnit.MILLISECONDS);
    }

    /** For many nodes: each beat changes a Node, which a real kubelet does only every five minutes. */
    void stopHeartbeats() {
        beats.cancel(false);
    }

    /** Sets the status, in JSON, that a pending pod of the chart's namespace gets. With none it stays pending. */
    void answerWith(Function<Pod, Optional<String>> status) {
        statusOfNew = status;
    }

    static Optional<String> usualStatus(Pod pod) {
        Map<String, String> labels = pod.getMetadata().getLabels();
        if (labels.containsKey("stowage.io/guard") || "nfs".equals(labels.get("app.kubernetes.io/component"))) {
            return Optional.of(RUNNING);
        }
        if (labels.containsKey("stowage.io/pre-pull")) {
            return Optional.of("""
                    {"phase": "Running", "containerStatuses": [{"name": "pull", "state": {"running": {}}}]}""");
        }
        return Optional.of("{\"phase\": \"Succeeded\"}").filter(_ -> labels.containsValue("stowage-pre-pull"));
    }

    void add(String node) {
        add(
                node,
                ", stowage.io/node-plugin: 'true'",
                "{name: csi.stowage.io, nodeID: NODE, topologyKeys: [stowage.io/node-plugin]}");
    }

    /** A node that the chart's node.nodeSelector leaves out. */
    void addWithoutPlugin(String node) {
        add(node, "", "");
    }

    synchronized void remove(String node) {
        alive.remove(node);
        plane.kubectl("delete", "node/" + node, "csinode/" + node, "--ignore-not-found")
                .ok();
    }

    private void add(String node, String moreLabels, String drivers) {
        plane.apply("""
                apiVersion: v1
                kind: Node
                metadata:
                  name: NODE
                  labels: {kubernetes.io/hostname: NODE, kubernetes.io/os: linux%s}
                  annotations: {volumes.kubernetes.io/controller-managed-attach-detach: "true"}
                status:
                  capacity: {cpu: "64", memory: 64Gi, pods: "110"}
                ---
                apiVersion: storage.k8s.io/v1
                kind: CSINode
                metadata: {name: NODE}
                spec:
                  drivers: [%s]
                """.formatted(moreLabels, drivers).replace("NODE", node));
        setReady(node, true);
    }

    synchronized void setReady(String node, boolean ready) {
        if (ready) {
            alive.add(node);
        } else {
            alive.remove(node);
        }
        report(node, ready);
    }

    private void report(String node, boolean ready) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        patchStatus(node, """
                {"conditions": [{"type": "Ready", "status": "%s", "lastHeartbeatTime": "%s", "lastTransitionTime": "%s"}]}
                """.formatted(ready ? "True" : "Unknown", now, now));
    }

    /** As a kubelet does before it mounts. Kubernetes then waits six minutes before it detaches by force. */
    void reportInUse(String node, String volume) {
        patchStatus(node, "{\"volumesInUse\": [\"kubernetes.io/csi/csi.stowage.io^" + volume + "\"]}");
    }

    private void patchStatus(String node, String status) {
        plane.client()
                .nodes()
                .withName(node)
                .subresource("status")
                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\":" + status + "}");
    }

    private void tend(Pod pod) {
        if (pod.getSpec().getNodeName() == null || !alive.contains(pod.getSpec().getNodeName())) {
            return;
        }
        try {
            var resource = plane.client().resource(pod);
            if (pod.isMarkedForDeletion()) {
                resource.withGracePeriod(0).delete();
            } else if (pod.getStatus().getPhase().equals("Pending")) {
                statusOfNew
                        .apply(pod)
                        .ifPresent(status -> resource.subresource("status")
                                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\":" + status + "}"));
            }
        } catch (KubernetesClientException _) {
            // It is gone, or the next round tries again.
        }
    }

    /** A fresh status counts as a heartbeat, and also brings back a node that Kubernetes had given up. */
    private synchronized void beat() {
        try {
            alive.forEach(node -> report(node, true));
        } catch (KubernetesClientException _) {
            // A test may have frozen the API server; the next beat comes soon enough.
        }
    }

    @Override
    public void close() {
        heart.shutdownNow();
        pods.close();
    }
}

package io.stowage.operator.kubernetes.failover;

import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsServers;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.Event;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Lets the pods of a dead node run elsewhere. Each call takes the steps that are possible now, from live objects:
 *
 * <ol>
 *   <li>Mark the pod as deleted, so that a node that returns midway stops it.
 *   <li>Delete its VolumeAttachments. The CSI driver then takes the volumes from the node, and Kubernetes knows it.
 *   <li>Once no record names the node, say that the volumes are not in use there, which saves a wait of six minutes.
 *   <li>Remove the pod, so that its controller makes another.
 * </ol>
 */
final class PodRelease {
    /** What is left to do on a node. */
    enum Progress {
        UNDER_WAY,
        /** The remaining pods with volumes are left alone. */
        BLOCKED,
        DONE
    }

    private static final String IN_USE_PREFIX = "kubernetes.io/csi/" + Consumer.DRIVER + "^";

    private final KubernetesStore store;
    private final KubernetesClient client;
    private final Predicate<Pod> pods;
    private final Predicate<String> persistentVolumes;

    /** It touches only the pods that pass the first test, and the PersistentVolumes whose names pass the second. */
    PodRelease(KubernetesStore store, Predicate<Pod> pods, Predicate<String> persistentVolumes) {
        this.pods = pods;
        this.persistentVolumes = persistentVolumes;
        this.store = store;
        this.client = store.client();
    }

    Progress advance(String node) {
        // Listed before the pods, so that the pod of each is among them if it exists.
        List<VolumeAttachment> pending = pendingAttachments(node);
        List<Consumer> consumers = Consumer.on(node, store, pods);
        Set<String> keptVolumes = consumers.stream()
                .filter(consumer -> !canRunElsewhere(consumer, node))
                .flatMap(consumer -> consumer.volumes().keySet().stream())
                .collect(Collectors.toSet());
        Progress progress = consumers.isEmpty() ? Progress.DONE : Progress.BLOCKED;
        for (Consumer consumer : consumers) {
            if (Collections.disjoint(consumer.volumes().keySet(), keptVolumes)) {
                advance(consumer, node);
                progress = Progress.UNDER_WAY;
            }
        }
        releaseEndedServers(node, consumers);
        return deleteUnused(pending, consumers) ? Progress.UNDER_WAY : progress;
    }

    /** A node that shuts down ends its NFS servers, and never says that their volumes are unmounted. */
    private void releaseEndedServers(String nodeName, List<Consumer> consumers) {
        Node node = client.nodes().withName(nodeName).get();
        if (node != null && !KubernetesStore.factsOf(node).ready()) {
            List<String> used = consumers.stream()
                    .flatMap(consumer -> inUseNames(consumer).stream())
                    .toList();
            markUnused(
                    node, name -> name.startsWith(IN_USE_PREFIX) && NfsServers.isHandle(name) && !used.contains(name));
        }
    }

    private static List<String> inUseNames(Consumer consumer) {
        return consumer.volumes().values().stream()
                .map(use -> IN_USE_PREFIX + use.handle())
                .toList();
    }

    private List<VolumeAttachment> pendingAttachments(String node) {
        return client.storage().v1().volumeAttachments().list().getItems().stream()
                .filter(attachment ->
                        Consumer.DRIVER.equals(attachment.getSpec().getAttacher())
                                && node.equals(attachment.getSpec().getNodeName())
                                && persistentVolumes.test(String.valueOf(
                                        attachment.getSpec().getSource().getPersistentVolumeName()))
                                && !Boolean.TRUE.equals(attachment.getStatus().getAttached())
                                && !attachment.isMarkedForDeletion())
                .toList();
    }

    /**
     * Kubernetes makes a deleted VolumeAttachment again if it notices while the pod still exists. That one never
     * completes, outlives the pod, and keeps the volume from every other node.
     */
    private boolean deleteUnused(List<VolumeAttachment> pending, List<Consumer> consumers) {
        Set<String> used = consumers.stream()
                .flatMap(consumer -> consumer.volumes().keySet().stream())
                .collect(Collectors.toSet());
        List<VolumeAttachment> unused = pending.stream()
                .filter(attachment ->
                        !used.contains(attachment.getSpec().getSource().getPersistentVolumeName()))
                .toList();
        unused.forEach(attachment -> client.resource(attachment).delete());
        return !unused.isEmpty();
    }

    private void advance(Consumer consumer, String nodeName) {
        Node node = client.nodes().withName(nodeName).get();
        if (node == null || KubernetesStore.factsOf(node).ready()) {
            return;
        }
        Pod pod = consumer.pod();
        if (!pod.isMarkedForDeletion()) {
            store.publish(pod, Event.warning("NodeDown", nodeName + " is not ready; taking the pod's volumes from it"));
            Pods.delete(client, pod, new DeleteOptions());
        } else if (!fenced(consumer, nodeName)) {
            attachments(consumer, nodeName).stream()
                    .filter(attachment -> !attachment.isMarkedForDeletion())
                    .forEach(attachment -> client.resource(attachment).delete());
        } else if (!Long.valueOf(0).equals(pod.getMetadata().getDeletionGracePeriodSeconds())) {
            markUnused(node, inUseNames(consumer)::contains);
            Pods.delete(
                    client,
                    pod,
                    new DeleteOptionsBuilder().withGracePeriodSeconds(0L).build());
            store.publish(pod, Event.warning("Fenced", "removed the pod, since " + nodeName + " has lost its volumes"));
        }
    }

    /** Another driver's volume cannot be fenced, and nothing would replace a pod without a controller. */
    private static boolean canRunElsewhere(Consumer consumer, String node) {
        return Pods.controllerKind(consumer.pod())
                        .filter(kind -> !kind.equals("DaemonSet"))
                        .isPresent()
                && !consumer.hasOtherClaims()
                && consumer.volumes().values().stream().allMatch(use -> hasCopyElsewhere(use.volume(), node));
    }

    private static boolean hasCopyElsewhere(BlockVolume volume, String node) {
        VolumeRecord record = volume.status().record();
        return record != null
                && record.heldByThose(
                        member -> member.inSync() && !member.node().equals(node));
    }

    private static boolean fenced(Consumer consumer, String node) {
        return consumer.volumes().values().stream().noneMatch(use -> use.isOpenTo(node));
    }

    private List<VolumeAttachment> attachments(Consumer consumer, String node) {
        return client.storage().v1().volumeAttachments().list().getItems().stream()
                .filter(attachment -> node.equals(attachment.getSpec().getNodeName())
                        && consumer.volumes()
                                .containsKey(attachment.getSpec().getSource().getPersistentVolumeName()))
                .toList();
    }

    /**
     * Takes the volumes off the node's list of those in use. That is safe, since a kubelet that returns rewrites the
     * list.
     */
    private void markUnused(Node node, Predicate<String> unused) {
        List<String> inUse = new ArrayList<>(node.getStatus().getVolumesInUse());
        if (inUse.removeIf(unused)) {
            var patch = Map.of(
                    "metadata", Map.of("resourceVersion", node.getMetadata().getResourceVersion()),
                    "status", Map.of("volumesInUse", inUse));
            client.resource(node)
                    .subresource("status")
                    .patch(
                            PatchContext.of(PatchType.JSON_MERGE),
                            client.getKubernetesSerialization().asJson(patch));
        }
    }
}

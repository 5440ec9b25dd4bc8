package io.stowage.operator.kubernetes.failover;

import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PreconditionsBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.Event;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
    private static final String DRIVER = "csi.stowage.io";

    private final KubernetesStore store;
    private final KubernetesClient client;

    /** A pod with its Stowage volumes, by the names of their PersistentVolumes. */
    private record Consumer(Pod pod, Map<String, BlockVolume> volumes, boolean hasOtherClaims) {}

    PodRelease(KubernetesStore store) {
        this.store = store;
        this.client = store.client();
    }

    void advance(String node) {
        List<Consumer> consumers =
                client.pods().inAnyNamespace().withField("spec.nodeName", node).list().getItems().stream()
                        .filter(pod -> !finished(pod))
                        .map(this::consumer)
                        .filter(consumer -> !consumer.volumes().isEmpty())
                        .toList();
        Set<String> keptVolumes = consumers.stream()
                .filter(consumer -> !canRunElsewhere(consumer, node))
                .flatMap(consumer -> consumer.volumes().keySet().stream())
                .collect(Collectors.toSet());
        for (Consumer consumer : consumers) {
            if (Collections.disjoint(consumer.volumes().keySet(), keptVolumes)) {
                advance(consumer, node);
            }
        }
    }

    private void advance(Consumer consumer, String nodeName) {
        Node node = client.nodes().withName(nodeName).get();
        if (node == null || KubernetesStore.factsOf(node).ready()) {
            return;
        }
        Pod pod = consumer.pod();
        if (!pod.isMarkedForDeletion()) {
            store.publish(pod, Event.warning("NodeDown", nodeName + " is not ready; taking the pod's volumes from it"));
            delete(pod, new DeleteOptions());
        } else if (!fenced(consumer, nodeName)) {
            attachments(consumer, nodeName).stream()
                    .filter(attachment -> !attachment.isMarkedForDeletion())
                    .forEach(attachment -> client.resource(attachment).delete());
        } else if (!Long.valueOf(0).equals(pod.getMetadata().getDeletionGracePeriodSeconds())) {
            markUnused(consumer, node);
            delete(pod, new DeleteOptionsBuilder().withGracePeriodSeconds(0L).build());
            store.publish(pod, Event.warning("Fenced", "removed the pod, since " + nodeName + " has lost its volumes"));
        }
    }

    /** Deletes by UID, since a StatefulSet's next pod has the same name. The client's own delete cannot name a UID. */
    private void delete(Pod pod, DeleteOptions options) {
        ObjectMeta which = pod.getMetadata();
        options.setPreconditions(
                new PreconditionsBuilder().withUid(which.getUid()).build());
        client.raw("/api/v1/namespaces/" + which.getNamespace() + "/pods/" + which.getName(), "DELETE", options);
    }

    private static boolean finished(Pod pod) {
        String phase = pod.getStatus() == null ? "" : pod.getStatus().getPhase();
        return "Succeeded".equals(phase) || "Failed".equals(phase);
    }

    /** Another driver's volume cannot be fenced, and nothing would replace a pod without a controller. */
    private static boolean canRunElsewhere(Consumer consumer, String node) {
        boolean replaced = consumer.pod().getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .map(OwnerReference::getKind)
                .anyMatch(kind -> !kind.equals("DaemonSet") && !kind.equals("Node"));
        return replaced
                && !consumer.hasOtherClaims()
                && consumer.volumes().values().stream().allMatch(volume -> hasCopyElsewhere(volume, node));
    }

    private static boolean hasCopyElsewhere(BlockVolume volume, String node) {
        VolumeRecord record = volume.status().record();
        return record != null
                && record.members().stream()
                        .anyMatch(member -> member.inSync() && !member.node().equals(node));
    }

    private static boolean fenced(Consumer consumer, String node) {
        return consumer.volumes().values().stream().noneMatch(volume -> attachedTo(volume, node));
    }

    private static boolean attachedTo(BlockVolume volume, String node) {
        var wanted = volume.getSpec().attachment();
        VolumeRecord record = volume.status().record();
        var granted = record == null ? null : record.attachment();
        return (wanted != null && wanted.node().equals(node))
                || (granted != null && granted.exported() && granted.node().equals(node));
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
    private void markUnused(Consumer consumer, Node node) {
        List<String> inUse = new ArrayList<>(node.getStatus().getVolumesInUse());
        List<String> ours = consumer.volumes().values().stream()
                .map(volume -> "kubernetes.io/csi/" + DRIVER + "^" + volume.name())
                .toList();
        if (inUse.removeAll(ours)) {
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

    private Consumer consumer(Pod pod) {
        Map<String, BlockVolume> volumes = new HashMap<>();
        boolean hasOtherClaims = false;
        for (Volume volume : pod.getSpec().getVolumes()) {
            Optional<String> claim = claimName(pod, volume);
            Optional<PersistentVolume> bound =
                    claim.flatMap(name -> boundVolume(pod.getMetadata().getNamespace(), name));
            Optional<BlockVolume> ours = bound.map(found -> found.getSpec().getCsi())
                    .filter(csi -> DRIVER.equals(csi.getDriver()))
                    .flatMap(csi -> store.volumes().get(csi.getVolumeHandle()));
            ours.ifPresent(
                    found -> volumes.put(bound.orElseThrow().getMetadata().getName(), found));
            hasOtherClaims |= claim.isPresent() && ours.isEmpty();
        }
        return new Consumer(pod, volumes, hasOtherClaims);
    }

    private static Optional<String> claimName(Pod pod, Volume volume) {
        if (volume.getEphemeral() != null) {
            return Optional.of(pod.getMetadata().getName() + "-" + volume.getName());
        }
        return Optional.ofNullable(volume.getPersistentVolumeClaim()).map(source -> source.getClaimName());
    }

    private Optional<PersistentVolume> boundVolume(String namespace, String claimName) {
        PersistentVolumeClaim claim = client.persistentVolumeClaims()
                .inNamespace(namespace)
                .withName(claimName)
                .get();
        return Optional.ofNullable(claim)
                .map(found -> found.getSpec().getVolumeName())
                .map(name -> client.persistentVolumes().withName(name).get());
    }
}

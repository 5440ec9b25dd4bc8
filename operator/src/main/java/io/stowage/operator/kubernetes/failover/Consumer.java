package io.stowage.operator.kubernetes.failover;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsServers;
import io.stowage.resources.kubernetes.KubernetesStore;
import io.stowage.resources.kubernetes.PodClaims;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A pod with its Stowage volumes, by the names of their PersistentVolumes. */
record Consumer(Pod pod, Map<String, Use> volumes, boolean hasOtherClaims) {
    /** A volume, and the handle by which the pod has it. */
    record Use(String handle, BlockVolume volume) {
        /** False for a client of the volume's NFS server. */
        boolean hasLun() {
            AttachmentRequest request = volume.getSpec().attachment();
            return NfsServers.isHandle(handle)
                    || (volume.getSpec().nfsClients().isEmpty() && (request == null || !NfsServers.isServers(request)));
        }

        boolean isOpenTo(String node) {
            return hasLun()
                    ? !volume.released(node)
                    : volume.getSpec().nfsClients().contains(node);
        }
    }

    static final String DRIVER = "csi.stowage.io";

    /** The node's unfinished pods that have Stowage volumes, from live objects. Each volume is read after its pod. */
    static List<Consumer> on(String node, KubernetesStore store, Predicate<Pod> wanted) {
        return store.client().pods().inAnyNamespace().withField("spec.nodeName", node).list().getItems().stream()
                .filter(pod -> !List.of("Succeeded", "Failed").contains(Pods.phase(pod)))
                .filter(wanted)
                .map(pod -> of(pod, store))
                .filter(consumer -> !consumer.volumes().isEmpty())
                .toList();
    }

    private static Consumer of(Pod pod, KubernetesStore store) {
        Map<String, Use> volumes = new HashMap<>();
        boolean hasOtherClaims = false;
        for (String claim : PodClaims.of(pod)) {
            Optional<PersistentVolume> bound =
                    boundVolume(store.client(), pod.getMetadata().getNamespace(), claim);
            Optional<Use> ours = bound.map(found -> found.getSpec().getCsi())
                    .filter(csi -> DRIVER.equals(csi.getDriver()))
                    .flatMap(csi -> store.volumes()
                            .get(NfsServers.volumeOf(csi.getVolumeHandle()))
                            .map(volume -> new Use(csi.getVolumeHandle(), volume)));
            ours.ifPresent(
                    found -> volumes.put(bound.orElseThrow().getMetadata().getName(), found));
            hasOtherClaims |= ours.isEmpty();
        }
        return new Consumer(pod, volumes, hasOtherClaims);
    }

    private static Optional<PersistentVolume> boundVolume(KubernetesClient client, String namespace, String claimName) {
        PersistentVolumeClaim claim = client.persistentVolumeClaims()
                .inNamespace(namespace)
                .withName(claimName)
                .get();
        return Optional.ofNullable(claim)
                .map(found -> found.getSpec().getVolumeName())
                .map(name -> client.persistentVolumes().withName(name).get());
    }
}

package io.stowage.operator.kubernetes.nfs;

import com.google.common.base.Ascii;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.NfsServers;
import io.stowage.crds.NfsStatus;
import io.stowage.resources.Event;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the steps that one volume's NFS server needs now, from live objects. Each step is safe to repeat. */
final class NfsReconciler {
    private static final Logger log = LoggerFactory.getLogger(NfsReconciler.class);
    private static final String TEMPLATE = "stowage-nfs";
    private static final String DRIVER = "csi.stowage.io";
    private static final int MESSAGE_CHARS_MAX = 500;

    private final KubernetesStore store;
    private final KubernetesClient client;
    private final String namespace;

    NfsReconciler(KubernetesStore store, String namespace) {
        this.store = store;
        this.client = store.client();
        this.namespace = namespace;
    }

    /** Returns whether nothing will need doing until the volume, the pod or the Service changes. */
    boolean reconcile(String name) {
        BlockVolume volume = store.volumes()
                .get(name)
                .filter(found -> !found.volumeId().isEmpty())
                .orElse(null);
        if (volume == null
                || (volume.getSpec().nfsClients().isEmpty() && volume.status().nfs() == null)) {
            return true;
        }
        NfsObjects objects = new NfsObjects(volume, namespace);
        NfsStatus before = Objects.requireNonNullElse(volume.status().nfs(), new NfsStatus("", "", false, ""));
        NfsStatus status;
        try {
            status = volume.getSpec().nfsClients().isEmpty() ? stop(objects, before) : run(objects, before);
        } catch (KubernetesClientException e) {
            String message = e.getStatus() == null
                    ? KubernetesApi.rootMessage(e)
                    : e.getStatus().getMessage();
            log.warn("cannot run the NFS server of {}: {}", name, message);
            // A pod that was ready goes on, whatever becomes of the API server.
            status = before.ready()
                    ? before
                    : before.withMessage("the API server refused or failed: "
                            + Ascii.truncate(String.valueOf(message), MESSAGE_CHARS_MAX, "..."));
            write(volume, status);
            return false;
        }
        write(volume, status);
        return status.ready() || (status.pod().isEmpty() && status.message().isEmpty());
    }

    private void write(BlockVolume volume, NfsStatus status) {
        if (!status.equals(volume.status().nfs())) {
            store.volumes().updateStatus(volume.withStatus(volume.status().withNfs(status)));
        }
    }

    private NfsStatus run(NfsObjects objects, NfsStatus before) {
        BlockVolume volume = objects.volume();
        String address = ensureService(objects, before.address());
        if (volume.status().nfs() == null) {
            // Nothing else is made before the status says so, or a server whose clients have left could be overlooked.
            return new NfsStatus(address, "", false, "its pod is being made");
        }
        NfsStatus status = new NfsStatus(address, namespace + "/" + objects.name(), false, "");
        Pod pod = client.pods().inNamespace(namespace).withName(objects.name()).get();
        if (pod == null) {
            return status.withMessage(start(objects));
        }
        // Before all else, so that a pod which is ending also shuts out a node that has left.
        if (!Names.annotation(pod, NfsObjects.CLIENTS_ANNOTATION).equals(objects.clients())) {
            client.resource(pod)
                    .patch(
                            PatchContext.of(PatchType.JSON_MERGE),
                            client.getKubernetesSerialization()
                                    .asJson(Map.of(
                                            "metadata",
                                            Map.of(
                                                    "annotations",
                                                    Map.of(NfsObjects.CLIENTS_ANNOTATION, objects.clients())))));
        }
        String node = Objects.requireNonNullElse(pod.getSpec().getNodeName(), "");
        String phase = Objects.requireNonNullElse(pod.getStatus().getPhase(), "");
        if (pod.isMarkedForDeletion()) {
            return status.withMessage("its pod on " + node + " is ending, and another follows");
        }
        // Clients send again what was not committed, so they lose nothing by a new attachment.
        if (phase.equals("Failed")
                || phase.equals("Succeeded")
                || (phase.equals("Running") && volume.failedAttachments().containsKey(node))) {
            client.resource(pod).delete();
            store.publish(
                    volume,
                    Event.warning("NfsServerReplaced", "the NFS server on " + node + " has ended or lost its disk"));
            return status.withMessage("its pod on " + node + " is being replaced");
        }
        return Readiness.isPodReady(pod) ? status.withReady(true) : status.withMessage(whyNotReady(pod, node));
    }

    /** Mounts know the Service by its address, so one that was deleted gets the same again. */
    private String ensureService(NfsObjects objects, String address) {
        Service service = client.services()
                .inNamespace(namespace)
                .withName(objects.name())
                .get();
        return (service == null ? client.resource(objects.service(address)).create() : service)
                .getSpec()
                .getClusterIP();
    }

    /** Returns what the server waits for. */
    private String start(NfsObjects objects) {
        PodTemplate template = client.v1()
                .podTemplates()
                .inNamespace(namespace)
                .withName(TEMPLATE)
                .get();
        PersistentVolume own =
                client.persistentVolumes().withName(objects.name()).get();
        PersistentVolumeClaim claim = client.persistentVolumeClaims()
                .inNamespace(namespace)
                .withName(objects.name())
                .get();
        if (template == null) {
            return "the chart's PodTemplate " + TEMPLATE + " is missing";
        }
        if (own != null && claim == null && own.getSpec().getClaimRef().getUid() != null) {
            // It is released, and would never be bound again.
            client.resource(own).delete();
            return "its last claim is being removed";
        }
        if ((own != null && own.isMarkedForDeletion())
                || (claim != null && (claim.isMarkedForDeletion() || own == null))) {
            removeClaim(objects);
            return "its last claim is being removed";
        }
        if (own == null) {
            Optional<PersistentVolume> users = persistentVolumeOf(objects.volume());
            if (users.isEmpty()) {
                return "no PersistentVolume names the volume";
            }
            own = client.resource(objects.persistentVolume(users.get())).create();
        }
        if (claim == null) {
            client.resource(objects.claim(own)).create();
        }
        client.resource(objects.pod(template)).create();
        log.info("started an NFS server for {}", objects.volume().name());
        return "its pod is starting";
    }

    private Optional<PersistentVolume> persistentVolumeOf(BlockVolume volume) {
        Predicate<PersistentVolume> names = found -> found.getSpec().getCsi() != null
                && DRIVER.equals(found.getSpec().getCsi().getDriver())
                && volume.name().equals(found.getSpec().getCsi().getVolumeHandle());
        return Optional.ofNullable(
                        client.persistentVolumes().withName(volume.name()).get())
                .filter(names)
                .or(() -> client.persistentVolumes().list().getItems().stream()
                        .filter(names)
                        .findFirst());
    }

    private static String whyNotReady(Pod pod, String node) {
        Stream<String> unscheduled = pod.getStatus().getConditions().stream()
                .filter(condition ->
                        "PodScheduled".equals(condition.getType()) && "False".equals(condition.getStatus()))
                .map(PodCondition::getMessage)
                .map(message -> "its pod has no node: " + message);
        Stream<String> waiting = pod.getStatus().getContainerStatuses().stream()
                .flatMap(container -> Stream.ofNullable(container.getState().getWaiting()))
                .map(state -> "its pod on " + node + " waits: " + state.getReason());
        return Ascii.truncate(
                Stream.concat(unscheduled, waiting)
                        .findFirst()
                        .orElse(node.isEmpty() ? "its pod is starting" : "its pod on " + node + " is not ready"),
                MESSAGE_CHARS_MAX,
                "...");
    }

    /** The Service stays, so that no new client is given an address that is about to go. */
    private NfsStatus stop(NfsObjects objects, NfsStatus before) {
        boolean podLeft = !client.pods()
                .inNamespace(namespace)
                .withName(objects.name())
                .delete()
                .isEmpty();
        AttachmentRequest attachment = objects.volume().getSpec().attachment();
// The PersistentVolume is needed to detach the volume.
boolean attached = attachment != null && NfsServers.isServers(attachment);
return podLeft || attached || removeClaim(objects) ? before.withReady(false).withMessage("no node mounts the volume, so its server is being removed")
                : new NfsStatus(before.address(), "", false, "");
    }

    /** Returns whether anything was left to remove. */
    private boolean removeClaim(NfsObjects objects) {
        boolean claimLeft = !client.persistentVolumeClaims()
                .inNamespace(namespace)
                .withName(objects.name())
                .delete()
                .isEmpty();
        return !client.persistentVolumes().withName(objects.name()).delete().isEmpty() || claimLeft;
    }
}

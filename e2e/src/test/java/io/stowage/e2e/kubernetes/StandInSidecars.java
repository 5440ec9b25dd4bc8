package io.stowage.e2e.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeSelectorBuilder;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTermBuilder;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.stowage.csi.v1.CapacityRange;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.ControllerPublishVolumeRequest;
import io.stowage.csi.v1.ControllerUnpublishVolumeRequest;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.DeleteVolumeRequest;
import io.stowage.csi.v1.Topology;
import io.stowage.csi.v1.Volume;
import io.stowage.csi.v1.VolumeCapability;
import io.stowage.csi.v1.VolumeCapability.AccessMode.Mode;
import io.stowage.protocol.UnixSockets;
import io.stowage.resources.Event;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The least of external-provisioner and external-attacher, whose images tests cannot pull, with their rights. */
final class StandInSidecars implements AutoCloseable {
    private static final String DRIVER = "csi.stowage.io";
    private static final String PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
    private static final String ATTACHER_FINALIZER = "external-attacher/csi-stowage-io";
    private static final String FS_TYPE = "csi.storage.k8s.io/fstype";

    private final KubernetesStore store;
    private final KubernetesClient client;
    private final ManagedChannel channel;
    private final Set<String> busy = ConcurrentHashMap.newKeySet();
    private final Set<String> complaints = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService poller = Executors.newScheduledThreadPool(2);
    private final ExecutorService workers = Executors.newCachedThreadPool();

    StandInSidecars(Path kubeconfig, Path socket) {
        store = ControlPlane.connect(kubeconfig);
        client = store.client();
        channel = UnixSockets.connect(socket);
        var _ = poller.scheduleWithFixedDelay(this::poll, 0, 700, TimeUnit.MILLISECONDS);
        var _ = poller.scheduleWithFixedDelay(new StandInCapacity(client, channel)::report, 0, 2, TimeUnit.SECONDS);
    }

    private void poll() {
        try {
            channel.resetConnectBackoff();
            for (var claim :
                    client.persistentVolumeClaims().inAnyNamespace().list().getItems()) {
                String provisioner = annotation(claim, "volume.kubernetes.io/storage-provisioner");
                if (DRIVER.equals(provisioner) && claim.getSpec().getVolumeName() == null) {
                    work(claim, () -> provision(claim));
                }
            }
            Set<String> attached = ConcurrentHashMap.newKeySet();
            for (var attachment :
                    client.storage().v1().volumeAttachments().list().getItems()) {
                attached.add(attachment.getSpec().getSource().getPersistentVolumeName());
                if (!DRIVER.equals(attachment.getSpec().getAttacher())) {
                    continue;
                }
                if (attachment.isMarkedForDeletion()) {
                    work(attachment, () -> detach(attachment));
                } else if (!attachment.getStatus().getAttached()) {
                    work(attachment, () -> attach(attachment));
                }
            }
            for (var volume : client.persistentVolumes().list().getItems()) {
                if (DRIVER.equals(annotation(volume, PROVISIONED_BY))
                        && volume.getStatus().getPhase().equals("Released")
                        && volume.getSpec().getPersistentVolumeReclaimPolicy().equals("Delete")
                        && !attached.contains(volume.getMetadata().getName())) {
                    work(volume, () -> delete(volume));
                }
            }
        } catch (KubernetesClientException e) {
            System.err.println("stand-in sidecars: " + e.getMessage());
        }
    }

    /** A failure becomes an event, and the next poll tries again. */
    private void work(HasMetadata object, Runnable step) {
        String uid = object.getMetadata().getUid();
        if (busy.add(uid)) {
            workers.execute(() -> {
                try {
                    step.run();
                } catch (StatusRuntimeException | KubernetesClientException e) {
                    if (complaints.add(uid + e.getMessage())) {
                        store.publish(object, Event.warning("Failed", e.getMessage()));
                    }
                } finally {
                    busy.remove(uid);
                }
            });
        }
    }

    private void provision(PersistentVolumeClaim claim) {
        String name = "pvc-" + claim.getMetadata().getUid();
        if (client.persistentVolumes().withName(name).get() != null) {
            return;
        }
        StorageClass storageClass = client.storage()
                .v1()
                .storageClasses()
                .withName(claim.getSpec().getStorageClassName())
                .require();
        Map<String, String> parameters = new HashMap<>(storageClass.getParameters());
        String fsType = parameters.getOrDefault(FS_TYPE, "ext4");
        parameters.remove(FS_TYPE);
        String secret = parameters.remove("csi.storage.k8s.io/node-stage-secret-name");
        SecretReference passphrase = secret == null
                ? null
                : new SecretReference(secret, parameters.remove("csi.storage.k8s.io/node-stage-secret-namespace"));
        parameters.put("csi.storage.k8s.io/pv/name", name);
        parameters.put("csi.storage.k8s.io/pvc/name", claim.getMetadata().getName());
        parameters.put("csi.storage.k8s.io/pvc/namespace", claim.getMetadata().getNamespace());
        Quantity size = claim.getSpec().getResources().getRequests().get("storage");
        Volume volume = controller()
                .createVolume(CreateVolumeRequest.newBuilder()
                        .setName(name)
                        .putAllParameters(parameters)
                        .setCapacityRange(CapacityRange.newBuilder()
                                .setRequiredBytes(size.getNumericalAmount().longValueExact()))
                        .addVolumeCapabilities(capability(
                                claim.getSpec().getVolumeMode(), claim.getSpec().getAccessModes(), fsType))
                        .build())
                .getVolume();
        client.resource(new PersistentVolumeBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .addToAnnotations(PROVISIONED_BY, DRIVER)
                        .endMetadata()
                        .withNewSpec()
                        .withClaimRef(new ObjectReferenceBuilder()
                                .withNamespace(claim.getMetadata().getNamespace())
                                .withName(claim.getMetadata().getName())
                                .withUid(claim.getMetadata().getUid())
                                .build())
                        .addToCapacity("storage", new Quantity(Long.toString(volume.getCapacityBytes())))
                        .withAccessModes(claim.getSpec().getAccessModes())
                        .withVolumeMode(claim.getSpec().getVolumeMode())
                        .withStorageClassName(claim.getSpec().getStorageClassName())
                        .withPersistentVolumeReclaimPolicy("Delete")
                        .withNodeAffinity(affinity(volume))
                        .withNewCsi()
                        .withVolumeAttributes(volume.getVolumeContextMap())
                        .withNodeStageSecretRef(passphrase)
                        .withDriver(DRIVER)
                        .withVolumeHandle(volume.getVolumeId())
                        .withFsType(fsType)
                        .endCsi()
                        .endSpec()
                        .build())
                .create();
    }

    /** Null for a driver without a topology. */
    private static VolumeNodeAffinity affinity(Volume volume) {
        var required = new NodeSelectorBuilder();
        for (Topology topology : volume.getAccessibleTopologyList()) {
            var term = new NodeSelectorTermBuilder();
            topology.getSegmentsMap()
                    .forEach((key, value) ->
                            term.addToMatchExpressions(new NodeSelectorRequirement(key, "In", List.of(value))));
            required.addToNodeSelectorTerms(term.build());
        }
        return required.hasNodeSelectorTerms() ? new VolumeNodeAffinity(required.build()) : null;
    }

    private void delete(PersistentVolume volume) {
        var _ = controller()
                .deleteVolume(DeleteVolumeRequest.newBuilder()
                        .setVolumeId(volume.getSpec().getCsi().getVolumeHandle())
                        .build());
        client.resource(volume).delete();
    }

    private void attach(VolumeAttachment attachment) {
        PersistentVolume volume = volumeOf(attachment);
        setFinalizers(attachment, List.of(ATTACHER_FINALIZER));
        Map<String, String> context = controller()
                .controllerPublishVolume(ControllerPublishVolumeRequest.newBuilder()
                        .setVolumeId(volume.getSpec().getCsi().getVolumeHandle())
                        .setNodeId(attachment.getSpec().getNodeName())
                        .setVolumeCapability(capability(
                                volume.getSpec().getVolumeMode(),
                                volume.getSpec().getAccessModes(),
                                volume.getSpec().getCsi().getFsType()))
                        .build())
                .getPublishContextMap();
        client.resource(attachment)
                .subresource("status")
                .patch(
                        PatchContext.of(PatchType.JSON_MERGE),
                        json(Map.of("status", Map.of("attached", true, "attachmentMetadata", context))));
    }

    private void detach(VolumeAttachment attachment) {
        // The listing may be older than the end of the last call, and the volume attached anew since.
        setFinalizers(attachment, attachment.getFinalizers());
        var _ = controller()
                .controllerUnpublishVolume(ControllerUnpublishVolumeRequest.newBuilder()
                        .setVolumeId(volumeOf(attachment).getSpec().getCsi().getVolumeHandle())
                        .setNodeId(attachment.getSpec().getNodeName())
                        .build());
        setFinalizers(attachment, List.of());
    }

    private void setFinalizers(VolumeAttachment attachment, List<String> finalizers) {
        Resource<VolumeAttachment> resource = client.resource(attachment);
        String version = attachment.getMetadata().getResourceVersion();
        resource.patch(
                PatchContext.of(PatchType.JSON_MERGE),
                json(Map.of("metadata", Map.of("resourceVersion", version, "finalizers", finalizers))));
    }

    private PersistentVolume volumeOf(VolumeAttachment attachment) {
        return client.persistentVolumes()
                .withName(attachment.getSpec().getSource().getPersistentVolumeName())
                .require();
    }

    private static VolumeCapability capability(String volumeMode, List<String> accessModes, String fsType) {
        var capability = VolumeCapability.newBuilder()
                .setAccessMode(VolumeCapability.AccessMode.newBuilder()
                        .setMode(
                                accessModes.contains("ReadWriteMany")
                                        ? Mode.MULTI_NODE_MULTI_WRITER
                                        : Mode.SINGLE_NODE_MULTI_WRITER));
        return volumeMode.equals("Block")
                ? capability
                        .setBlock(VolumeCapability.BlockVolume.getDefaultInstance())
                        .build()
                : capability
                        .setMount(VolumeCapability.MountVolume.newBuilder().setFsType(fsType))
                        .build();
    }

    private ControllerGrpc.ControllerBlockingStub controller() {
        return ControllerGrpc.newBlockingStub(channel).withDeadlineAfter(60, TimeUnit.SECONDS);
    }

    private String json(Object value) {
        return client.getKubernetesSerialization().asJson(value);
    }

    private static String annotation(HasMetadata object, String name) {
        return object.getMetadata().getAnnotations().get(name);
    }

    @Override
    public void close() {
        poller.shutdownNow();
        workers.shutdownNow();
        channel.shutdownNow();
        store.close();
    }
}

package io.stowage.operator.kubernetes.nfs;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsServers;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Kubernetes objects of one volume's NFS server. All have one name, and the volume owns them. Pure. */
record NfsObjects(BlockVolume volume, String namespace) {
    static final String COMPONENT_LABEL = "app.kubernetes.io/component";
    static final String VOLUME_ANNOTATION = "stowage.io/volume";

    /** On the pod, which reads it as a file: the addresses that may connect, one on each line. */
    static final String CLIENTS_ANNOTATION = "stowage.io/nfs-clients";

    private static final String VOLUME_ID_LABEL = "stowage.io/volume-id";
    private static final String DATA = "data";

    /** The pod's name is also its host name, by which clients tell one server from another, and know it again. */
    String name() {
        return NfsServers.OBJECT_PREFIX + volume.volumeId();
    }

    String clients() {
        return volume.getSpec().nfsClients().stream()
                .flatMap(node -> volume.status().nfsClientAddresses().getOrDefault(node, List.of()).stream())
                .distinct()
                .sorted()
                .collect(Collectors.joining("\n"));
    }

    /** @param address empty for any */
    Service service(String address) {
        return new ServiceBuilder()
                .withMetadata(metadata(namespace))
                .withNewSpec()
                .withClusterIP(address.isEmpty() ? null : address)
                .withSelector(labels())
                .addNewPort()
                .withName("nfs")
                .withPort(NfsServers.PORT)
                .endPort()
                .endSpec()
                .build();
    }

    /** The server's own way to the volume, with the passphrase and the options of the user's. */
    PersistentVolume persistentVolume(PersistentVolume users) {
        PersistentVolumeSpec like = users.getSpec();
        // NFS promises that a new, renamed or removed file is durable once that is answered. Ganesha does not see to
        // it.
        List<String> options = Stream.concat(
                        like.getMountOptions().stream()
                                .filter(option -> !option.strip().equals("ro")),
                        Stream.of("dirsync", "commit=1"))
                .toList();
        return new PersistentVolumeBuilder()
                .withMetadata(metadata(null))
                .withNewSpec()
                .withCapacity(like.getCapacity())
                .withAccessModes("ReadWriteOnce")
                .withPersistentVolumeReclaimPolicy("Retain")
                .withStorageClassName("")
                .withMountOptions(options)
                .withNodeAffinity(like.getNodeAffinity())
                .withNewClaimRef()
                .withNamespace(namespace)
                .withName(name())
                .endClaimRef()
                .withNewCsiLike(like.getCsi())
                .withVolumeHandle(NfsServers.handleOf(volume.name()))
                .withFsType("ext4")
                .withReadOnly(null)
                .endCsi()
                .endSpec()
                .build();
    }

    PersistentVolumeClaim claim(PersistentVolume own) {
        return new PersistentVolumeClaimBuilder()
                .withMetadata(metadata(namespace))
                .withNewSpec()
                .withAccessModes("ReadWriteOnce")
                .withStorageClassName("")
                .withVolumeName(name())
                .withNewResources()
                .withRequests(own.getSpec().getCapacity())
                .endResources()
                .endSpec()
                .build();
    }

    /** The template's volume {@code data} is a placeholder. */
    Pod pod(PodTemplate template) {
        ObjectMeta given = template.getTemplate().getMetadata();
        return new PodBuilder()
                .withNewMetadataLike(metadata(namespace))
                .addToLabels(given.getLabels())
                .addToLabels(labels())
                .addToAnnotations(given.getAnnotations())
                .addToAnnotations(CLIENTS_ANNOTATION, clients())
                .endMetadata()
                .withNewSpecLike(template.getTemplate().getSpec())
                .removeMatchingFromVolumes(each -> each.getName().equals(DATA))
                .addToVolumes(new VolumeBuilder()
                        .withName(DATA)
                        .withNewPersistentVolumeClaim()
                        .withClaimName(name())
                        .endPersistentVolumeClaim()
                        .build())
                .endSpec()
                .build();
    }

    private Map<String, String> labels() {
        return Map.of(
                "app.kubernetes.io/name",
                "stowage",
                COMPONENT_LABEL,
                NfsServers.COMPONENT,
                VOLUME_ID_LABEL,
                volume.volumeId());
    }

    private ObjectMeta metadata(@Nullable String inNamespace) {
        return new ObjectMetaBuilder()
                .withName(name())
                .withNamespace(inNamespace)
                .withLabels(labels())
                .addToAnnotations(VOLUME_ANNOTATION, volume.name())
                .addNewOwnerReference()
                .withApiVersion(volume.getApiVersion())
                .withKind(volume.getKind())
                .withName(volume.name())
                .withUid(volume.getMetadata().getUid())
                // kubectl drain refuses a pod without a controller.
                .withController(true)
                .endOwnerReference()
                .build();
    }
}

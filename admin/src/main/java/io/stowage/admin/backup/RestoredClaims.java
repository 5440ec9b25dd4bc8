package io.stowage.admin.backup;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.Cluster;
import io.stowage.admin.UserError;
import io.stowage.backup.Credentials;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Sizes;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** What the backup verbs do with Kubernetes' own resources, with the rights of whoever runs them. */
public final class RestoredClaims {
    private static final String DRIVER = "csi.stowage.io";

    private final Cluster cluster;
    private final KubernetesClient client;

    /** The option is named in the refusal of a local cluster. */
    public RestoredClaims(Cluster cluster, String option) {
        if (!(cluster.store() instanceof KubernetesStore store)) {
            throw new UserError(option + " needs a Kubernetes cluster, and this is a local one");
        }
        this.cluster = cluster;
        this.client = store.client();
    }

    public Credentials credentials(String namespace, String name) throws IOException {
        Secret secret = call(() ->
                        client.secrets().inNamespace(namespace).withName(name).get())
                .orElseThrow(() -> new UserError(
                        "there is no Secret " + name + " in the namespace " + namespace + "; see --stowage-namespace"));
        Map<String, String> values = new HashMap<>();
        secret.getData()
                .forEach((key, value) ->
                        values.put(key, new String(Base64.getDecoder().decode(value), StandardCharsets.UTF_8)));
        return Credentials.of(values, "the Secret " + name);
    }

    /** Refuses a claim that {@link #bind} could not make. */
    public void requireFree(String claim, String volume, String storageClass) {
        UserError.check(() -> BackupMarks.checkClaim(claim));
        if (call(() -> client.namespaces().withName(namespaceOf(claim)).get()).isEmpty()) {
            throw new UserError("there is no namespace " + namespaceOf(claim));
        }
        if (claimOf(claim)
                .filter(found -> !volume.equals(found.getSpec().getVolumeName()))
                .isPresent()) {
            throw new UserError("the claim " + claim + " already exists; delete it, or choose another name");
        }
        if (persistentVolume(volume)
                .map(found -> found.getSpec().getClaimRef())
                .filter(owner -> !claim.equals(owner.getNamespace() + "/" + owner.getName()))
                .isPresent()) {
            throw new UserError(
                    "the PersistentVolume " + volume + " belongs to another claim; choose another name with --as");
        }
        classOf(storageClass);
    }

    /** Makes a PersistentVolume and a claim that are bound to each other. It can be repeated. */
    public void bind(String claim, BackupRestore restore, String storageClass, boolean block) {
        String name = restore.name();
        BlockVolume volume = cluster.store().volumes().edit(name, live -> {
            BlockVolume copy = live.withSpec(live.getSpec());
            BackupMarks.set(copy, BackupMarks.CLAIM, claim);
            return copy;
        });
        String filesystem = block ? "" : restore.status().filesystem();
        // Data without a known filesystem is offered raw, so that nothing formats it.
        String mode = filesystem.isEmpty() ? "Block" : "Filesystem";
        Map<String, Quantity> size =
                Map.of("storage", new Quantity(Sizes.format(volume.status().sizeBytes())));
        StorageClass settings = classOf(storageClass);
        if (persistentVolume(name).isEmpty()) {
            PersistentVolume made = new PersistentVolumeBuilder()
                    .withNewMetadata()
                    .withName(name)
                    .addToAnnotations("pv.kubernetes.io/provisioned-by", DRIVER)
                    .endMetadata()
                    .withNewSpec()
                    .withCapacity(size)
                    .withAccessModes("ReadWriteOnce")
                    .withVolumeMode(mode)
                    .withStorageClassName(storageClass)
                    .withPersistentVolumeReclaimPolicy(settings.getReclaimPolicy())
                    .withMountOptions(filesystem.isEmpty() ? List.of() : settings.getMountOptions())
                    .withNewClaimRef()
                    .withNamespace(namespaceOf(claim))
                    .withName(nameOf(claim))
                    .endClaimRef()
                    .withNewCsi()
                    .withDriver(DRIVER)
                    .withVolumeHandle(name)
                    .withFsType(filesystem)
                    .endCsi()
                    .endSpec()
                    .build();
            call(() -> client.resource(made).create());
        }
        if (claimOf(claim).isEmpty()) {
            PersistentVolumeClaim made = new PersistentVolumeClaimBuilder()
                    .withNewMetadata()
                    .withNamespace(namespaceOf(claim))
                    .withName(nameOf(claim))
                    .endMetadata()
                    .withNewSpec()
                    .withAccessModes("ReadWriteOnce")
                    .withVolumeMode(mode)
                    .withStorageClassName(storageClass)
                    .withVolumeName(name)
                    .withNewResources()
                    .withRequests(size)
                    .endResources()
                    .endSpec()
                    .build();
            call(() -> client.resource(made).create());
        }
    }

    private StorageClass classOf(String name) {
        return call(() -> client.storage().v1().storageClasses().withName(name).get())
                .filter(found -> DRIVER.equals(found.getProvisioner()))
                .orElseThrow(
                        () -> new UserError("Stowage has no StorageClass " + name + "; name one with --storage-class"));
    }

    private Optional<PersistentVolume> persistentVolume(String name) {
        return call(() -> client.persistentVolumes().withName(name).get());
    }

    private Optional<PersistentVolumeClaim> claimOf(String claim) {
        return call(() -> client.persistentVolumeClaims()
                .inNamespace(namespaceOf(claim))
                .withName(nameOf(claim))
                .get());
    }

    private static String namespaceOf(String claim) {
        return claim.substring(0, claim.indexOf('/'));
    }

    private static String nameOf(String claim) {
        return claim.substring(claim.indexOf('/') + 1);
    }

    private static <T> Optional<T> call(Supplier<T> request) {
        try {
            return Optional.ofNullable(request.get());
        } catch (KubernetesClientException e) {
            throw new UserError(
                    e.getStatus() == null
                            ? UserError.describe(e)
                            : e.getStatus().getMessage(),
                    e);
        }
    }
}

package io.stowage.admin.backup;

import io.fabric8.kubernetes.api.model.CSIPersistentVolumeSourceBuilder;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinityBuilder;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives a restored or an imported volume its PersistentVolume and its claim. */
public final class RestoredClaims {

    private final Cluster cluster;
    private final KubernetesClient client;

    /** Refuses a local cluster. */
    public RestoredClaims(Cluster cluster) {
        this.cluster = cluster;
        this.client = KubernetesApi.requireClient(cluster, "--claim");
    }

    /** The chart's class for this redundancy. The parity is empty for none. */
    public static String defaultClass(int replicas, String parity) {
        return "stowage-" + (parity.isEmpty() ? replicas : parity.replace('+', '-'));
    }

    /** Refuses a claim that {@link #bind} could not make. */
    public void requireFree(String claim, String volume, String storageClass) {
        UserError.check(() -> BackupMarks.checkClaim(claim));
        if (KubernetesApi.call(
                        () -> client.namespaces().withName(namespaceOf(claim)).get())
                .isEmpty()) {
            throw new UserError(ErrorKind.NOT_FOUND, "there is no namespace " + namespaceOf(claim));
        }
        if (claimOf(claim)
                .filter(found -> !volume.equals(found.getSpec().getVolumeName()))
                .isPresent()) {
            throw new UserError(
                    ErrorKind.CONFLICT, "the claim " + claim + " already exists; delete it, or choose another name");
        }
        if (persistentVolume(volume)
                .map(found -> found.getSpec().getClaimRef())
                .filter(owner -> !claim.equals(owner.getNamespace() + "/" + owner.getName()))
                .isPresent()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "the PersistentVolume " + volume + " belongs to another claim; choose another name with --as");
        }
        encryptionOf(classOf(storageClass), volume, claim).addSecrets(new CSIPersistentVolumeSourceBuilder());
    }

    /** Creates a PersistentVolume and a claim that are bound to each other. Safe to repeat after a failure. */
    public void bind(String claim, BackupRestore restore, String storageClass, boolean block, boolean readWriteMany) {
        bind(claim, restore.name(), restore.status().filesystem(), storageClass, block, readWriteMany);
    }

    /** The same for any volume. Its filesystem is ext4, xfs, luks, or empty for none of those. */
    public void bind(
            String claim, String name, String filesystem, String storageClass, boolean block, boolean readWriteMany) {
        StorageClass settings = classOf(storageClass);
        ClassEncryption encryption = encryptionOf(settings, name, claim);
        boolean encrypted = filesystem.equals(Encryption.FILESYSTEM)
                || cluster.store().volumes().get(name).filter(Encryption::of).isPresent();
        encryption.requireFits(encrypted);
        BlockVolume volume = cluster.store().volumes().edit(name, live -> {
            BlockVolume copy = live.withSpec(live.getSpec());
            BackupMarks.set(copy, BackupMarks.CLAIM, claim);
            Encryption.mark(copy, encrypted);
            return copy;
        });
        // Data without a known filesystem is offered raw, so that nothing formats it.
        boolean raw = block || (!encrypted && filesystem.isEmpty());
        // Only the node plugin can see which filesystem an encrypted volume holds.
        String fsType = raw || encrypted ? "" : filesystem;
        if (readWriteMany && !fsType.isEmpty() && !fsType.equals("ext4")) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "volume " + name + " is restored, but holds " + fsType
                            + ", and ReadWriteMany needs ext4; repeat the command without --read-write-many");
        }
        String access = readWriteMany ? "ReadWriteMany" : "ReadWriteOnce";
        String mode = raw ? "Block" : "Filesystem";
        long sizeBytes = volume.status().sizeBytes() - Encryption.headerBytes(encrypted);
        Map<String, Quantity> size = Map.of("storage", new Quantity(Sizes.format(sizeBytes)));
        if (persistentVolume(name).isEmpty()) {
            var source = new CSIPersistentVolumeSourceBuilder()
                    .withDriver(KubernetesApi.CSI_DRIVER)
                    .withVolumeHandle(name)
                    .withFsType(fsType)
                    .withVolumeAttributes(volumeAttributes(settings));
            PersistentVolume made = new PersistentVolumeBuilder()
                    .withNewMetadata()
                    .withName(name)
                    .addToAnnotations("pv.kubernetes.io/provisioned-by", KubernetesApi.CSI_DRIVER)
                    .endMetadata()
                    .withNewSpec()
                    .withCapacity(size)
                    .withAccessModes(access)
                    .withVolumeMode(mode)
                    .withStorageClassName(storageClass)
                    .withPersistentVolumeReclaimPolicy(settings.getReclaimPolicy())
                    .withMountOptions(raw ? List.of() : settings.getMountOptions())
                    .withNodeAffinity(affinity())
                    .withNewClaimRef()
                    .withNamespace(namespaceOf(claim))
                    .withName(nameOf(claim))
                    .endClaimRef()
                    .withCsi(encryption.addSecrets(source).build())
                    .endSpec()
                    .build();
            KubernetesApi.call(() -> client.resource(made).create());
        }
        if (claimOf(claim).isEmpty()) {
            PersistentVolumeClaim made = new PersistentVolumeClaimBuilder()
                    .withNewMetadata()
                    .withNamespace(namespaceOf(claim))
                    .withName(nameOf(claim))
                    .endMetadata()
                    .withNewSpec()
                    .withAccessModes(access)
                    .withVolumeMode(mode)
                    .withStorageClassName(storageClass)
                    .withVolumeName(name)
                    .withNewResources()
                    .withRequests(size)
                    .endResources()
                    .endSpec()
                    .build();
            KubernetesApi.call(() -> client.resource(made).create());
        }
    }

    public boolean encrypts(String storageClass) {
        return ClassEncryption.encrypts(classOf(storageClass));
    }

    /** That of a provisioned PersistentVolume. None where the driver has no topology, as in 0.1.0. */
    private @Nullable VolumeNodeAffinity affinity() {
        boolean topology = KubernetesApi.call(() -> client.storage()
                        .v1()
                        .csiDrivers()
                        .withName(KubernetesApi.CSI_DRIVER)
                        .get())
                .map(driver -> driver.getSpec().getStorageCapacity())
                .orElse(false);
        if (!topology) {
            return null;
        }
        return new VolumeNodeAffinityBuilder()
                .withNewRequired()
                .addNewNodeSelectorTerm()
                .addToMatchExpressions(
                        new NodeSelectorRequirement(KubernetesApi.NODE_PLUGIN_LABEL, "In", List.of("true")))
                .endNodeSelectorTerm()
                .endRequired()
                .build();
    }

    private ClassEncryption encryptionOf(StorageClass settings, String volume, String claim) {
        return new ClassEncryption(
                settings,
                volume,
                claim,
                claimOf(claim)
                        .map(found -> found.getMetadata().getAnnotations())
                        .orElse(Map.of()));
    }

    /** What the node plugin reads of a class, apart from its encryption. */
    private static Map<String, String> volumeAttributes(StorageClass settings) {
        return settings.getParameters().entrySet().stream()
                .filter(parameter -> parameter.getKey().equalsIgnoreCase("trim"))
                .findFirst()
                .map(parameter -> Map.of("trim", parameter.getValue().strip()))
                .orElse(Map.of());
    }

    private StorageClass classOf(String name) {
        return KubernetesApi.call(() ->
                        client.storage().v1().storageClasses().withName(name).get())
                .filter(found -> KubernetesApi.CSI_DRIVER.equals(found.getProvisioner()))
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND,
                        "Stowage has no StorageClass " + name + "; name one with --storage-class"));
    }

    private Optional<PersistentVolume> persistentVolume(String name) {
        return KubernetesApi.call(
                () -> client.persistentVolumes().withName(name).get());
    }

    private Optional<PersistentVolumeClaim> claimOf(String claim) {
        return KubernetesApi.call(() -> client.persistentVolumeClaims()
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
}

package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.StorageClassBuilder;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The claims and the class that a migration makes. Pure. */
record MigrationManifests(MigrationPlan plan) {
    /** What Kubernetes notes on a claim about its binding, and the old way to name a class. */
    private static final Pattern BINDING_NOTE =
            Pattern.compile("(pv|volume|volume\\.(alpha|beta))\\.kubernetes\\.io/.*");

    private static final Pattern CLAIM_TOKEN = Pattern.compile("\\$\\{pvc\\.([^}]*)}");

    PersistentVolumeClaim oldHolder(PersistentVolume old) {
        PersistentVolumeClaim claim =
                holder(plan.oldHolder(), old.getSpec().getCapacity().get("storage"));
        claim.getSpec().setAccessModes(plan.original().getSpec().getAccessModes());
        claim.getSpec()
                .setStorageClassName(Objects.requireNonNullElse(old.getSpec().getStorageClassName(), ""));
        claim.getSpec().setVolumeName(old.getMetadata().getName());
        return claim;
    }

    /** ReadWriteOnce in any case, so that the copy goes straight to the filesystem, and not through NFS. */
    PersistentVolumeClaim newHolder(String storageClass) {
        PersistentVolumeClaim claim = holder(plan.newHolder(), size());
        claim.getSpec().setAccessModes(List.of("ReadWriteOnce"));
        claim.getSpec().setStorageClassName(storageClass);
        return claim;
    }

    private PersistentVolumeClaim holder(QualifiedClaim name, @Nullable Quantity size) {
        return new PersistentVolumeClaimBuilder()
                .withMetadata(metadata(name.namespace(), name.name()))
                .withNewSpec()
                .withVolumeMode(plan.original().getSpec().getVolumeMode())
                .withNewResources()
                .addToRequests("storage", size)
                .endResources()
                .endSpec()
                .build();
    }

    ObjectMeta metadata(@Nullable String namespace, String name) {
        return new ObjectMetaBuilder()
                .withNamespace(namespace)
                .withName(name)
                .addToLabels(Names.MIGRATION, plan.id())
                .addToAnnotations(BackupMarks.CLAIM, plan.claim().toString())
                .build();
    }

    /** The claim as it was, for a rollback. */
    PersistentVolumeClaim restored() {
        ObjectMeta was = plan.original().getMetadata();
        Map<String, String> annotations = new TreeMap<>(was.getAnnotations());
        annotations.keySet().removeIf(BINDING_NOTE.asMatchPredicate());
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withNamespace(was.getNamespace())
                .withName(was.getName())
                .withLabels(was.getLabels())
                .withAnnotations(annotations)
                .withOwnerReferences(was.getOwnerReferences())
                .endMetadata()
                .withSpec(plan.original().getSpec())
                .editSpec()
                // Without a class, it would get the default one.
                .withStorageClassName(Objects.requireNonNullElse(
                        plan.original().getSpec().getStorageClassName(),
                        was.getAnnotations().getOrDefault("volume.beta.kubernetes.io/storage-class", "")))
                .endSpec()
                .build();
    }

    /** The claim on its new volume, without what only the old driver could act on. */
    PersistentVolumeClaim moved(String volume) {
        PersistentVolumeClaim claim = restored();
        PersistentVolumeClaimSpec spec = claim.getSpec();
        spec.setStorageClassName(plan.storageClass());
        spec.setVolumeName(volume);
        spec.setSelector(null);
        spec.setDataSource(null);
        spec.setDataSourceRef(null);
        spec.setVolumeAttributesClassName(null);
        if (plan.resized()) {
            spec.getResources().setRequests(Map.of("storage", size()));
        }
        return claim;
    }

    private Quantity size() {
        return new Quantity(Sizes.format(plan.sizeBytes()));
    }

    /**
     * A class may name its Secrets after the claim, and the provisioner would take the holder for that. This is then a
     * copy of the class that names the real claim's.
     */
    Optional<StorageClass> standInFor(StorageClass target) {
        Map<String, String> parameters = new TreeMap<>(target.getParameters());
        parameters.replaceAll(this::resolve);
        return parameters.equals(target.getParameters())
                ? Optional.empty()
                : Optional.of(new StorageClassBuilder(target)
                        .withMetadata(metadata(null, plan.nameOf("class")))
                        .withParameters(parameters)
                        .withVolumeBindingMode("Immediate")
                        .build());
    }

    private String resolve(String parameter, String template) {
        Map<String, String> values =
                new HashMap<>(Map.of("namespace", plan.claim().namespace()));
        // As in the provisioner, a claim's owner must not be able to choose the Secret's namespace.
        if (parameter.endsWith("-name")) {
            values.put("name", plan.claim().name());
            plan.original()
                    .getMetadata()
                    .getAnnotations()
                    .forEach((key, value) -> values.put("annotations['" + key + "']", value));
        }
        return CLAIM_TOKEN.matcher(template).replaceAll(token -> {
            String value = values.get(token.group(1));
            if (value == null || !Names.validForResource(value)) {
                throw new UserError(
                        ErrorKind.INVALID,
                        "the claim " + plan.claim() + " gives no name for " + token.group() + ", which " + parameter
                                + " of the StorageClass " + plan.storageClass() + " needs");
            }
            return value;
        });
    }
}

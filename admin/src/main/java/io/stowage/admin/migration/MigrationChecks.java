package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewBuilder;
import io.fabric8.kubernetes.api.model.storage.CSIStorageCapacity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.admin.backup.ClassEncryption;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import java.net.HttpURLConnection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds what would stop a migration, before anything changes. */
record MigrationChecks(MigrationApi api, MigrationRequest request) {
    private static final String CLAIMS = "persistentvolumeclaims";
    private static final String STAGE_SECRET = "csi.storage.k8s.io/node-stage-secret-";

    PersistentVolumeClaim claim() {
        return api.claim(request.claim())
                .orElseThrow(() -> new UserError(ErrorKind.NOT_FOUND, "there is no claim " + request.claim()));
    }

    PersistentVolume volumeOf(PersistentVolumeClaim claim) {
        return api.volumeOf(claim)
                .filter(_ -> "Bound".equals(claim.getStatus().getPhase()))
                .orElseThrow(() -> conflict("is not bound to a volume, so it has no data to move"));
    }

    MigrationPlan plan(PersistentVolumeClaim claim, PersistentVolume old) {
        StorageClass target = targetClass();
        requireMovable(claim, old);
        claim.getMetadata().setManagedFields(List.of());
        MigrationPlan plan = new MigrationPlan(
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()),
                claim,
                old.getSpec().getPersistentVolumeReclaimPolicy(),
                request.storageClass(),
                target.getReclaimPolicy(),
                ClassEncryption.encrypts(target),
                sizeBytes(claim, old),
                request.sizeBytes() != null,
                api.nodePods().getMetadata().getNamespace(),
                request.node());
        MigrationManifests manifests = new MigrationManifests(plan);
        Optional<StorageClass> standIn = manifests.standInFor(target);
        requireAccessModes(plan, target);
        requireRights(plan, standIn.isPresent());
        new ClaimTemplates(api, plan).requireSatisfied();
        requireRoom(plan);
        if (plan.encrypted()) {
            requireSecret(standIn.orElse(target));
        }
        Stream.of(
                        manifests.oldHolder(old),
                        manifests.newHolder(plan.storageClass()),
                        new CopyPods(api, plan).manifest(CopyPods.COPY, old))
                .forEach(object -> requireAdmitted(object, _ -> false));
        standIn.ifPresent(object -> requireAdmitted(object, _ -> false));
        requireClaimAdmitted(plan, manifests);
        return plan;
    }

    /** The old claim counts against its quotas now, and will not when the claim is made anew. */
    private void requireClaimAdmitted(MigrationPlan plan, MigrationManifests manifests) {
        requireAdmitted(manifests.restored(), MigrationChecks::exceedsQuota);
        PersistentVolumeClaim moved = manifests.moved("new");
        moved.getMetadata().setOwnerReferences(api.livingOwners(moved));
        boolean sameClass = plan.storageClass().equals(plan.original().getSpec().getStorageClassName());
        requireAdmitted(
                moved,
                why -> exceedsQuota(why) && (sameClass || !why.contains(plan.storageClass() + ".storageclass.")));
        long growthBytes = bytes(moved.getSpec().getResources().getRequests())
                - bytes(plan.original().getSpec().getResources().getRequests());
        if (growthBytes > 0) {
            moved.getSpec().getResources().setRequests(Map.of("storage", new Quantity(Sizes.format(growthBytes))));
            requireAdmitted(moved, why -> !(exceedsQuota(why) && why.contains("requests.storage")));
        }
    }

    static boolean exceedsQuota(String refusal) {
        return refusal.contains("exceeded quota");
    }

    private StorageClass targetClass() {
        List<StorageClass> ours = api.client().storage().v1().storageClasses().list().getItems().stream()
                .filter(found -> KubernetesApi.CSI_DRIVER.equals(found.getProvisioner()))
                .toList();
        List<String> names =
                ours.stream().map(found -> found.getMetadata().getName()).toList();
        if (!names.contains(request.storageClass())) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "Stowage has no StorageClass '" + request.storageClass() + "'"
                            + (names.isEmpty() ? "" : ", only " + String.join(", ", names)));
        }
        return ours.get(names.indexOf(request.storageClass()));
    }

    private void requireMovable(PersistentVolumeClaim claim, PersistentVolume old) {
        if (claim.isMarkedForDeletion() || old.isMarkedForDeletion()) {
            throw conflict("is being deleted, or its volume is");
        }
        if (claim.getMetadata().getLabels().containsKey(Names.MIGRATION)) {
            throw conflict("is a part of the migration of " + Names.annotation(claim, BackupMarks.CLAIM));
        }
        if (claim.getMetadata().getOwnerReferences().stream()
                .anyMatch(owner -> owner.getKind().equals("Pod"))) {
            throw conflict("belongs to a pod, and is deleted with it");
        }
        new ClaimUsers(api, request.claim()).describe().ifPresent(users -> {
            throw new UserError(ErrorKind.CONFLICT, users);
        });
        // Whoever set it may need the claim, or may delete its data when the claim goes.
        claim.getFinalizers().stream()
                .filter(finalizer -> !List.of("kubernetes.io/pvc-protection", Names.MIGRATION)
                        .contains(finalizer))
                .findFirst()
                .ifPresent(finalizer -> {
                    throw conflict("has the finalizer " + finalizer
                            + ". Wait for the snapshot or the clone that is under way, or have its owner remove it");
                });
    }

    private long sizeBytes(PersistentVolumeClaim claim, PersistentVolume old) {
        long capacity = bytes(old.getSpec().getCapacity());
        Long chosen = request.sizeBytes();
        if (chosen != null
                && chosen < capacity
                && "Block".equals(claim.getSpec().getVolumeMode())) {
            throw new UserError(
                    ErrorKind.INVALID, "a raw device cannot shrink: --size must be at least " + Sizes.format(capacity));
        }
        long wanted = chosen != null
                ? chosen
                : Math.max(
                        Sizes.VOLUME_BYTES_MIN,
                        Math.max(capacity, bytes(claim.getSpec().getResources().getRequests())));
        UserError.check(() -> Sizes.volumeBytes(wanted));
        return wanted;
    }

    static long bytes(Map<String, Quantity> amounts) {
        return amounts.getOrDefault("storage", new Quantity("0"))
                .getNumericalAmount()
                .longValue();
    }

    /** The holder is ReadWriteOnce, so the provisioner never gets to refuse these. */
    private void requireAccessModes(MigrationPlan plan, StorageClass target) {
        List<String> modes = plan.original().getSpec().getAccessModes();
        if (modes.containsAll(List.of("ReadWriteOnce", "ReadOnlyMany")) && !modes.contains("ReadWriteMany")) {
            throw conflict("is both ReadWriteOnce and ReadOnlyMany, which no CSI driver can attach");
        }
        if (plan.block() || modes.stream().noneMatch(mode -> mode.endsWith("Many"))) {
            return;
        }
        if (target.getParameters().entrySet().stream()
                .anyMatch(
                        parameter -> parameter.getKey().toLowerCase(Locale.ROOT).endsWith("fstype")
                                && parameter.getValue().strip().equalsIgnoreCase("xfs"))) {
            throw conflict("is shared among nodes, which needs ext4: choose a class without xfs");
        }
        if (api.client()
                        .v1()
                        .podTemplates()
                        .inNamespace(plan.namespace())
                        .withName("stowage-nfs")
                        .get()
                == null) {
            throw conflict("is shared among nodes, which needs the chart's value nfs.enabled");
        }
    }

    /** Dry runs show the rights to create. */
    private void requireRights(MigrationPlan plan, boolean makesClass) {
        requireRight("update", "", "persistentvolumes", "");
        requireRight("update", "", CLAIMS, plan.claim().namespace());
        requireRight("delete", "", CLAIMS, plan.claim().namespace());
        for (String verb : List.of("get", "delete")) {
            requireRight(verb, "", CLAIMS, plan.namespace());
            requireRight(verb, "", "pods", plan.namespace());
        }
        requireRight("list", "", "events", plan.namespace());
        if (makesClass) {
            requireRight("delete", "storage.k8s.io", "storageclasses", "");
        }
    }

    private void requireRight(String verb, String group, String resource, String namespace) {
        var review = new SelfSubjectAccessReviewBuilder()
                .withNewSpec()
                .withNewResourceAttributes()
                .withVerb(verb)
                .withGroup(group)
                .withResource(resource)
                .withNamespace(namespace)
                .endResourceAttributes()
                .endSpec()
                .build();
        if (!api.client()
                .authorization()
                .v1()
                .selfSubjectAccessReview()
                .create(review)
                .getStatus()
                .getAllowed()) {
            throw new UserError(
                    ErrorKind.UNAVAILABLE,
                    "a migration needs the right to " + verb + " " + resource
                            + (namespace.isEmpty() ? "" : " in " + namespace));
        }
    }

    /** Only classes with WaitForFirstConsumer have their room published. */
    private void requireRoom(MigrationPlan plan) {
        api.client().resources(CSIStorageCapacity.class).inNamespace(plan.namespace()).list().getItems().stream()
                .filter(room -> plan.storageClass().equals(room.getStorageClassName()))
                .flatMap(room -> Stream.ofNullable(room.getMaximumVolumeSize()))
                .map(size -> size.getNumericalAmount().longValue())
                .max(Comparator.naturalOrder())
                .filter(largest -> largest < plan.sizeBytes())
                .ifPresent(largest -> {
                    throw conflict("needs " + Sizes.approximate(plan.sizeBytes()) + ", and " + plan.storageClass()
                            + " has room for " + Sizes.approximate(largest) + "; see 'stowage pool list', and --size");
                });
    }

    private void requireSecret(StorageClass settings) {
        String name = settings.getParameters().get(STAGE_SECRET + "name");
        String namespace = settings.getParameters().get(STAGE_SECRET + "namespace");
        // One that is named after the volume cannot exist yet.
        if (name == null || namespace == null || (name + namespace).contains("${")) {
            return;
        }
        try {
            if (api.client().secrets().inNamespace(namespace).withName(name).get() == null) {
                throw conflict(
                        "would be encrypted with the Secret " + namespace + "/" + name + ", which does not exist");
            }
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
        }
    }

    /** Shows what Pod Security, quotas and webhooks would say. A name is found to be taken only after all those. */
    private void requireAdmitted(HasMetadata object, Predicate<String> harmless) {
        try {
            api.client().resource(object).dryRun().create();
        } catch (KubernetesClientException e) {
            String why = KubernetesApi.describe(e);
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT && !harmless.test(why)) {
                throw new UserError(
                        ErrorKind.CONFLICT,
                        "the cluster would refuse a " + object.getKind() + " that the migration needs: " + why,
                        e);
            }
        }
    }

    private UserError conflict(String why) {
        return new UserError(ErrorKind.CONFLICT, "the claim " + request.claim() + " " + why);
    }
}

package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.crds.Names;
import io.stowage.resources.kubernetes.PodClaims;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The requests that a migration makes. An update fails if the object has changed since it was read. */
record MigrationApi(KubernetesClient client) {
    Optional<PersistentVolumeClaim> claim(QualifiedClaim name) {
        return Optional.ofNullable(client.persistentVolumeClaims()
                .inNamespace(name.namespace())
                .withName(name.name())
                .get());
    }

    Optional<PersistentVolume> volume(String name) {
        return Optional.ofNullable(client.persistentVolumes().withName(name).get());
    }

    /** Empty unless the volume names this very claim. */
    Optional<PersistentVolume> volumeOf(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getVolumeName())
                .flatMap(this::volume)
                .filter(volume -> holderUid(volume).equals(claim.getMetadata().getUid()));
    }

    /** Empty for a volume that is reserved, but not bound. */
    static String holderUid(PersistentVolume volume) {
        return Optional.ofNullable(volume.getSpec().getClaimRef())
                .map(ObjectReference::getUid)
                .orElse("");
    }

    static boolean isOurs(PersistentVolume volume) {
        return volume.getSpec().getCsi() != null
                && KubernetesApi.CSI_DRIVER.equals(volume.getSpec().getCsi().getDriver());
    }

    /** The old volume of the migration that is under way. */
    Optional<PersistentVolume> migrating(QualifiedClaim claim) {
        return client.persistentVolumes().withLabel(Names.MIGRATION, claim.digest()).list().getItems().stream()
                .findFirst();
    }

    Optional<StorageClass> storageClass(String name) {
        return Optional.ofNullable(
                client.storage().v1().storageClasses().withName(name).get());
    }

    Optional<Pod> pod(String namespace, String name) {
        return Optional.ofNullable(
                client.pods().inNamespace(namespace).withName(name).get());
    }

    /** Pods that have ended count too, since they keep a claim from being deleted. */
    List<Pod> podsUsing(QualifiedClaim claim) {
        return client.pods().inNamespace(claim.namespace()).list().getItems().stream()
                .filter(pod -> PodClaims.of(pod).contains(claim.name()))
                .toList();
    }

    /** Leaves out those that are gone or going: the garbage collector would delete a new claim that names only such. */
    List<OwnerReference> livingOwners(PersistentVolumeClaim claim) {
        return claim.getMetadata().getOwnerReferences().stream()
                .filter(owner -> find(owner, claim.getMetadata().getNamespace())
                        .filter(found ->
                                owner.getUid().equals(found.getMetadata().getUid()))
                        .filter(found -> !found.isMarkedForDeletion())
                        .isPresent())
                .toList();
    }

    private Optional<GenericKubernetesResource> find(OwnerReference owner, String namespace) {
        return Stream.ofNullable(client.getApiResources(owner.getApiVersion()))
                .flatMap(group -> group.getResources().stream())
                // A subresource, such as statefulsets/status, has the same kind.
                .filter(type -> type.getKind().equals(owner.getKind())
                        && !type.getName().contains("/"))
                .findFirst()
                .map(type -> client.genericKubernetesResources(
                                ResourceDefinitionContext.fromApiResource(owner.getApiVersion(), type))
                        .inNamespace(namespace)
                        .withName(owner.getName())
                        .get());
    }

    /** A node that has the volume may still have writes in its cache, or serve reads from it. */
    Optional<String> stillAttached(String volume) {
        return client.storage().v1().volumeAttachments().list().getItems().stream()
                .map(VolumeAttachment::getSpec)
                .filter(spec -> volume.equals(spec.getSource().getPersistentVolumeName()))
                .map(spec -> "the volume " + volume + " is still attached to " + spec.getNodeName())
                .findFirst();
    }

    /** Stowage's node pods, whose image the copy uses. */
    DaemonSet nodePods() {
        return client
                .apps()
                .daemonSets()
                .inAnyNamespace()
                .withLabel("app.kubernetes.io/name", "stowage")
                .list()
                .getItems()
                .stream()
                .filter(found -> found.getMetadata().getName().equals("stowage-node"))
                .findFirst()
                .orElseThrow(() -> new UserError(ErrorKind.NOT_FOUND, "Stowage's chart is not installed"));
    }

    /** The newest warning about the object. */
    Optional<String> warningOf(HasMetadata object) {
        return client
                .v1()
                .events()
                .inNamespace(object.getMetadata().getNamespace())
                .withField("involvedObject.uid", object.getMetadata().getUid())
                .withField("type", "Warning")
                .list()
                .getItems()
                .stream()
                .max(Comparator.comparing(event -> Objects.requireNonNullElse(
                        event.getLastTimestamp(), event.getMetadata().getCreationTimestamp())))
                .map(event -> event.getMessage());
    }

    Move create(HasMetadata object, String what) {
        client.resource(object).create();
        return new Move.Made(what);
    }

    Move update(HasMetadata object, String what) {
        client.resource(object).update();
        return new Move.Made(what);
    }

    /** Empty if the object is gone, or on its way. */
    Optional<Move> remove(Optional<? extends HasMetadata> object) {
        return object.filter(found -> !found.isMarkedForDeletion()).map(found -> {
            client.resource(found).delete();
            return new Move.Made(
                    "removed the " + found.getKind() + " " + found.getMetadata().getName());
        });
    }

    /** What the claim owns stays, since that may be the Secret with the old volume's key. */
    Move deleteUnchanged(PersistentVolumeClaim claim, String what) {
        DeleteOptions options = new DeleteOptionsBuilder()
                .withPropagationPolicy("Orphan")
                .withNewPreconditions(
                        claim.getMetadata().getResourceVersion(),
                        claim.getMetadata().getUid())
                .build();
        QualifiedClaim name = QualifiedClaim.of(claim);
        client.raw(
                "/api/v1/namespaces/" + name.namespace() + "/persistentvolumeclaims/" + name.name(), "DELETE", options);
        return new Move.Made(what);
    }
}

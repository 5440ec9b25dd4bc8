package io.stowage.admin;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.NfsServers;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the PersistentVolumeClaims that use volumes, and the VolumeSnapshots that use snapshots, with the rights of
 * whoever runs the command. A local cluster has none.
 */
public final class Claims {
    private static final int UID_CHARS = 36;
    private static final ResourceDefinitionContext CONTENTS = snapshotKind("VolumeSnapshotContent", false);
    private static final ResourceDefinitionContext VOLUME_SNAPSHOTS = snapshotKind("VolumeSnapshot", true);
    /** The name that the CSI snapshotter gives to a snapshot: a prefix, and the uid of its VolumeSnapshot or group. */
    private static final Pattern PROVISIONED_SNAPSHOT =
            Pattern.compile("(group)?snapshot-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-.+)?");

    /**
     * A claim's use of a volume, or a VolumeSnapshot's of a snapshot.
     *
     * @param handle the name of the volume or the snapshot
     * @param user NAMESPACE/NAME of the claim or the VolumeSnapshot
     */
    public record Use(String handle, String user) {}

    private final @Nullable KubernetesClient client;
    private final Consumer<String> warnings;
    private @Nullable List<PersistentVolume> persistentVolumes;

    /** {@code warnings} is told of each kind of resource that the caller may not list. */
    public Claims(Cluster cluster, Consumer<String> warnings) {
        this.client = KubernetesApi.clientOf(cluster).orElse(null);
        this.warnings = warnings;
    }

    /** Refuses a volume that holds a claim's data. */
    public void requireNoClaimOn(BlockVolume volume) {
        claimOf(volume).ifPresent(claim -> {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + volume.name() + " holds the data of the claim " + claim
                            + "; delete that instead, or pass --yes to leave it without data");
        });
    }

    /** Refuses the snapshots if one of them holds a VolumeSnapshot's data. */
    public void requireNoVolumeSnapshotOn(List<String> snapshots) {
        anyUseOf(snapshots).ifPresent(use -> {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "snapshot " + use.handle() + " holds the data of the VolumeSnapshot " + use.user()
                            + "; delete that instead, or pass --yes to leave it without data");
        });
    }

    /**
     * The NAMESPACE/NAME of the volume's claim. If no PersistentVolume shows one, perhaps because we may not list them,
     * it is the claim that the volume was made for.
     */
    private Optional<String> claimOf(BlockVolume volume) {
        if (client == null) {
            return Optional.empty();
        }
        Optional<String> madeFor =
                Optional.of(Names.annotation(volume, BackupMarks.CLAIM)).filter(claim -> claim.matches("[^/]+/[^/]+"));
        return ofVolumes(volume.name()::equals).stream()
                .map(Use::user)
                .findFirst()
                .or(() -> madeFor.filter(claim -> claimWaitsFor(claim, volume.name())));
    }

    /** The claims on the volumes whose names match, including volumes that no longer exist. */
    public List<Use> ofVolumes(Predicate<String> names) {
        return persistentVolumes().stream()
                .filter(persistentVolume -> names.test(handleOf(persistentVolume)))
                .flatMap(persistentVolume -> useOf(persistentVolume).stream())
                .toList();
    }

    /** Empty if its claim is gone, or it never had one. */
    public Optional<Use> useOf(PersistentVolume persistentVolume) {
        return Optional.ofNullable(persistentVolume.getSpec().getClaimRef())
                .filter(claim -> mayExist(() -> claim(claim.getNamespace(), claim.getName()), hasUid(claim.getUid())))
                .map(claim -> new Use(handleOf(persistentVolume), claim.getNamespace() + "/" + claim.getName()));
    }

    /** Those of Stowage's driver. They are listed only once. */
    public List<PersistentVolume> persistentVolumes() {
        if (persistentVolumes == null) {
            persistentVolumes = client == null
                    ? List.of()
                    : list(
                                    "PersistentVolumes",
                                    () -> api().persistentVolumes().list().getItems())
                            .orElse(List.of())
                            .stream()
                            .filter(Claims::isOurs)
                            .toList();
        }
        return persistentVolumes;
    }

    /** Not that of an NFS server, which is only a second way to a user's volume. */
    static boolean isOurs(PersistentVolume persistentVolume) {
        var csi = persistentVolume.getSpec().getCsi();
        return csi != null
                && KubernetesApi.CSI_DRIVER.equals(csi.getDriver())
                && !NfsServers.isHandle(csi.getVolumeHandle());
    }

    /** The name of its volume. */
    public static String handleOf(PersistentVolume persistentVolume) {
        return persistentVolume.getSpec().getCsi().getVolumeHandle();
    }

    /**
     * A VolumeSnapshot that uses one of the snapshots. If we may not list VolumeSnapshotContents, every snapshot that
     * has a name from the CSI snapshotter counts as used.
     */
    private Optional<Use> anyUseOf(List<String> snapshots) {
        if (client == null || snapshots.isEmpty()) {
            return Optional.empty();
        }
        return findSnapshotUses(snapshots::contains)
                .orElseGet(() -> snapshots.stream()
                        .filter(PROVISIONED_SNAPSHOT.asMatchPredicate())
                        .map(name -> new Use(
                                name,
                                (name.startsWith("group") ? "in the group " : "") + "with the uid "
                                        + name.substring(name.indexOf('-') + 1).substring(0, UID_CHARS)))
                        .toList())
                .stream()
                .findFirst();
    }

    /** The VolumeSnapshots on the snapshots whose names match, including snapshots that no longer exist. */
    public List<Use> ofSnapshots(Predicate<String> names) {
        return client == null ? List.of() : findSnapshotUses(names).orElse(List.of());
    }

    private Optional<List<Use>> findSnapshotUses(Predicate<String> names) {
        return list(
                        "VolumeSnapshotContents",
                        () -> api().genericKubernetesResources(CONTENTS).list().getItems())
                .map(contents -> contents.stream()
                        .filter(content -> KubernetesApi.CSI_DRIVER.equals(content.get("spec", "driver")))
                        .flatMap(content -> useOf(content, names).stream())
                        .toList());
    }

    private Optional<Use> useOf(GenericKubernetesResource content, Predicate<String> names) {
        String namespace = content.get("spec", "volumeSnapshotRef", "namespace");
        String name = content.get("spec", "volumeSnapshotRef", "name");
        String uid = content.get("spec", "volumeSnapshotRef", "uid");
        return Optional.ofNullable(content.<String>get("status", "snapshotHandle"))
                .or(() -> Optional.ofNullable(content.get("spec", "source", "snapshotHandle")))
                .filter(names)
                .filter(_ -> mayExist(
                        () -> api().genericKubernetesResources(VOLUME_SNAPSHOTS)
                                .inNamespace(namespace)
                                .withName(name)
                                .get(),
                        hasUid(uid)))
                .map(handle -> new Use(handle, namespace + "/" + name));
    }

    /**
     * Whether the claim is, or will be, bound to the volume. Its PersistentVolume may be lost, hidden from us, or not
     * yet created.
     */
    private boolean claimWaitsFor(String claim, String volume) {
        int slash = claim.indexOf('/');
        return mayExist(
                () -> claim(claim.substring(0, slash), claim.substring(slash + 1)),
                found -> volume.equals(Objects.requireNonNullElse(
                        found.getSpec().getVolumeName(),
                        "pvc-" + found.getMetadata().getUid())));
    }

    private @Nullable PersistentVolumeClaim claim(String namespace, String name) {
        return api().persistentVolumeClaims()
                .inNamespace(namespace)
                .withName(name)
                .get();
    }

    /** Without a uid, as in a reference written by hand, any object of that name matches. */
    private static Predicate<HasMetadata> hasUid(@Nullable String uid) {
        return found -> uid == null || uid.equals(found.getMetadata().getUid());
    }

    /** An object that we may not read counts as existing, so that missing rights never let data be deleted. */
    private static <T> boolean mayExist(Supplier<@Nullable T> get, Predicate<? super T> matches) {
        try {
            return Optional.ofNullable(get.get()).filter(matches).isPresent();
        } catch (KubernetesClientException e) {
            if (e.getCode() == HTTP_FORBIDDEN) {
                return true;
            }
            throw failure(e);
        }
    }

    private <T> Optional<List<T>> list(String kind, Supplier<List<T>> list) {
        return KubernetesApi.listIfAllowed(kind, list, warnings);
    }

    private KubernetesClient api() {
        return Objects.requireNonNull(client);
    }

    private static UserError failure(KubernetesClientException e) {
        return new UserError(ErrorKind.UNAVAILABLE, "cannot find out what is in use: " + KubernetesApi.describe(e), e);
    }

    private static ResourceDefinitionContext snapshotKind(String kind, boolean namespaced) {
        return new ResourceDefinitionContext.Builder()
                .withGroup("snapshot.storage.k8s.io")
                .withVersion("v1")
                .withKind(kind)
                .withNamespaced(namespaced)
                .build();
    }
}

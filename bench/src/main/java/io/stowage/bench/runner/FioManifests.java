package io.stowage.bench.runner;

import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.stowage.bench.workload.Fio;
import io.stowage.bench.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Job and the claim of one run. A test checks that they match the manifests in fio-jobs/. */
final class FioManifests {
    private static final Map<String, String> LABELS = Map.of("app.kubernetes.io/name", "stowage-bench");
    private static final long NOBODY = 65534;
    private static final long GIB = 1 << 30;
    private static final Duration START_ALLOWANCE = Duration.ofHours(1);

    record Image(String name, @Nullable String pullPolicy, List<LocalObjectReference> pullSecrets) {}

    private FioManifests() {}

    /**
     * The Job has a deadline and a time to live, and owns its claim, so both are removed even if this program is
     * killed.
     */
    static io.fabric8.kubernetes.api.model.batch.v1.Job job(String name, Workload<?> workload, Image image) {
        return new JobBuilder()
                .withNewMetadata()
                .withName(name)
                .withLabels(LABELS)
                .endMetadata()
                .withNewSpec()
                .withBackoffLimit(0)
                .withActiveDeadlineSeconds(START_ALLOWANCE.toSeconds() + workload.fioSecondsMax())
                .withTtlSecondsAfterFinished((int) START_ALLOWANCE.toSeconds())
                .withNewTemplate()
                .withNewSpec()
                .withRestartPolicy("Never")
                .withAutomountServiceAccountToken(false)
                .withImagePullSecrets(image.pullSecrets())
                .withNewSecurityContext()
                .withRunAsNonRoot(true)
                .withRunAsUser(NOBODY)
                .withRunAsGroup(NOBODY)
                .withFsGroup(NOBODY)
                .withNewSeccompProfile()
                .withType("RuntimeDefault")
                .endSeccompProfile()
                .endSecurityContext()
                .addNewContainer()
                .withName("fio")
                .withImage(image.name())
                .withImagePullPolicy(image.pullPolicy())
                .withCommand(workload.fioCommand())
                .withNewSecurityContext()
                .withAllowPrivilegeEscalation(false)
                .withNewCapabilities()
                .withDrop("ALL")
                .endCapabilities()
                .endSecurityContext()
                .addNewVolumeMount()
                .withName("volume")
                .withMountPath(Fio.MOUNT_PATH)
                .endVolumeMount()
                .endContainer()
                .addNewVolume()
                .withName("volume")
                .withNewPersistentVolumeClaim()
                .withClaimName(name)
                .endPersistentVolumeClaim()
                .endVolume()
                .endSpec()
                .endTemplate()
                .endSpec()
                .build();
    }

    /** The claim is a quarter larger than fio's data, to leave room for the filesystem, and rounded up to whole GiB. */
    static PersistentVolumeClaim claim(String name, Workload<?> workload, String storageClass, String jobUid) {
        long gibibytes = Math.ceilDiv(workload.sizeBytes() + workload.sizeBytes() / 4, GIB);
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withName(name)
                .withLabels(LABELS)
                .withOwnerReferences(new OwnerReferenceBuilder()
                        .withApiVersion("batch/v1")
                        .withKind("Job")
                        .withName(name)
                        .withUid(jobUid)
                        .build())
                .endMetadata()
                .withNewSpec()
                .withStorageClassName(storageClass)
                .withAccessModes("ReadWriteOnce")
                .withNewResources()
                .addToRequests("storage", new Quantity(gibibytes + "Gi"))
                .endResources()
                .endSpec()
                .build();
    }
}

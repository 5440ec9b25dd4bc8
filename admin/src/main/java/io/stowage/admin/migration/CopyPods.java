package io.stowage.admin.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.NodeSelectorTermBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeDevice;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The manifests of the pod that copies, and of the one that compares. */
record CopyPods(MigrationApi api, MigrationPlan plan) {
    static final String COPY = "copy";
    static final String VERIFY = "verify";

    /** To read any file, and to give it any owner, mode and attribute. SYS_ADMIN is for those named trusted.*. */
    private static final List<String> FILE_CAPABILITIES =
            List.of("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD", "SETFCAP", "SYS_ADMIN");

    Pod manifest(String task, PersistentVolume old) {
        PodSpec chart = api.nodePods().getSpec().getTemplate().getSpec();
        List<Node> nodes = new CopyNodes(api.client()).find(old, plan.node());
        List<Toleration> tolerations = nodes.stream().anyMatch(CopyNodes::isTainted)
                ? List.of(new TolerationBuilder().withOperator("Exists").build())
                : List.of();
        // Files are protected by their mount instead, so that the old driver can replay a journal as it always does.
        boolean readOnly =
                plan.block() || plan.original().getSpec().getAccessModes().equals(List.of("ReadOnlyMany"));
        return new PodBuilder()
                .withMetadata(new MigrationManifests(plan).metadata(plan.namespace(), plan.nameOf(task)))
                .editMetadata()
                // A sidecar would keep the pod from ending.
                .addToLabels("sidecar.istio.io/inject", "false")
                .addToAnnotations("linkerd.io/inject", "disabled")
                .addToAnnotations("cluster-autoscaler.kubernetes.io/safe-to-evict", "false")
                .endMetadata()
                .withNewSpec()
                .withRestartPolicy("Never")
                .withAutomountServiceAccountToken(false)
                .withEnableServiceLinks(false)
                .withImagePullSecrets(chart.getImagePullSecrets())
                .withTolerations(tolerations)
                .withNewAffinity()
                .withNewNodeAffinity()
                .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                .withNodeSelectorTerms(nodes.stream().map(CopyPods::only).toList())
                .endRequiredDuringSchedulingIgnoredDuringExecution()
                .endNodeAffinity()
                .endAffinity()
                .withContainers(container(task, chart.getContainers().getFirst()))
                .withVolumes(volume("old", plan.oldHolder(), readOnly), volume("new", plan.newHolder(), false))
                .endSpec()
                .build();
    }

    private Container container(String task, Container chart) {
        // What was never written to an encrypted volume reads as noise, so zeros must be written too.
        String kind = !plan.block() ? "files" : plan.encrypted() ? "all-blocks" : "sparse-blocks";
        ContainerBuilder container = new ContainerBuilder()
                .withName(task)
                .withImage(chart.getImage())
                .withImagePullPolicy(chart.getImagePullPolicy())
                // The kubelet makes one dollar sign of two.
                .withCommand("bash", "-c", script().replace("$", "$$"), "copy-volume")
                .withArgs(task, kind, "/volumes/old", "/volumes/new")
                .withTerminationMessagePolicy("FallbackToLogsOnError")
                .withNewResources()
                .addToRequests("cpu", new Quantity("100m"))
                .addToRequests("memory", new Quantity("128Mi"))
                .endResources()
                .withNewSecurityContext()
                .withRunAsUser(0L)
                .withRunAsGroup(0L)
                .withNewCapabilities()
                .withDrop("ALL")
                .withAdd(plan.block() ? List.of("DAC_OVERRIDE") : FILE_CAPABILITIES)
                .endCapabilities()
                // This type may read files of any label.
                .withNewSeLinuxOptions()
                .withType("spc_t")
                .endSeLinuxOptions()
                .endSecurityContext();
        for (String side : List.of("old", "new")) {
            if (plan.block()) {
                container.addToVolumeDevices(new VolumeDevice("/volumes/" + side, side));
            } else {
                container.addToVolumeMounts(new VolumeMountBuilder()
                        .withName(side)
                        .withMountPath("/volumes/" + side)
                        .withReadOnly(side.equals("old") || task.equals(VERIFY))
                        .build());
            }
        }
        return container.build();
    }

    private static Volume volume(String name, QualifiedClaim claim, boolean readOnly) {
        return new VolumeBuilder()
                .withName(name)
                .withNewPersistentVolumeClaim(claim.name(), readOnly)
                .build();
    }

    private static NodeSelectorTerm only(Node node) {
        return new NodeSelectorTermBuilder()
                .withMatchFields(new NodeSelectorRequirement(
                        "metadata.name", "In", List.of(node.getMetadata().getName())))
                .build();
    }

    private static String script() {
        try {
            return Resources.toString(Resources.getResource(CopyPods.class, "copy-volume.sh"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.CSIPersistentVolumeSource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.storage.CSINode;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the nodes that can use both the old volume and a new one. The scheduler does not look at who runs a driver. */
record CopyNodes(KubernetesClient client) {
    /** Each is a term in the pod's affinity. */
    private static final int NODES_MAX = 100;

    /**
     * Tainted nodes only if there is no other.
     *
     * @param chosen the user's choice, or empty
     */
    List<Node> find(PersistentVolume old, String chosen) {
        List<Node> all = client.nodes().list().getItems();
        String volume = "the volume " + old.getMetadata().getName();
        if (!chosen.isEmpty() && all.stream().map(CopyNodes::nameOf).noneMatch(chosen::equals)) {
            throw new UserError(
                    ErrorKind.NOT_FOUND, "this cluster has no node '" + chosen + "'; see 'kubectl get nodes'");
        }
        List<Node> allowed = all.stream()
                .filter(node -> terms(old).isEmpty() || terms(old).stream().anyMatch(term -> matches(term, node)))
                .toList();
        // On any other node, the copy would find an empty directory, and take that for the data.
        if (old.getSpec().getHostPath() != null && chosen.isEmpty() && allowed.size() > 1) {
            throw new UserError(
                    ErrorKind.INVALID,
                    volume + " is a hostPath that names no single node; pass --node with the one that has the data");
        }
        Set<String> withDrivers = withDrivers(old);
        List<Node> able = allowed.stream()
                .filter(node -> chosen.isEmpty() || nameOf(node).equals(chosen))
                .filter(node -> withDrivers.contains(nameOf(node)) && Readiness.isNodeReady(node))
                .toList();
        if (able.isEmpty()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "the copy needs a ready node that runs Stowage's node plugin and can use " + volume + ", and "
                            + (chosen.isEmpty() ? "there is none" : chosen + " is not one")
                            + "; see the volume's node affinity, 'kubectl get csinodes' and the chart's node.nodeSelector");
        }
        List<Node> untainted = able.stream().filter(node -> !isTainted(node)).toList();
        return (untainted.isEmpty() ? able : untainted)
                .stream().limit(NODES_MAX).toList();
    }

    static boolean isTainted(Node node) {
        return !node.getSpec().getTaints().isEmpty();
    }

    private Set<String> withDrivers(PersistentVolume old) {
        List<String> needed = Stream.concat(
                        Stream.of(KubernetesApi.CSI_DRIVER),
                        Stream.ofNullable(old.getSpec().getCsi()).map(CSIPersistentVolumeSource::getDriver))
                .toList();
        return client.storage().v1().csiNodes().list().getItems().stream()
                .filter(node -> driversOf(node).containsAll(needed))
                .map(CopyNodes::nameOf)
                .collect(Collectors.toSet());
    }

    private static List<String> driversOf(CSINode node) {
        return Stream.ofNullable(node.getSpec().getDrivers())
                .flatMap(List::stream)
                .map(driver -> driver.getName())
                .toList();
    }

    private static List<NodeSelectorTerm> terms(PersistentVolume volume) {
        return Optional.ofNullable(volume.getSpec().getNodeAffinity())
                .map(affinity -> affinity.getRequired().getNodeSelectorTerms())
                .orElse(List.of());
    }

    private static boolean matches(NodeSelectorTerm term, Node node) {
        return term.getMatchFields().stream().allMatch(rule -> admits(rule, nameOf(node)))
                && term.getMatchExpressions().stream()
                        .allMatch(rule ->
                                admits(rule, node.getMetadata().getLabels().get(rule.getKey())));
    }

    /** Comparisons of numbers are left to the scheduler. */
    private static boolean admits(NodeSelectorRequirement rule, @Nullable String value) {
        return switch (rule.getOperator()) {
            case "In" -> value != null && rule.getValues().contains(value);
            case "NotIn" -> value == null || !rule.getValues().contains(value);
            case "DoesNotExist" -> value == null;
            default -> value != null;
        };
    }

    private static String nameOf(HasMetadata node) {
        return node.getMetadata().getName();
    }
}

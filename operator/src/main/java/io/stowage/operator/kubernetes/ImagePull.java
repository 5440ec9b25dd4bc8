package io.stowage.operator.kubernetes;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** How far the chart's upgrade hook has come, whose DaemonSet pulls the next image onto the nodes. */
public final class ImagePull {
    private static final String DAEMON_SET = "stowage-pre-pull";
    private static final String COMPONENT_LABEL = "app.kubernetes.io/component";

    private ImagePull() {}

    /** One line for each node that the upgrade must wait for, from live objects. Empty when it may go on. */
    public static List<String> waitsFor(KubernetesStore store, String namespace) {
        DaemonSet puller = store.client()
                .apps()
                .daemonSets()
                .inNamespace(namespace)
                .withName(DAEMON_SET)
                .get();
        if (puller == null) {
            throw new StoreException(StoreException.Reason.NOT_FOUND, "there is no DaemonSet " + DAEMON_SET);
        }
        List<Pod> pods = store.client()
                .pods()
                .inNamespace(namespace)
                .withLabel("app.kubernetes.io/name", "stowage")
                .list()
                .getItems();
        return waitsFor(puller, pods, store.nodes());
    }

    /** Only a ready node counts, and only if its agent runs another image, since the others have nothing to lose. */
    static List<String> waitsFor(DaemonSet puller, List<Pod> pods, List<NodeFacts> nodes) {
        List<Pod> pulling =
                pods.stream().filter(pod -> pod.hasOwnerReferenceFor(puller)).toList();
        if (puller.getStatus() == null
                || puller.getStatus().getObservedGeneration() == null
                || pulling.size() < puller.getStatus().getDesiredNumberScheduled()) {
            return List.of("the DaemonSet " + DAEMON_SET + " has not made all its pods: see its events");
        }
        String image = puller.getSpec()
                .getTemplate()
                .getSpec()
                .getContainers()
                .getFirst()
                .getImage();
        Set<String> changing = pods.stream()
                .filter(pod -> "node".equals(pod.getMetadata().getLabels().get(COMPONENT_LABEL)))
                .filter(pod ->
                        !pod.getSpec().getContainers().getFirst().getImage().equals(image))
                .map(ImagePull::nodeOf)
                .collect(Collectors.toSet());
        Map<String, Pod> byNode = new TreeMap<>();
        pulling.forEach(pod -> byNode.put(nodeOf(pod), pod));
        return nodes.stream()
                .filter(node -> node.ready() && changing.contains(node.name()))
                .flatMap(node -> Optional.ofNullable(byNode.get(node.name()))
                        .flatMap(ImagePull::whyNotRunning)
                        .map(why -> node.name() + " does not run " + image + " yet: " + why)
                        .stream())
                .toList();
    }

    /** Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
    private static String nodeOf(Pod pod) {
        if (pod.getSpec().getNodeName() != null) {
            return pod.getSpec().getNodeName();
        }
        return pod.getSpec()
                .getAffinity()
                .getNodeAffinity()
                .getRequiredDuringSchedulingIgnoredDuringExecution()
                .getNodeSelectorTerms()
                .getFirst()
                .getMatchFields()
                .getFirst()
                .getValues()
                .getFirst();
    }

    /** A running container also proves that the image is for the node's processor. */
    private static Optional<String> whyNotRunning(Pod pod) {
        Optional<ContainerState> state = pod.getStatus().getContainerStatuses().stream()
                .map(ContainerStatus::getState)
                .findFirst();
        if (state.map(ContainerState::getRunning).isPresent()) {
            return Optional.empty();
        }
        return state.map(ContainerState::getWaiting)
                .map(waiting -> waiting.getReason() + " " + Objects.requireNonNullElse(waiting.getMessage(), ""))
                .or(() -> pod.getStatus().getConditions().stream()
                        .filter(condition -> "PodScheduled".equals(condition.getType()))
                        .map(PodCondition::getMessage)
                        .filter(Objects::nonNull)
                        .findFirst())
                .or(() -> Optional.of("its pod is " + pod.getStatus().getPhase()))
                .map(String::strip);
    }
}

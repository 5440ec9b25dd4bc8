package io.stowage.operator.kubernetes.drain;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.crds.Names;
import io.stowage.operator.planner.DrainPlanner.Verdict;
import io.stowage.resources.kubernetes.KubernetesApi;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The pods and disruption budgets that make drains wait, as they were when this object was made. They come from the
 * chart's PodTemplate, which also owns them, so Kubernetes deletes them when the chart no longer has it.
 */
final class GuardPods {
    private static final Logger log = LoggerFactory.getLogger(GuardPods.class);
    private static final String TEMPLATE = "stowage-drain-guard";
    /** Its value is a hash of the node's name, which may be too long for a label. */
    private static final String LABEL = "stowage.io/guard";

    private static final String NODE_ANNOTATION = "stowage.io/node";
    private static final int NODE_CHARS_MAX = 30;
    /**
     * A guard that has ended is replaced only at this age, or a kubelet that rejects guards would get one after
     * another.
     */
    private static final Duration REPLACE_AFTER = Duration.ofSeconds(30);

    private final KubernetesClient client;
    private final String namespace;
    private final PodTemplate template;
    private final Map<String, List<Pod>> pods;
    private final Map<String, List<PodDisruptionBudget>> budgets;

    GuardPods(KubernetesClient client, String namespace) {
        this.client = client;
        this.namespace = namespace;
        template = client.v1()
                .podTemplates()
                .inNamespace(namespace)
                .withName(TEMPLATE)
                .require();
        pods = byNode(
                client.pods().inNamespace(namespace).withLabel(LABEL).list().getItems());
        budgets = byNode(client.policy()
                .v1()
                .podDisruptionBudget()
                .inNamespace(namespace)
                .withLabel(LABEL)
                .list()
                .getItems());
    }

    private static <T extends HasMetadata> Map<String, List<T>> byNode(List<T> objects) {
        return objects.stream().collect(Collectors.groupingBy(object -> Names.annotation(object, NODE_ANNOTATION)));
    }

    /** The nodes whose guard cannot be evicted. */
    Set<String> running() {
        return budgets.keySet().stream()
                .filter(node -> pods.getOrDefault(node, List.of()).stream().anyMatch(GuardPods::runs))
                .collect(Collectors.toSet());
    }

    /** Evictions ignore the budget of a pod in any other state. */
    private static boolean runs(Pod pod) {
        return "Running".equals(pod.getStatus().getPhase()) && !pod.isMarkedForDeletion();
    }

    /** Returns whether every guard was as wanted already. One node's failure does not hold up the others. */
    boolean align(Verdict verdict) {
        Set<String> nodes = new TreeSet<>(verdict.guarded());
        nodes.addAll(pods.keySet());
        nodes.addAll(budgets.keySet());
        boolean settled = true;
        for (String node : nodes) {
            try {
                settled &= verdict.guarded().contains(node)
                        ? ensureGuard(node, verdict.held().containsKey(node))
                        : removeGuard(node);
            } catch (KubernetesClientException e) {
                log.warn("cannot change the drain guard of {}: {}", node, KubernetesApi.rootMessage(e));
                settled = false;
            }
        }
        return settled;
    }

    private boolean removeGuard(String node) {
        pods.getOrDefault(node, List.of()).forEach(this::delete);
        budgets.getOrDefault(node, List.of()).forEach(this::delete);
        return false;
    }

    private boolean ensureGuard(String node, boolean cordoned) {
        if (!budgets.containsKey(node)) {
            client.resource(budget(node)).create();
        }
        List<Pod> present = pods.getOrDefault(node, List.of());
        // A drain waits only for the pods that it found at its start, so none is replaced under it.
        if (cordoned && present.stream().anyMatch(GuardPods::runs)) {
            return budgets.containsKey(node);
        }
        Pod wanted = pod(node);
        Map<Boolean, List<Pod>> byUpToDate = present.stream()
                .collect(Collectors.partitioningBy(pod ->
                        pod.getMetadata().getName().equals(wanted.getMetadata().getName())));
        List<Pod> current = byUpToDate.getOrDefault(true, List.of());
        if (current.isEmpty()) {
            client.resource(wanted).create();
        }
        boolean currentRuns = current.stream().anyMatch(GuardPods::runs);
        current.stream().filter(GuardPods::endedLongAgo).forEach(this::delete);
        byUpToDate.getOrDefault(false, List.of()).stream()
                .filter(old -> currentRuns || !runs(old))
                .forEach(this::delete);
        return currentRuns && present.size() == 1 && budgets.containsKey(node);
    }

    private static boolean endedLongAgo(Pod pod) {
        return List.of("Succeeded", "Failed").contains(pod.getStatus().getPhase())
                && Instant.parse(pod.getMetadata().getCreationTimestamp())
                        .plus(REPLACE_AFTER)
                        .isBefore(Instant.now());
    }

    private void delete(HasMetadata object) {
        if (!object.isMarkedForDeletion()) {
            client.resource(object).delete();
        }
    }

    private PodDisruptionBudget budget(String node) {
        return new PodDisruptionBudgetBuilder()
                .withMetadata(metadata(node, hash(node)))
                .withNewSpec()
                .withMinAvailable(new IntOrString(1))
                .withNewSelector()
                .addToMatchLabels(LABEL, hash(node))
                .endSelector()
                .endSpec()
                .build();
    }

    private Pod pod(String node) {
        String version = client.getKubernetesSerialization().asJson(template.getTemplate());
        return new PodBuilder()
                .withMetadata(metadata(node, hash(node + version)))
                .withSpec(new PodSpecBuilder(template.getTemplate().getSpec())
                        .withNodeName(node)
                        .build())
                .build();
    }

    private ObjectMeta metadata(String node, String suffix) {
        String host = node.substring(0, Math.min(node.length(), NODE_CHARS_MAX)).replace('.', '-');
        return new ObjectMetaBuilder()
                .withName("stowage-guard-" + host + "-" + suffix)
                .withNamespace(namespace)
                .addToLabels(template.getTemplate().getMetadata().getLabels())
                .addToLabels(LABEL, hash(node))
                .addToAnnotations(NODE_ANNOTATION, node)
                .addNewOwnerReference()
                .withApiVersion(template.getApiVersion())
                .withKind(template.getKind())
                .withName(TEMPLATE)
                .withUid(template.getMetadata().getUid())
                // kubectl drain refuses a pod without a controller.
                .withController(true)
                .endOwnerReference()
                .build();
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "")
                .substring(0, 12);
    }
}

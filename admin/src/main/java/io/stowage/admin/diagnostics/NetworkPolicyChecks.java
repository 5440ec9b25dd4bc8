package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyPeer;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyPort;
import io.stowage.agent.Check;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds NetworkPolicies that cut the operator or the controller off. It only warns: the network plugin may ignore them,
 * or have policies of its own that allow more.
 */
final class NetworkPolicyChecks {
    private static final int GATEWAY_PORT = 9450;
    private static final int DNS_PORT = 53;

    private NetworkPolicyChecks() {}

    /** The policies are those of the deployment's namespace. */
    static List<Check> of(Deployment deployment, List<NetworkPolicy> policies) {
        Map<String, String> labels =
                deployment.getSpec().getTemplate().getMetadata().getLabels();
        String name = deployment.getMetadata().getName();
        List<Check> checks = new ArrayList<>();
        List<NetworkPolicy> egress = applying(policies, labels, "Egress");
        if (!egress.isEmpty() && egress.stream().noneMatch(NetworkPolicyChecks::mayAllowApiServer)) {
            checks.add(warning(egress, name + " from reaching the API server"));
        }
        List<NetworkPolicy> ingress = applying(policies, labels, "Ingress");
        if ("operator".equals(labels.get("app.kubernetes.io/component"))
                && !ingress.isEmpty()
                && ingress.stream().noneMatch(NetworkPolicyChecks::mayAllowAgents)) {
            checks.add(warning(ingress, "the agents from reaching " + name));
        }
        return checks;
    }

    private static List<NetworkPolicy> applying(List<NetworkPolicy> policies, Map<String, String> labels, String type) {
        return policies.stream()
                .filter(policy -> policy.getSpec().getPolicyTypes().contains(type))
                .filter(policy -> selects(policy.getSpec().getPodSelector(), labels))
                .toList();
    }

    private static boolean selects(LabelSelector selector, Map<String, String> labels) {
        return labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
                && selector.getMatchExpressions().stream().allMatch(expression -> holds(expression, labels));
    }

    private static boolean holds(LabelSelectorRequirement expression, Map<String, String> labels) {
        String value = labels.get(expression.getKey());
        boolean listed = value != null && expression.getValues().contains(value);
        return switch (expression.getOperator()) {
            case "In" -> listed;
            case "NotIn" -> !listed;
            case "Exists" -> value != null;
            default -> value == null;
        };
    }

    /** Pods reach the API server at a port that we cannot know, so any but that of DNS may be it. */
    private static boolean mayAllowApiServer(NetworkPolicy policy) {
        return policy.getSpec().getEgress().stream()
                .anyMatch(rule -> mayIncludeHosts(rule.getTo())
                        && anyTcp(rule.getPorts(), port -> !Objects.equals(port.getPort(), new IntOrString(DNS_PORT))));
    }

    private static boolean mayAllowAgents(NetworkPolicy policy) {
        return policy.getSpec().getIngress().stream()
                .anyMatch(rule -> mayIncludeHosts(rule.getFrom())
                        && anyTcp(rule.getPorts(), NetworkPolicyChecks::includesGateway));
    }

    /** The agents and the API server are on their hosts' network, where selectors of pods do not apply. */
    private static boolean mayIncludeHosts(List<NetworkPolicyPeer> peers) {
        return peers.isEmpty() || peers.stream().anyMatch(peer -> peer.getIpBlock() != null);
    }

    private static boolean anyTcp(List<NetworkPolicyPort> ports, Predicate<NetworkPolicyPort> matches) {
        return ports.isEmpty()
                || ports.stream().anyMatch(port -> "TCP".equals(port.getProtocol()) && matches.test(port));
    }

    private static boolean includesGateway(NetworkPolicyPort port) {
        if (port.getPort() == null) {
            return true;
        }
        Integer first = port.getPort().getIntVal();
        return first == null
                ? "gateway".equals(port.getPort().getStrVal())
                : first <= GATEWAY_PORT && GATEWAY_PORT <= Objects.requireNonNullElse(port.getEndPort(), first);
    }

    private static Check warning(List<NetworkPolicy> policies, String what) {
        String names =
                policies.stream().map(policy -> policy.getMetadata().getName()).collect(Collectors.joining(", "));
        return Check.warn(
                "network-policy",
                "the namespace's NetworkPolicies (" + names + ") keep " + what,
                "run 'helm upgrade' with --reuse-values --set networkPolicies.enabled=true");
    }
}

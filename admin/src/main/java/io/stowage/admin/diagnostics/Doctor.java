package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.CSIDriver;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.PoolAdvice;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.agent.Check;
import io.stowage.agent.Prerequisites;
import io.stowage.crds.StoragePool;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Gathers each agent's own checks, and adds those that only the control plane can answer. */
public final class Doctor {
    private static final String CLUSTER = "(cluster)";

    public record Finding(String node, Check.Result result, String check, String finding, String fix) {}

    private final List<Finding> findings = new ArrayList<>();

    private Doctor() {}

    public static List<Finding> examineThisMachine() {
        Doctor doctor = new Doctor();
        Prerequisites.ofThisMachine().checks().forEach(check -> doctor.add("(this machine)", check));
        return doctor.worstFirst();
    }

    public static List<Finding> examine(Cluster cluster) {
        Doctor doctor = new Doctor();
        if (cluster instanceof ProcessCluster local) {
            doctor.examineLocal(local);
        } else {
            try {
                doctor.examineKubernetes(cluster);
            } catch (KubernetesClientException e) {
                throw new UserError(ErrorKind.UNAVAILABLE, "cannot read the cluster: " + KubernetesApi.describe(e), e);
            }
        }
        PathChecks.examine(cluster, doctor::add);
        return doctor.worstFirst();
    }

    private void examineLocal(ProcessCluster cluster) {
        PoolAdvice advice = new PoolAdvice(cluster);
        add(
                CLUSTER,
                cluster.pid(ProcessCluster.CONTROL).isPresent() && !cluster.isFrozen(ProcessCluster.CONTROL)
                        ? Check.ok("control", "running")
                        : Check.fail("control", "it is not running", advice.toBringBack(ProcessCluster.CONTROL)));
        AgentPages.ask(cluster, "/checks").forEach(answer -> addAgent(answer, advice.toBringBack(answer.node())));
        // A local cluster's nodes mount nothing, so what mounting needs does not matter.
        findings.removeIf(finding -> Prerequisites.FOR_MOUNTING.contains(finding.check()));
        addPools(cluster.store().pools().list(), new Triage(cluster));
    }

    private void examineKubernetes(Cluster cluster) {
        KubernetesClient client = AgentPages.client(cluster);
        CSIDriver driver = client.storage()
                .v1()
                .csiDrivers()
                .withName(KubernetesApi.CSI_DRIVER)
                .get();
        if (driver == null) {
            add(
                    CLUSTER,
                    Check.fail(
                            "chart",
                            "Stowage is not installed in this cluster",
                            "install it with Helm; to check a node first, run 'stowage doctor --this-machine' on it"));
            return;
        }
        ChartChecks chart = ChartChecks.examine(client);
        chart.checks().forEach(check -> add(CLUSTER, check));
        NfsChecks.of(cluster, chart).forEach(check -> add(CLUSTER, check));
        addNodes(cluster, chart);
        addPools(cluster.store().pools().list(), new Triage(cluster));
    }

    private void addNodes(Cluster cluster, ChartChecks chart) {
        KubernetesClient client = AgentPages.client(cluster);
        Set<String> registered = PluginChecks.registeredNodes(PluginChecks.csiNodes(client));
        Set<String> withPod = new HashSet<>();
        Set<String> explained = new HashSet<>();
        for (Pod pod : AgentPages.pods(client, "node")) {
            String node = nodeOf(pod);
            Optional<Check> trouble = chart.whyNotRunning(pod);
            withPod.add(node);
            trouble.ifPresent(_ -> explained.add(node));
            add(node, trouble.orElseGet(() -> PluginChecks.of(pod, registered)));
        }
        for (AgentPages.Answer answer : AgentPages.ask(cluster, "/checks")) {
            if (answer.problem().isEmpty() || !explained.contains(answer.node())) {
                addAgent(
                        answer,
                        "its pod runs, so see that the node is up, that you have the right to get pods/proxy, and that"
                                + " the API server reaches the node's metrics port");
            }
        }
        Check noPod = Check.warn(
                "agent",
                "the node has no Stowage pod, so its pods can use no volume",
                chart.nodePodsRefused()
                        ? "see the check 'admission'"
                        : "check the chart's node.nodeSelector, node.affinity and node.tolerations");
        cluster.store().nodes().stream()
                .filter(node -> !withPod.contains(node.name()))
                .forEach(node -> add(node.name(), noPod));
    }

    /** Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
    private static String nodeOf(Pod pod) {
        return Optional.ofNullable(pod.getSpec().getNodeName())
                .or(() -> Optional.ofNullable(pod.getSpec().getAffinity())
                        .map(Affinity::getNodeAffinity)
                        .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                        .stream()
                        .flatMap(selector -> selector.getNodeSelectorTerms().stream())
                        .flatMap(term -> term.getMatchFields().stream())
                        .flatMap(field -> field.getValues().stream())
                        .findFirst())
                .orElse(CLUSTER);
    }

    private void addAgent(AgentPages.Answer answer, String fix) {
        if (answer.problem().isEmpty()) {
            answer.body()
                    .lines()
                    .flatMap(line -> Check.parse(line).stream())
                    .forEach(check -> add(answer.node(), check));
        } else {
            add(answer.node(), Check.fail("agent", "no answer: " + answer.problem(), fix));
        }
    }

    private void addPools(List<StoragePool> pools, Triage triage) {
        for (StoragePool pool : pools) {
            add(
                    pool.getSpec().node(),
                    triage.of(pool)
                            .map(problem -> new Check(
                                    problem.severity() == Problem.Severity.NOTICE
                                            ? Check.Result.WARN
                                            : Check.Result.FAIL,
                                    "pool",
                                    pool.name() + ": " + problem.reason(),
                                    problem.next()))
                            .orElseGet(() -> Check.ok("pool", pool.name() + " is ready")));
        }
    }

    private void add(String node, Check check) {
        findings.add(new Finding(node, check.result(), check.name(), check.finding(), check.fix()));
    }

    private List<Finding> worstFirst() {
        return findings.stream()
                .sorted(Comparator.comparing(Finding::result).thenComparing(Finding::node))
                .toList();
    }
}

package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Gatherers;

/**
 * Fetches a page from every agent over HTTP: directly in a local cluster, and through the API server's proxy on
 * Kubernetes.
 */
public final class AgentPages {
    private static final int CONCURRENT_REQUESTS_MAX = 16;
    private static final int TIMEOUT_MILLIS = 15_000;

    /**
     * Either a body, or the problem that prevented one. {@code nanos} is the {@link System#nanoTime} of its arrival.
     */
    public record Answer(String node, String body, String problem, long nanos) {}

    private interface Fetcher {
        String get(String path) throws IOException;
    }

    private record AgentEndpoint(String node, Fetcher fetcher) {}

    private AgentPages() {}

    public static List<Answer> ask(Cluster cluster, String path) {
        List<AgentEndpoint> agents = cluster instanceof ProcessCluster local ? of(local) : of(client(cluster));
        return agents.stream()
                .gather(Gatherers.mapConcurrent(CONCURRENT_REQUESTS_MAX, agent -> ask(agent, path)))
                .toList();
    }

    /** A page of any process of a local cluster. The caller closes it. */
    public static InputStream open(ProcessCluster cluster, String process, String path) throws IOException {
        if (cluster.pid(process).isEmpty() || cluster.isFrozen(process)) {
            throw new IOException("it is not running");
        }
        URLConnection http = URI.create("http://" + cluster.metricsAddress(process) + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY);
        http.setConnectTimeout(TIMEOUT_MILLIS);
        http.setReadTimeout(TIMEOUT_MILLIS);
        return http.getInputStream();
    }

    static KubernetesClient client(Cluster cluster) {
        return KubernetesApi.clientOf(cluster).orElseThrow();
    }

    /** The chart's pods, in whichever namespace it is. */
    static List<Pod> pods(KubernetesClient client, String component) {
        try {
            return listPods(client, component);
        } catch (KubernetesClientException e) {
            throw new UserError(ErrorKind.UNAVAILABLE, "cannot list Stowage's pods: " + KubernetesApi.describe(e), e);
        }
    }

    static List<Pod> listPods(KubernetesClient client, String component) {
        return client.pods()
                .inAnyNamespace()
                .withLabel("app.kubernetes.io/name", "stowage")
                .withLabel("app.kubernetes.io/component", component)
                .list()
                .getItems();
    }

    private static Answer ask(AgentEndpoint agent, String path) {
        try {
            return new Answer(agent.node(), agent.fetcher().get(path), "", System.nanoTime());
        } catch (IOException e) {
            return new Answer(agent.node(), "", UserError.describe(e), System.nanoTime());
        }
    }

    private static List<AgentEndpoint> of(ProcessCluster cluster) {
        return cluster.nodes().stream()
                .map(node -> new AgentEndpoint(node, path -> {
                    try (InputStream body = open(cluster, node, path)) {
                        return new String(body.readAllBytes(), StandardCharsets.UTF_8);
                    }
                }))
                .toList();
    }

    private static List<AgentEndpoint> of(KubernetesClient client) {
        return pods(client, "node").stream()
                .filter(pod -> pod.getSpec().getNodeName() != null)
                .map(pod -> new AgentEndpoint(pod.getSpec().getNodeName(), path -> proxy(client, pod, path)))
                .sorted(Comparator.comparing(AgentEndpoint::node))
                .toList();
    }

    private static String proxy(KubernetesClient client, Pod pod, String path) throws IOException {
        String name = pod.getMetadata().getName();
        if (!"Running".equals(pod.getStatus().getPhase())) {
            throw new IOException("its pod " + name + " is " + pod.getStatus().getPhase());
        }
        int port = pod.getSpec().getContainers().stream()
                .flatMap(container -> container.getPorts().stream())
                .filter(candidate -> "metrics".equals(candidate.getName()))
                .map(ContainerPort::getContainerPort)
                .findFirst()
                .orElseThrow(() -> new IOException("its pod " + name + " has no port named metrics"));
        try {
            String body = client.raw("/api/v1/namespaces/%s/pods/%s:%d/proxy%s"
                    .formatted(pod.getMetadata().getNamespace(), name, port, path));
            if (body == null) {
                throw new IOException("its pod " + name + " is gone, or has no " + path);
            }
            return body;
        } catch (KubernetesClientException e) {
            throw new IOException(KubernetesApi.describe(e), e);
        }
    }
}

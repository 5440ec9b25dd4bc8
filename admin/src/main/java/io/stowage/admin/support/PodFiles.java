package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import io.stowage.admin.support.Jobs.Job;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The logs, metrics and checks of Stowage's pods, which come through the API server. */
final class PodFiles {
    private static final int LOGS_MAX = 4000;

    /** Few lines are shorter, so that asking for more lines than this allows would only load the API server. */
    private static final int LINE_BYTES_MIN = 64;

    private final ApiReader api;
    private final BundleOptions options;
    private final BundleArchive archive;
    private final List<Source> logs = new ArrayList<>();
    private final List<Source> pages = new ArrayList<>();
    private final Set<String> nodes = new HashSet<>();

    /** What comes first when time or room is short. */
    enum Priority {
        OPERATOR,
        TROUBLED,
        CONTROLLER,
        NODE,
        OTHER,
        /** Each request to such a node may wait for its whole time-out. */
        ON_LOST_NODE
    }

    private record Source(Priority priority, String name, String path) {}

    PodFiles(ApiReader api, BundleOptions options, BundleArchive archive) {
        this.api = api;
        this.options = options;
        this.archive = archive;
    }

    void see(JsonNode pod) {
        String name = pod.at("/metadata/name").asText();
        String node = pod.at("/spec/nodeName").asText();
        String component = Containers.componentOf(pod);
        boolean control = component.equals("operator") || component.equals("controller");
        nodes.add(node);
        // A guard only sleeps.
        if (component.equals("drain-guard") || !(control || options.wants(node))) {
            return;
        }
        if (node.isEmpty()) {
            archive.missing("logs/" + name, "the pod has no node");
            return;
        }
        String path = "/api/v1/namespaces/" + pod.at("/metadata/namespace").asText() + "/pods/" + name;
        // With a node's name in it, a file is found without a look at the pods.
        String label = component.equals("node") ? node + "_" + name : name;
        Priority priority = priority(pod);
        Containers containers = Containers.of(pod);
        for (JsonNode container : pod.at("/spec/containers")) {
            if (containers.isOurs(container)) {
                String containerName = container.path("name").asText();
                String file = "logs/" + label + "/" + containerName;
                String log = path + "/log?container=" + containerName;
                logs.add(new Source(priority, file + ".log", log));
                if (hasEndedBefore(pod, containerName)) {
                    logs.add(new Source(priority, file + ".previous.log", log + "&previous=true"));
                }
                metricsPort(container).ifPresent(port -> {
                    String proxy = path + ":" + port + "/proxy";
                    pages.add(new Source(priority, "metrics/" + label + ".txt", proxy + "/metrics"));
                    if (component.equals("node")) {
                        // Doctor shows these too, but only to a user who may read the whole cluster.
                        pages.add(new Source(
                                Comparators.max(priority, Priority.OTHER),
                                "checks/" + label + ".txt",
                                proxy + "/checks"));
                    }
                });
            }
        }
    }

    static Priority priority(JsonNode pod) {
        if (isOnLostNode(pod)) {
            return Priority.ON_LOST_NODE;
        }
        boolean troubled = pod.at("/status/containerStatuses")
                .valueStream()
                .anyMatch(status -> !status.path("ready").asBoolean()
                        || status.path("restartCount").asInt() > 0);
        return switch (Containers.componentOf(pod)) {
            case "operator" -> Priority.OPERATOR;
            case "controller" -> troubled ? Priority.TROUBLED : Priority.CONTROLLER;
            case "node" -> troubled ? Priority.TROUBLED : Priority.NODE;
            default -> troubled ? Priority.TROUBLED : Priority.OTHER;
        };
    }

    /** When a node goes silent, Kubernetes marks its pods as not ready, and leaves the rest as the kubelet reported it. */
    private static boolean isOnLostNode(JsonNode pod) {
        return hasCondition(pod, "Ready", "False") && hasCondition(pod, "ContainersReady", "True");
    }

    private static boolean hasCondition(JsonNode pod, String type, String status) {
        return pod.at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> condition.path("type").asText().equals(type)
                        && condition.path("status").asText().equals(status));
    }

    private static boolean hasEndedBefore(JsonNode pod, String container) {
        return pod.at("/status/containerStatuses")
                .valueStream()
                .anyMatch(status -> status.path("name").asText().equals(container)
                        && status.path("lastState").has("terminated"));
    }

    private static Optional<Integer> metricsPort(JsonNode container) {
        return container
                .path("ports")
                .valueStream()
                .filter(port -> port.path("name").asText().equals("metrics"))
                .map(port -> port.path("containerPort").asInt())
                .findFirst();
    }

    /** Notes the pods that were expected, once all have been seen. */
    void noteAbsent(String namespace) {
        if (nodes.isEmpty()) {
            archive.missing(
                    "logs and metrics",
                    "the namespace " + namespace + " has no pod of Stowage's; --stowage-namespace names another");
        }
        options.nodes().stream()
                .filter(node -> !nodes.contains(node))
                .forEach(node ->
                        archive.missing("logs and metrics of " + node, "no pod of Stowage's is on such a node"));
    }

    /** Logs and pages have threads of their own, since a firewall often blocks only the way to one of them. */
    void start(Jobs jobs) {
        if (logs.size() > LOGS_MAX) {
            archive.missing(
                    (logs.size() - LOGS_MAX) + " logs",
                    "a bundle holds at most " + LOGS_MAX + "; --node chooses among them");
        }
        logs.sort(Comparator.comparing(Source::priority));
        pages.sort(Comparator.comparing(Source::priority));
        int count = Math.min(logs.size(), LOGS_MAX);
        jobs.startSideBySide(IntStream.range(0, count)
                .mapToObj(rank -> log(logs.get(rank), Excerpt.share(rank, count, Excerpt.LOG_BYTES_MAX)))
                .toList());
        jobs.startSideBySide(IntStream.range(0, pages.size())
                .mapToObj(rank -> page(pages.get(rank), Excerpt.share(rank, pages.size(), Excerpt.PAGE_BYTES_MAX)))
                .toList());
    }

    /** It asks for one line more, to learn whether there were more. The API's own limit on bytes would cut the end off. */
    private Job log(Source source, int bytesMax) {
        int lines = Math.min(options.logLines(), bytesMax / LINE_BYTES_MIN);
        return fetch(source.name(), source.path() + "&tailLines=" + (lines + 1), () -> Excerpt.end(bytesMax, lines));
    }

    private Job page(Source source, int bytesMax) {
        return fetch(source.name(), source.path(), () -> Excerpt.beginning(bytesMax));
    }

    private Job fetch(String name, String path, Supplier<Excerpt> room) {
        return new Job(name, () -> {
            Excerpt excerpt = room.get();
            api.read(path, excerpt);
            excerpt.addTo(archive, name);
        });
    }
}

package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.protocol.Release;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sums up the versions in the objects that pass by, so that an unfinished upgrade shows at a glance. Thread-safe. */
final class Versions {
    private final Map<String, Object> facts = new LinkedHashMap<>();

    /** For each sort of part, the names of those that have each version. */
    private final Map<String, Map<String, Set<String>>> parts = new TreeMap<>();

    Versions(Instant now) {
        facts.put("takenAt", now.toString());
        facts.put("command", Release.VERSION);
        facts.put("java", Runtime.version().toString());
        facts.put(
                "system",
                Stream.of("os.name", "os.version", "os.arch")
                        .map(System::getProperty)
                        .collect(Collectors.joining(" ")));
    }

    synchronized void put(String name, String value) {
        facts.put(name, value);
    }

    synchronized void see(JsonNode object) {
        JsonNode name = object.at("/metadata/name");
        switch (object.path("kind").asText()) {
            case "StoragePool" -> add("agents", object.at("/status/agent/version"), object.at("/spec/node"));
            case "Deployment", "DaemonSet" ->
                add("chart", object.at("/metadata/labels/app.kubernetes.io~1version"), name);
            case "Pod" ->
                object.at("/spec/containers").forEach(container -> add("images", container.path("image"), name));
            case "Node" -> {
                add("kubelets", object.at("/status/nodeInfo/kubeletVersion"), name);
                add("kernels", object.at("/status/nodeInfo/kernelVersion"), name);
            }
            default -> {}
        }
    }

    private void add(String sort, JsonNode version, JsonNode name) {
        if (!version.asText().isEmpty()) {
            parts.computeIfAbsent(sort, _ -> new TreeMap<>())
                    .computeIfAbsent(version.asText(), _ -> new TreeSet<>())
                    .add(name.asText());
        }
    }

    synchronized void addTo(BundleArchive archive) {
        Map<String, Object> all = new LinkedHashMap<>(facts);
        parts.forEach((sort, byVersion) -> all.put(
                sort,
                byVersion.entrySet().stream()
                        .map(entry -> new Users(entry.getKey(), entry.getValue()))
                        .toList()));
        archive.addJson("versions.json", all);
    }

    record Users(String version, Set<String> usedBy) {}
}

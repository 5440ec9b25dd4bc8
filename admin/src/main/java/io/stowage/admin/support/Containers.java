package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.crds.Names;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a bundle may hold of a pod's containers. Users add variables to ours, and webhooks add containers of their own.
 *
 * @param ours the names of Stowage's containers in this pod. Of any other we cannot tell what its arguments and log hold
 */
record Containers(Set<String> ours) {

    /** By component, since a webhook may well call its container "agent" or "wait". */
    private static final Map<String, String> NAMES = Map.of(
            "node", "agent plugin",
            "operator", "operator",
            "controller", "controller provisioner attacher resizer snapshotter snapshot-metadata",
            "nfs", "nfs",
            "drain-guard", "guard",
            "pre-pull", "pull wait",
            "test", "fio",
            "migration", "copy verify");

    /** For a pod that is gone, and whose component is unknown. */
    static final Containers OF_ANY_POD = new Containers(Fields.words(String.join(" ", NAMES.values())));

    private static final Set<String> HARMLESS_VARIABLES = Set.of("STOWAGE_LOG", "STOWAGE_LOG_FORMAT", "NAMESPACE");
    private static final String JAVA_OPTIONS = "STOWAGE_JAVA_OPTS";

    /** Sizes and switches. A property, or an option that takes text, could hold a password. */
    private static final Pattern HARMLESS_JAVA_OPTION =
            Pattern.compile("-X(mx|ms|ss|mn)\\d+[kKmMgG]?|-XX:[-+]\\w+|-XX:\\w+=[\\d.]+[kKmMgG]?");

    private static final Pattern SPACES = Pattern.compile("\\s+");

    private static final Fields FOREIGN = Fields.keep("name image imageID resources ready restartCount");

    private static final Fields OWN = Fields.keep("""
                    name image imagePullPolicy command args ports resources securityContext volumeMounts volumeDevices
                    imageID ready started restartCount state lastState""").with("env", Fields.each(Containers::variable));

    /** Takes one of Stowage's pods, or the template of one. */
    static Containers of(JsonNode pod) {
        return new Containers(Fields.words(NAMES.getOrDefault(componentOf(pod), "")));
    }

    static String componentOf(JsonNode pod) {
        JsonNode labels = pod.at("/metadata/labels");
        return labels.has(Names.MIGRATION)
                ? "migration"
                : labels.path("app.kubernetes.io/component").asText();
    }

    /** Takes an array of containers, or of their statuses. */
    JsonNode filter(JsonNode containers) {
        return Fields.each(container -> (isOurs(container) ? OWN : FOREIGN).apply(container))
                .apply(containers);
    }

    boolean isOurs(JsonNode container) {
        return ours.contains(container.path("name").asText());
    }

    /** The values that {@link #filter} removes from our containers in a pod or a template. Their logs may repeat them. */
    static Stream<String> removedValues(JsonNode pod) {
        return pod.at("/spec/containers")
                .valueStream()
                .filter(of(pod)::isOurs)
                .flatMap(container -> container.path("env").valueStream())
                .filter(variable ->
                        !HARMLESS_VARIABLES.contains(variable.path("name").asText()))
                .flatMap(Containers::removedParts);
    }

    private static Stream<String> removedParts(JsonNode variable) {
        String value = variable.path("value").asText();
        if (!variable.path("name").asText().equals(JAVA_OPTIONS)) {
            return Stream.of(value);
        }
        return SPACES.splitAsStream(value)
                .filter(option -> !HARMLESS_JAVA_OPTION.matcher(option).matches())
                .map(option -> option.substring(option.indexOf('=') + 1));
    }

    private static JsonNode variable(JsonNode variable) {
        String name = variable.path("name").asText();
        ObjectNode kept = (ObjectNode) Fields.keep("name valueFrom").apply(variable);
        String value = variable.path("value").asText();
        if (value.isEmpty()) {
            return kept;
        }
        if (name.equals(JAVA_OPTIONS)) {
            return kept.put(
                    "value",
                    SPACES.splitAsStream(value)
                            .map(option -> HARMLESS_JAVA_OPTION.matcher(option).matches() ? option : Scrubber.REMOVED)
                            .collect(Collectors.joining(" ")));
        }
        return kept.put("value", HARMLESS_VARIABLES.contains(name) ? value : Scrubber.REMOVED);
    }
}

package io.stowage.resources;

import java.util.Map;

/** What Kubernetes says of a node. */
public record NodeFacts(String name, Map<String, String> labels, boolean cordoned, boolean ready) {
    public static final String ZONE_LABEL = "topology.kubernetes.io/zone";

    public NodeFacts {
        labels = Map.copyOf(labels);
    }

    /** A node that is ready, uncordoned and without labels. */
    public static NodeFacts plain(String name) {
        return new NodeFacts(name, Map.of(), false, true);
    }

    /** Empty when unknown. */
    public String zone() {
        return labels.getOrDefault(ZONE_LABEL, "");
    }
}

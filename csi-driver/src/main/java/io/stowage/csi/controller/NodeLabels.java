package io.stowage.csi.controller;

import io.stowage.resources.Mirror;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The labels of all nodes. Only classes with a pool selector need them, so the watch starts at the first question. */
final class NodeLabels {
    private final ResourceStore store;
    private @Nullable Mirror<NodeFacts> nodes;

    NodeLabels(ResourceStore store) {
        this.store = store;
    }

    synchronized Map<String, String> of(String node) {
        if (nodes == null) {
            // Its watch ends when the store is closed.
            nodes = Mirror.ofNodes(store, () -> {});
        }
        return nodes.get(node).map(NodeFacts::labels).orElse(Map.of());
    }
}

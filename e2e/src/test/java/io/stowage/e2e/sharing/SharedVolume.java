package io.stowage.e2e.sharing;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.TestCluster;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A shared volume of which each node has a part of its own, with a ledger. */
final class SharedVolume {
    static final int PART_MEBIBYTES = 16;

    final String name;
    private final TestCluster cluster;
    private final Map<String, String> urls = new HashMap<>();

    SharedVolume(TestCluster cluster, String name, Object... options) {
        this.cluster = cluster;
        this.name = name;
        call(
                        "create",
                        Stream.concat(Stream.of("--size", 3 * PART_MEBIBYTES + "Mi", "--shared"), Stream.of(options))
                                .toArray())
                .ok();
    }

    /** Runs a verb of {@code stowage volume} on it. */
    Exec.Result call(String verb, Object... options) {
        return cluster.call(Stream.concat(Stream.of("volume", verb, name), Stream.of(options))
                .toArray());
    }

    /** The first node gets the target. */
    SharedVolume attach(String... nodes) {
        Stream.of(nodes).forEach(node -> urls.put(node, cluster.attach(name, node)));
        return this;
    }

    String url(String node) {
        return urls.get(node);
    }

    Lunload part(String node) {
        int index = Integer.parseInt(node.substring("node-".length())) - 1;
        return new Lunload(
                cluster.dir().resolveSibling(name + "-" + node + ".ledger"),
                index * PART_MEBIBYTES + "m",
                PART_MEBIBYTES + "m",
                cluster.entrance());
    }

    Lunload.Load load(String node, Object... options) {
        return part(node).verify(url(node), options);
    }

    String targetNode() {
        return cluster.volume(name).at("/status/record/attachment/node").asText();
    }
}

package io.stowage.operator.kubernetes;

import static org.awaitility.Awaitility.await;

import io.stowage.resources.NodeFacts;
import io.stowage.resources.local.MemoryStore;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PoolMakerTest {
    @Test
    void aRuleWithALargerSizeRaisesThatOfItsPool() {
        MemoryStore store = new MemoryStore();
        store.putNode(NodeFacts.plain("a"));

        for (String size : List.of("10Gi", "20Gi")) {
            PoolRule rule = PoolRuleTest.rule("{'name': 'r', 'file': {'path': '/r.img', 'size': '" + size + "'}}");
            try (PoolMaker maker = PoolMaker.start(store, List.of(rule))) {
                maker.agentReported("a", List.of());

                await().until(
                                () -> store.pools()
                                        .get("a.r")
                                        .map(pool -> pool.getSpec().size()),
                                Optional.of(size)::equals);
            }
        }
    }
}

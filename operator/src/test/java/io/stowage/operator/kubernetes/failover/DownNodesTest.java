package io.stowage.operator.kubernetes.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.resources.NodeFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DownNodesTest {
    private final DownNodes nodes = new DownNodes(Duration.ofSeconds(15));

    @BeforeEach
    void threeReadyNodes() {
        List.of("a", "b", "c").forEach(name -> observe(name, true, 0));
    }

    @Test
    void aNodeIsGivenUpOnlyAfterAnUnbrokenWait() {
        observe("a", false, 0);
        observe("a", true, 10);
        observe("a", false, 11);
        observe("a", false, 20);

        assertThat(at(25)).isEmpty();
        assertThat(at(26)).containsExactly("a");
    }

    @Test
    void nodesThatReturnOneByOneFromAnOutageEachGetTheFullWait() {
        observe("a", false, 0);
        observe("b", false, 0);
        assertThat(at(100)).isEmpty();

        observe("b", true, 101);
        assertThat(at(102)).isEmpty();
        assertThat(at(115)).containsExactly("a");
    }

    private void observe(String name, boolean ready, long second) {
        nodes.observe(new NodeFacts(name, Map.of(), false, ready), Instant.ofEpochSecond(second));
    }

    private List<String> at(long second) {
        return nodes.at(Instant.ofEpochSecond(second));
    }
}

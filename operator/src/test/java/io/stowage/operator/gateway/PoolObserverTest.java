package io.stowage.operator.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.StoragePoolStatus.Phase;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.WatchRequest;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PoolObserverTest {
    private final ResourceCache cache = new ResourceCache();

    @Test
    void aNodeGetsAnotherNodesDiskOnlyOnceThatPoolIsForgotten() {
        StoragePool first = pool("n1");
        first = first.withStatus(reportDisk(first));
        cache.setPool("n1", Optional.of(first));

        StoragePoolStatus claimed = reportDisk(pool("n2"));
        assertThat(claimed.phase()).isEqualTo(Phase.REFUSED);
        assertThat(claimed.poolId()).isEmpty();
        assertThat(claimed.message()).contains("stowage pool forget n1");
        assertThat(reportDisk(first).phase()).isEqualTo(Phase.READY);

        cache.setPool("n1", Optional.of(first.withSpec(first.getSpec().withForget(true))));
        assertThat(reportDisk(pool("n2")).phase()).isEqualTo(Phase.READY);
    }

    private static StoragePool pool(String node) {
        return StoragePool.of(node, StoragePoolSpec.device(node, "/dev/sdb"));
    }

    private StoragePoolStatus reportDisk(StoragePool pool) {
        AgentSession session = new AgentSession(
                "s", WatchRequest.newBuilder().setNode(pool.name()).build(), null);
        session.apply(NodeReport.newBuilder()
                .setComplete(true)
                .addPools(PoolReport.newBuilder()
                        .setName(pool.name())
                        .setPoolId("the-disk")
                        .setState(PoolReport.State.READY))
                .build());
        return PoolObserver.observe(pool, session, "g", cache);
    }
}

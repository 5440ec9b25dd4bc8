package io.stowage.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlockedLogTest {
    /** dd stops when the pipe is full. Its own copy of the pipe is the one that does not block. */
    private static final String AGENT_ON_A_FULL_PIPE = """
            dd if=/dev/zero of=/dev/stdout bs=4096 oflag=nonblock 2>/dev/null
            exec "$0" agent --node unheard --gateway 127.0.0.1:$1 --state-dir state --scratch-dir scratch \
              --iscsi-port $2 --replication-listen 127.0.0.1:$(($2 + 1)) 2>&1
            """;

    @Test
    void anAgentWorksAndStopsWhileNobodyReadsItsLog(@TempDir Path dir) throws IOException, InterruptedException {
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 1, "64Mi");
                LocalCluster local = cluster.open()) {
            Process agent = new ProcessBuilder(
                            "bash",
                            "-c",
                            AGENT_ON_A_FULL_PIPE,
                            Repo.root().resolve("stowage").toString(),
                            Integer.toString(cluster.gatewayPort()),
                            Integer.toString(Ports.free(2)))
                    .directory(dir.toFile())
                    .start();
            try {
                StoragePoolSpec spec = StoragePoolSpec.file("unheard", dir + "/pool.img", 64 << 20);
                local.store().pools().create(StoragePool.of("unheard", spec));
                Wait.until(
                        "the pool",
                        () -> local.store().pools().get("unheard").orElseThrow().ready());

                agent.toHandle().destroy();

                assertThat(agent.waitFor(1, TimeUnit.MINUTES)).isTrue();
                assertThat(new String(agent.getInputStream().readAllBytes(), UTF_8))
                        .as("the pipe had no room for any line")
                        .matches("\0+");
            } finally {
                agent.destroyForcibly();
            }
        }
    }
}

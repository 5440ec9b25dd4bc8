package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.resources.Watchers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Replicas move in every way that they can, on two nodes of which one has a second disk. */
@Tag(Tags.LIBISCSI)
class MovesTest {
    private static final String PATIENTLY = "--timeout=3m";
    private static final String SECOND = "second";

    @TempDir
    Path dir;

    private CheckedCluster cluster;

    @Test
    void replicasMoveUnderLoadAndRedundancyNeverFalls() throws IOException {
        try (CheckedCluster opened = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 2, "64Mi"))) {
            cluster = opened;
            CheckedVolume busy = cluster.volume("busy", 2);
            cluster.volume("quiet", 2);
            addSecondDisk();
            Queue<Long> nodesInSync = new ConcurrentLinkedQueue<>();
            try (Lunload.Load load = busy.load();
                    var _ = cluster.local
                            .store()
                            .volumes()
                            .watch(Watchers.of(
                                    BlockVolume::name,
                                    (_, volume) ->
                                            volume.map(MovesTest::nodesInSync).ifPresent(nodesInSync::add)))) {
                drainToTheSecondDisk();
                rebalanceByCommand();
                moveByCommand();
                load.finish();
            }
            assertThat(nodesInSync).containsOnly(2L);

            rebalanceByItself();
            // The final check reads each node's first pool.
            run("pool", "drain", SECOND);
        }
    }

    /** Only the second pool can promise the larger size, and it does not have the snapshot. */
    @Test
    void aRestoreIsCopiedToThePoolThatHasRoom() throws IOException {
        try (CheckedCluster opened = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 2, "64Mi"))) {
            cluster = opened;
            CheckedVolume source = cluster.volume("source", 2);
            cluster.volume("other", 2);
            addSecondDisk();
            run("snapshot", "create", source.name, "monday");

            run("volume", "create", "copy", "--from-snapshot", "monday", "--size", "36Mi", "--replicas", 1);

            assertThat(cluster.volumes.get("copy").status().replicas())
                    .extracting(ReplicaStatus::pool)
                    .containsExactly(SECOND);
            source.lunload.check(cluster.processes.attach("copy", "node-2"));
            cluster.processes.remove("copy");
            run("snapshot", "delete", "monday");
        }
    }

    private void addSecondDisk() {
        String file = cluster.local.dir().resolve("node-1/second.img").toString();
        cluster.local.store().pools().create(StoragePool.of(SECOND, StoragePoolSpec.file("node-1", file, 64 << 20)));
        Wait.until("the second pool", () -> cluster.pools.get(SECOND), StoragePool::ready);
    }

    private void drainToTheSecondDisk() {
        run("pool", "drain", "node-1");
        assertThat(poolsOnNode1()).containsExactly(SECOND, SECOND);
        run("pool", "drain", "node-1", "--cancel");
    }

    private void rebalanceByCommand() {
        assertThat(run("pool", "rebalance", "--dry-run")).contains("1 replica would move");
        assertThat(poolsOnNode1()).containsExactly(SECOND, SECOND);

        assertThat(run("pool", "rebalance")).contains("1 replica moved");
        assertThat(poolsOnNode1()).containsExactlyInAnyOrder("node-1", SECOND);
        assertThat(run("pool", "rebalance")).isEqualTo("no replica moved");
    }

    private void moveByCommand() {
        String volume = poolsOnNode1().getFirst().equals(SECOND) ? "busy" : "quiet";
        assertThat(refusal("volume", "move", volume)).contains("name one replica");
        assertThat(refusal("volume", "move", volume, "--from", "node-7")).contains("has no replica 'node-7'");
        assertThat(refusal("volume", "move", volume, "--from", SECOND, "--to", "nowhere"))
                .contains("neither a pool nor a node");
        assertThat(refusal("volume", "move", volume, "--from", SECOND, "--to", "node-2"))
                .contains("pool node-2 is on a node that has another replica");

        assertThat(run("volume", "move", volume, "--from", SECOND)).endsWith("moved from pool second to pool node-1");
        assertThat(poolsOnNode1()).containsExactly("node-1", "node-1");
    }

    private void rebalanceByItself() {
        cluster.processes
                .stowage("local", "up", "--rebalance", "auto", PATIENTLY)
                .ok();
        Wait.until("a replica in each pool", this::poolsOnNode1, pools -> pools.size() == 2 && pools.contains(SECOND));
    }

    private List<String> poolsOnNode1() {
        return cluster.volumes.list().stream()
                .flatMap(volume -> volume.status().replicas().stream())
                .filter(replica -> replica.node().equals("node-1"))
                .map(ReplicaStatus::pool)
                .toList();
    }

    private static long nodesInSync(BlockVolume volume) {
        return volume.status().members().stream()
                .filter(Member::inSync)
                .map(Member::node)
                .distinct()
                .count();
    }

    private String run(Object... args) {
        Object[] patient = Arrays.copyOf(args, args.length + 1);
        patient[args.length] = PATIENTLY;
        return cluster.processes.call(patient).ok();
    }

    private String refusal(Object... args) {
        return cluster.processes.call(args).refusal();
    }
}

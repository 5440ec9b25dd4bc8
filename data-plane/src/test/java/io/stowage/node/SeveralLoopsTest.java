package io.stowage.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimStorage;
import io.stowage.store.PoolSettings;
import io.stowage.volume.snapshot.FreezePort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a node must get right across its slices, when one of their loops is late. */
class SeveralLoopsTest {
    private static final long DISK_BYTES = 8 << 20;

    private final SimLoop loop = new SimLoop();
    private final LateLoop late = new LateLoop();
    private final SimStorage storage = new SimStorage(new SplittableRandom(1), PoolSettings.SMALL);
    private final List<NodeReport> reports = new ArrayList<>();
    private final Node node = new Node(
            new NodePorts(
                    "here",
                    "boot",
                    loop,
                    new NoExports(),
                    (_, _, _) -> {},
                    FreezePort.NONE,
                    new ChapSecrets(new byte[32]),
                    UUID::randomUUID,
                    AgentMemory.of(AgentMemory.DEFAULT_BYTES)),
            Stream.of(late, loop)
                    .map(each -> new SlicePorts(each, storage.opener(each), null, null, () -> 0))
                    .toList());

    @Test
    void aCopyOfAnOpenPoolIsRefusedOnAnotherLoopToo() {
        assign("a", "/a");
        assign();
        storage.disk("/a").image().writeTo(storage.addDisk("/b", DISK_BYTES));

        assign("a", "/a", "b", "/b");

        assertThat(watch().getPoolsList())
                .extracting(PoolReport::getState)
                .containsExactlyInAnyOrder(PoolReport.State.READY, PoolReport.State.REFUSED);
    }

    @Test
    void theFirstReportWaitsForEveryLoop() {
        late.holding = true;
        assign("a", "/a", "b", "/b");
        node.watchBegan((report, _) -> reports.add(report));
        loop.runFor(Duration.ofSeconds(1));
        assertThat(reports).isEmpty();

        late.catchUp();

        assertThat(reports.getFirst().getPoolsList())
                .extracting(PoolReport::getName)
                .containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void whatALateLoopSaysOfAPoolThatItHasLostLeavesTheReportOfTheNextOne() {
        late.holding = true;
        assign("a", "/old");
        assign("b", "/b");
        assign("b", "/b", "a", "/new");

        late.catchUp();

        assertThat(watch().getPoolsList())
                .extracting(PoolReport::getName, PoolReport::getState)
                .containsExactlyInAnyOrder(tuple("a", PoolReport.State.READY), tuple("b", PoolReport.State.READY));
    }

    private void assign(String... namesAndPaths) {
        Assignments.Builder all = Assignments.newBuilder().setComplete(true);
        for (int i = 0; i < namesAndPaths.length; i += 2) {
            all.addPoolsBuilder()
                    .setName(namesAndPaths[i])
                    .setPath(namesAndPaths[i + 1])
                    .setFileSizeBytes(DISK_BYTES);
        }
        node.assign(all.build());
        loop.runFor(Duration.ofMillis(500));
    }

    private NodeReport watch() {
        node.watchBegan((report, _) -> reports.add(report));
        loop.runFor(Duration.ofMillis(1));
        return reports.getLast();
    }

    private final class LateLoop implements Loop {
        private final List<Runnable> held = new ArrayList<>();
        boolean holding;

        void catchUp() {
            holding = false;
            held.forEach(loop::execute);
            loop.runFor(Duration.ofMillis(500));
        }

        @Override
        public long nanoTime() {
            return loop.nanoTime();
        }

        @Override
        public void execute(Runnable task) {
            if (holding) {
                held.add(task);
            } else {
                loop.execute(task);
            }
        }

        @Override
        public Timer schedule(Duration delay, Runnable task) {
            return loop.schedule(delay, task);
        }
    }
}

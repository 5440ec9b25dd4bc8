package io.stowage.store;

import static io.stowage.store.KilledWriter.ANSWERS;
import static io.stowage.store.KilledWriter.ASKED;
import static io.stowage.store.KilledWriter.LANE_BLOCKS;
import static io.stowage.store.KilledWriter.POOL_BYTES;
import static io.stowage.store.KilledWriter.REPLICA;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.stowage.store.check.CheckReport;
import io.stowage.store.check.FileCheck;
import io.stowage.store.open.PoolContents;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real process on a real file gets SIGKILL under load. {@code -Dstore.kills=N} repeats that more often. */
class KillTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"aio", "threads"})
    void everyAnsweredChangeSurvives(String engine) throws Exception {
        MemorySegment ledger = KilledWriter.mapLedger(folder);
        Path file = folder.resolve("pool.img");
        try (RealPool real = new RealPool(folder, PoolSettings.SMALL)) {
            Pool created = real.open(file, POOL_BYTES);
            long sizeBytes = (long) KilledWriter.BLOCKS * BLOCK_BYTES;
            real.succeed(done -> created.createReplica(REPLICA, REPLICA, sizeBytes, new byte[0], done));
            real.close(created);
            for (int round = 0; round < Integer.getInteger("store.kills", 2); round++) {
                Process writer = start(engine, round);
                try {
                    awaitAnswers(writer, ledger, ledger.getAtIndex(JAVA_LONG, ANSWERS) + 300);
                    assertThat(real.tryOpen(new PoolOpener.Request(file.toString(), 0, null, false)))
                            .asString()
                            .contains("is in use");
                } finally {
                    writer.destroyForcibly().waitFor();
                }
                assertSound(file, folder.resolve("scratch"), PoolContents.Left.KILLED);
                assertSound(file, null, PoolContents.Left.POWER_CUT);
                Pool pool = real.open(file, 0);
                verify(real, pool.replica(REPLICA), ledger);
                real.close(pool);
            }
        }
        assertSound(file, null, PoolContents.Left.CLOSED);
        assertThat(Files.readString(folder.resolve("log"))).doesNotContain("Exception");
    }

    private static void assertSound(Path file, Path scratchDir, PoolContents.Left left) throws IOException {
        CheckReport report = FileCheck.run(file, true, scratchDir);
        assertThat(report.problems()).isEmpty();
        assertThat(report.summary().left()).isEqualTo(left);
    }

    private Process start(String engine, int round) throws IOException {
        ProcessBuilder builder = RealPool.java(
                KilledWriter.class, "-XX:TieredStopAtLevel=1", folder.toString(), Integer.toString(round));
        builder.environment().put("STOWAGE_DISK_ENGINE", engine);
        return builder.redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
    }

    private void awaitAnswers(Process writer, MemorySegment ledger, long count) throws Exception {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
        while (ledger.getAtIndex(JAVA_LONG, ANSWERS) < count) {
            if (!writer.isAlive() || Instant.now().isAfter(deadline)) {
                throw new AssertionError("The writer has stopped: " + Files.readString(folder.resolve("log")));
            }
            Thread.sleep(20);
        }
    }

    private static void verify(RealPool real, StoredReplica replica, MemorySegment ledger) {
        assertThat(replica.lostCache()).isFalse();
        for (int first = 0; first < KilledWriter.BLOCKS; first += LANE_BLOCKS) {
            long offset = (long) first * BLOCK_BYTES;
            ByteBuf data = real.await(
                    result -> replica.read(offset, LANE_BLOCKS * BLOCK_BYTES, (_, bytes) -> result.accept(bytes)));
            assertThat(data).as("the blocks from %d", first).isNotNull();
            for (int block = first; block < first + LANE_BLOCKS; block++) {
                long stamp = Stamps.ofBlock(data, block - first);
                assertThat(stamp)
                        .as("block %d", block)
                        .isIn(ledger.getAtIndex(JAVA_LONG, block), ledger.getAtIndex(JAVA_LONG, ASKED + block));
                ledger.setAtIndex(JAVA_LONG, block, stamp);
                ledger.setAtIndex(JAVA_LONG, ASKED + block, stamp);
            }
            data.release();
        }
    }
}

package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.stowage.store.check.CheckReport;
import io.stowage.store.check.Problem;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Superblock;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class UpgradedPoolCheckTest {
    private static final long POOL_BYTES = 64 << 20;

    private final SimPool sim = new SimPool(POOL_BYTES, PoolSettings.PRODUCTION);

    @Test
    void aPoolOfFormat1IsCheckedOnceItIsUpgraded() throws Refusal {
        writeFormat1();
        assertThatThrownBy(sim::check).hasMessageContaining("format 1, which can be checked only after an agent");

        sim.open().close();
        CheckReport report = sim.check();
        assertThat(report.problems()).isEmpty();
        assertThat(report.summary().dataBlocks())
                .as("one extent, which both replicas have")
                .isEqualTo(256);
        assertThat(report.summary().verifiedBlocks()).isOne();

        Superblock root = (Superblock) RootSector.decode(Unpooled.wrappedBuffer(sim.disk.readBlock(0)));
        sim.disk.rot(root.geometry().inheritance().runTable(0).position());
        assertThat(sim.check().counts()).containsExactly(Map.entry(Problem.Kind.DAMAGED_COPY, 1L));
        sim.disk.rot(root.geometry().inheritance().runTable(1).position());
        assertThat(sim.check().counts()).containsOnlyKeys(Problem.Kind.LOST_NODE);
    }

    private void writeFormat1() {
        Format1Writer writer = new Format1Writer(
                new DirectMedium(sim.disk), Format1Writer.releasedLayout(POOL_BYTES), new SplittableRandom(1));
        Format1Writer.Replica volume = writer.create(SimPool.id(1), SimPool.id(1), 4 << 20, null);
        writer.write(volume, 3, Stamps.blocks(1, 1));
        writer.create(SimPool.id(2), SimPool.id(1), 4 << 20, volume);
        writer.close();
    }
}

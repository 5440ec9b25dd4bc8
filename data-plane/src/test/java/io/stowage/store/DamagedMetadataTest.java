package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Superblock;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamagedMetadataTest {
    enum Damage {
        ZEROS,
        GARBAGE,
        UNREADABLE,
        /** Sound, but from an earlier time, as on a disk that has dropped writes. */
        STALE
    }

    private static final int BLOCKS = 100;

    /** In a stored page: the lower four bytes of its first block's place. */
    private static final int FIRST_PLACE_AT = 21;

    private final SimPool sim = new SimPool(4 << 20, PoolSettings.SMALL).open();
    private final Geometry geometry = sim.geometry();
    private final Map<Long, byte[]> earlier = new HashMap<>();

    @BeforeEach
    void fill() {
        sim.create(1, 1 << 20);
        sim.write(1, 0, BLOCKS / 2, 1);
        sim.checkpoint();
        sim.close();
        sim.disk.writtenPositions().forEach(position -> earlier.put(position, sim.disk.readBlock(position)));
        sim.open().write(1, BLOCKS / 2, BLOCKS / 2, 1 + BLOCKS / 2);
        sim.checkpoint();
        sim.clone(1, 2);
        sim.succeed(done -> sim.replica(2).storeLabel(new byte[1], done));
        sim.powerCut();
    }

    @ParameterizedTest
    @CsvSource({
        "0, ZEROS",
        "0, GARBAGE",
        "0, UNREADABLE",
        "0, STALE",
        "1, ZEROS",
        "1, GARBAGE",
        "1, UNREADABLE",
        "1, STALE"
    })
    void eitherCopyIsEnoughAndRepairsTheOther(int copy, Damage damage) {
        metadataOf(copy).forEach(position -> damage(position, damage));
        assertWhole();
        // As a scrub does.
        sim.succeed(done -> sim.replica(1).inspect(0, BLOCKS * BLOCK_BYTES, (status, _, _) -> done.done(status)));
        sim.loop.runFor(Duration.ofMillis(500));
        sim.close();

        metadataOf(1 - copy).forEach(position -> damage(position, Damage.ZEROS));
        assertWhole();
    }

    @Test
    void aPageLostInBothCopiesMakesErrorsNotZeros() {
        damageFirstPage(Damage.ZEROS);
        sim.open();
        assertThat(sim.stampAt(1, 0)).isEqualTo(Stamps.GARBAGE);
        assertThat(sim.stampAt(1, geometry.pageBlocks())).isEqualTo(geometry.pageBlocks() + 1);
        sim.write(1, 0, 1, 500);
        assertThat(sim.stampAt(1, 0)).isEqualTo(500);
        assertThat(sim.stampAt(1, 1)).isEqualTo(Stamps.GARBAGE);
        assertThat(sim.stampAt(2, 0)).isEqualTo(Stamps.GARBAGE);
        sim.delete(2);
        sim.delete(1);
        assertThat(sim.pool.usedBytes())
                .as("only the page's blocks are lost")
                .isLessThanOrEqualTo(geometry.pageBytes());
    }

    /** Above the store, FAILED takes the link down, and CORRUPT counts the range as changed. */
    @Test
    void changedBlocksOfAnUnreadablePageAreCorrupt() {
        damageFirstPage(Damage.UNREADABLE);
        sim.open();
        assertThat(sim.call(done -> sim.replica(1).changedBlocks(null, 0, 1 << 20, (status, _) -> done.done(status))))
                .isEqualTo(StoreStatus.CORRUPT);
    }

    private void damageFirstPage(Damage damage) {
        long firstPlace = positionOfStamp(1) / BLOCK_BYTES;
        for (long position : sim.disk.writtenPositions()) {
            ByteBuf block = Unpooled.wrappedBuffer(sim.disk.readBlock(position));
            if (MetadataCopies.isMirrored(block) && block.getInt(FIRST_PLACE_AT) == firstPlace) {
                damage(position, damage);
            }
        }
    }

    @Test
    void aCheckpointLostInBothCopiesRefusesThePool() throws Refusal {
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            damage(checkpoint().records().place(copy) * BLOCK_BYTES, Damage.GARBAGE);
        }
        assertThat(sim.tryOpen(true)).contains("damaged Stowage pool", "both copies of its checkpoint");
    }

    @Test
    void aFrameLostInBothCopiesRefusesThePool() throws Refusal {
        long frame = checkpoint().frame() % geometry.journalFrames();
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            damage((geometry.journal(copy).place() + frame) * BLOCK_BYTES, Damage.GARBAGE);
        }
        assertThat(sim.tryOpen(true)).contains("damaged Stowage pool", "both copies of its journal");
    }

    @Test
    void aBlockThatRotsIsAnError() {
        sim.open().close();
        sim.disk.rot(positionOfStamp(4));
        sim.open();
        assertThat(sim.stampAt(2, 3)).isEqualTo(Stamps.GARBAGE);
        assertThat(sim.stampAt(2, 4)).isEqualTo(5);
    }

    private List<Long> metadataOf(int copy) {
        return MetadataCopies.of(sim.disk, geometry, copy);
    }

    private Superblock.Checkpoint checkpoint() throws Refusal {
        return ((Superblock) RootSector.decode(Unpooled.wrappedBuffer(sim.disk.readBlock(0)))).checkpoint();
    }

    private long positionOfStamp(long stamp) {
        return sim.disk.writtenPositions().stream()
                .filter(at -> Stamps.ofBlock(Unpooled.wrappedBuffer(sim.disk.readBlock(at)), 0) == stamp)
                .findFirst()
                .orElseThrow();
    }

    private void damage(long position, Damage damage) {
        byte[] block = new byte[BLOCK_BYTES];
        switch (damage) {
            case ZEROS -> sim.disk.writeBlock(position, block);
            case GARBAGE -> {
                Arrays.fill(block, (byte) 0xA5);
                sim.disk.writeBlock(position, block);
            }
            case UNREADABLE -> sim.disk.makeUnreadable(position);
            case STALE -> sim.disk.writeBlock(position, earlier.getOrDefault(position, block));
        }
    }

    private void assertWhole() {
        sim.open();
        for (int block = 0; block < BLOCKS; block++) {
            assertThat(sim.stampAt(1, block)).isEqualTo(block + 1);
            assertThat(sim.stampAt(2, block)).isEqualTo(block + 1);
        }
    }
}

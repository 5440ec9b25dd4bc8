package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.protocol.Features;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import java.util.HexFormat;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is not a sound pool of ours is named, and left as it is. */
class RefusalTest {
    private static final long DISK_BYTES = 4 << 20;
    private static final long[] SUPERBLOCKS = {0, DISK_BYTES - BLOCK_BYTES};

    private final SimPool sim = new SimPool(DISK_BYTES, PoolSettings.SMALL);

    @ParameterizedTest
    @CsvSource({
        "1080, 53ef, an ext4 filesystem",
        "0, 58465342, an xfs filesystem",
        "65600, 5f42485266535f4d, a btrfs filesystem",
        "0, 4c554b53babe, a LUKS encrypted volume",
        "512, 4c4142454c4f4e45, an LVM physical volume",
        "4086, 53574150535041434532, swap space",
        "4096, fc4e2ba9, a Linux RAID array",
        "510, 55aa4546492050415254, a GPT partition table",
        "510, 55aa, an MBR partition table",
        "100000, 01, data that Stowage does not recognise",
        "4194303, 01, data that Stowage does not recognise"
    })
    void foreignContentIsNamedUntilItIsWiped(long position, String hex, String name) {
        put(position, HexFormat.of().parseHex(hex));
        assertRefused(false, name, "wipe");

        assertThat(sim.tryOpen(true)).isEmpty();
        UUID id = sim.pool.id();
        sim.close();
        assertThat(sim.open().pool.id()).isEqualTo(id);
    }

    @Test
    void wipeLeavesAPoolAsItIs() {
        makePool();
        assertThat(sim.tryOpen(true)).isEmpty();
        assertThat(sim.stampAt(1, 0)).isEqualTo(7);
    }

    @ParameterizedTest
    @CsvSource({"510, 55aa, MBR", "4096, fc4e2ba9, RAID", "1080, 53ef, ext4"})
    void whatWasPutOverAPoolIsNotRepairedAway(long position, String hex, String name) {
        makePool();
        put(position, HexFormat.of().parseHex(hex));
        assertRefused(false, name);

        assertThat(sim.tryOpen(true)).isEmpty();
        sim.close();
        assertThat(sim.open().stampAt(1, 0)).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aNewerFormatInEitherSuperblockIsRefusedEvenWithWipe(int copy) {
        makePool();
        long position = SUPERBLOCKS[copy];
        ByteBuf block = Unpooled.wrappedBuffer(sim.disk.readBlock(position));
        Checksums.put(block.setInt(Long.BYTES, 3), 0, Root.BYTES);
        sim.disk.writeBlock(position, block.array());
        assertRefused(true, "format version 3", "upgrade Stowage");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aMissingFeatureInEitherSuperblockIsRefusedByNameEvenWithWipe(int copy) {
        makePool();
        need(copy, "time-travel " + Features.GENERATIONS + " levitation");
        assertRefused(true, "holds a pool that needs the features levitation, time-travel, which this agent lacks");
    }

    @ParameterizedTest
    @ValueSource(strings = {" ", "two  spaces", "a\0b", "\u001b[2J"})
    void aGarbledListOfFeaturesIsRefused(String list) {
        makePool();
        need(0, list);
        assertRefused(true, "damaged Stowage pool", "list of features");
    }

    @Test
    void bothSuperblocksHaveAVersionThatTheFirstReleaseRefuses() {
        makePool();
        for (long position : SUPERBLOCKS) {
            assertThat(Unpooled.wrappedBuffer(sim.disk.readBlock(position)).getInt(Long.BYTES))
                    .isEqualTo(2);
        }
    }

    @Test
    void aPoolGoesOnNeedingItsFeatures() throws Refusal {
        makePool();
        need(0, Features.GENERATIONS);
        need(1, Features.GENERATIONS);
        assertThat(sim.open().stampAt(1, 0)).isEqualTo(7);
        sim.close();
        for (long position : SUPERBLOCKS) {
            Root root = RootSector.decode(Unpooled.wrappedBuffer(sim.disk.readBlock(position)));
            assertThat(root.neededFeatures()).containsExactly(Features.GENERATIONS);
        }
    }

    /** Writes the list as docs/internals/pool-format.md gives it. */
    private void need(int copy, String features) {
        long position = SUPERBLOCKS[copy];
        ByteBuf block = Unpooled.wrappedBuffer(sim.disk.readBlock(position));
        block.setBytes(256, features.getBytes(ISO_8859_1));
        Checksums.put(block, 0, Root.BYTES);
        sim.disk.writeBlock(position, block.array());
    }

    @Test
    void aPoolWithoutASoundSuperblockIsNeverWiped() {
        makePool();
        for (long position : SUPERBLOCKS) {
            put(position + 100, "rot".getBytes(ISO_8859_1));
        }
        assertRefused(true, "damaged Stowage pool", "neither superblock");
    }

    @Test
    void aDiskThatCannotBeReadIsNotTakenForBlank() {
        makePool();
        for (long position : SUPERBLOCKS) {
            sim.disk.makeUnreadable(position);
        }
        assertRefused(true, "cannot be read");
    }

    @Test
    void aTruncatedPoolIsRefusedAndAGrownOneOpens() {
        makePool();
        sim.disk.resize(DISK_BYTES / 2);
        assertRefused(true, "truncated pool");

        sim.disk.resize(DISK_BYTES * 2);
        assertThat(sim.open().stampAt(1, 0)).isEqualTo(7);
    }

    @Test
    void aSmallDiskIsToldWhatItNeeds() {
        sim.disk.resize(1 << 20);
        assertRefused(false, "too small", "needs 2 MiB");
    }

    @Test
    void aBlankedDiskIsANewPool() {
        UUID before = makePool();
        sim.disk.writtenPositions().forEach(position -> sim.disk.writeBlock(position, new byte[BLOCK_BYTES]));
        assertThat(sim.open().pool.id()).isNotEqualTo(before);
        assertThat(sim.pool.replicas()).isEmpty();
    }

    private UUID makePool() {
        sim.open().create(1, 1 << 20);
        sim.write(1, 0, 1, 7);
        sim.close();
        return sim.pool.id();
    }

    private void put(long position, byte[] bytes) {
        long start = position & -BLOCK_BYTES;
        byte[] block = sim.disk.readBlock(start);
        System.arraycopy(bytes, 0, block, (int) (position - start), bytes.length);
        sim.disk.writeBlock(start, block);
    }

    private void assertRefused(boolean wipe, String... words) {
        long changes = sim.disk.writes + sim.disk.discards;
        assertThat(sim.tryOpen(wipe)).startsWith("disk ").contains(words);
        assertThat(sim.disk.writes + sim.disk.discards).isEqualTo(changes);
        assertThat(sim.disk.isOpen()).isFalse();
    }
}

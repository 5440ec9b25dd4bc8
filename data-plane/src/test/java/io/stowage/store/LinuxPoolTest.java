package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pools with production's settings on real files. */
class LinuxPoolTest {
    private static final UUID REPLICA = SimPool.id(1);
    private static final long POOL_BYTES = 64 << 20;
    private static final int MIB = 1 << 20;

    @TempDir
    Path folder;

    private RealPool real;
    private Path file;

    @BeforeEach
    void start() {
        real = new RealPool(folder, PoolSettings.PRODUCTION);
        file = folder.resolve("pools/pool.img");
    }

    @AfterEach
    void stop() {
        real.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"aio", "threads"})
    void unmapReturnsSpaceToThePoolAndToTheHost(String engine) throws Exception {
        Pool pool;
        System.setProperty("STOWAGE_DISK_ENGINE", engine);
        try {
            pool = real.open(file, POOL_BYTES);
        } finally {
            System.clearProperty("STOWAGE_DISK_ENGINE");
        }
        StoredReplica replica = create(pool);
        long empty = bytesOnHost();
        for (long offset = 0; offset < 16 * MIB; offset += MIB) {
            long at = offset;
            real.succeed(done -> replica.write(at, Stamps.blocks(at / BLOCK_BYTES + 1, MIB / BLOCK_BYTES), done));
        }
        assertThat(pool.usedBytes()).as("with an index node").isEqualTo(16 * MIB + 2 * BLOCK_BYTES);
        assertThat(bytesOnHost() - empty).isBetween(16L * MIB, 17L * MIB);

        real.succeed(done -> replica.unmap(BLOCK_BYTES, 16 * MIB, done));
        assertThat(pool.usedBytes()).as("a block, its page and the index node").isEqualTo(5 * BLOCK_BYTES);
        Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> bytesOnHost() - empty < 2 * MIB);
        real.close(pool);

        Pool reopened = real.open(file, 0);
        ByteBuf data = read(reopened.replica(REPLICA), 2);
        assertThat(Stamps.ofBlock(data, 0)).isEqualTo(1);
        assertThat(Stamps.ofBlock(data, 1)).isZero();
        data.release();
        real.close(reopened);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 32, BLOCK_BYTES})
    void aDirectBufferIsWrittenFromItsReaderIndex(int readerIndex) {
        Pool pool = real.open(file, POOL_BYTES);
        StoredReplica replica = create(pool);
        ByteBuf data = AlignedBuffers.allocate(4 * BLOCK_BYTES).setIndex(readerIndex, readerIndex);
        real.succeed(done -> replica.write(0, data.writeBytes(Stamps.blocks(5, 2)), done));
        assertThat(data.refCnt()).isZero();

        ByteBuf read = read(replica, 2);
        assertThat(read).isEqualTo(Stamps.blocks(5, 2));
        read.release();
        real.close(pool);
    }

    @Test
    void aSecondOpenerIsRefusedUnderAnyName() throws IOException {
        Pool pool = real.open(file, POOL_BYTES);
        assertThat(refusal(file)).contains(file + " is in use", "already open as a pool");
        assertThat(refusal(Files.createSymbolicLink(folder.resolve("link"), file)))
                .contains("is in use");
        assertThat(refusal(Files.copy(file, folder.resolve("copy")))).contains("already open from another path");
        real.close(pool);
        real.close(real.open(file, 0));
    }

    @Test
    void aPoolIsFoundByItsIdWhenItsDeviceIsRenamed() throws IOException {
        PoolOpener.Request known = poolMovedTo("sdc");

        assertThat(idOf(known)).isEqualTo(known.expectedId());
    }

    @Test
    void aKnownPoolWaitsForItsFileUntilABlankOneIsPutThere() throws IOException {
        Pool pool = real.open(file, POOL_BYTES);
        real.close(pool);
        PoolOpener.Request known = new PoolOpener.Request(file.toString(), POOL_BYTES, pool.id(), false);
        Path away = Files.move(file, folder.resolve("away"));

        assertThat(real.tryOpen(known)).asString().contains(file + " is missing", "truncate --size=" + POOL_BYTES);
        assertThat(file).doesNotExist();
        Files.createFile(file);
        assertThat(real.tryOpen(known)).asString().contains("the pool waits");
        assertThat(file).isEmptyFile();

        Files.move(away, file, StandardCopyOption.REPLACE_EXISTING);
        assertThat(idOf(known)).isEqualTo(pool.id());

        Files.delete(file);
        overwrite(file, POOL_BYTES - 1, "00");
        assertThat(idOf(known)).isNotEqualTo(pool.id());
    }

    /** A member is its array's content, and then a MiB for metadata. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "md 0.90, 65536, fc4e2ba9",
        "md 1.0, 8192, fc4e2ba9",
        "DDF, 512, de11de11",
        "Intel, 1024, 496e74656c20526169642049534d20436667205369672e20"
    })
    void theOnlyLegOfAMirrorIsNotAdopted(String format, int fromEnd, String magic) throws IOException {
        PoolOpener.Request known = poolMovedTo("sdc");
        Path leg = folder.resolve("dev/sdc");
        overwrite(leg, POOL_BYTES + MIB - 1, "00");
        overwrite(leg, POOL_BYTES + MIB - fromEnd, magic);

        assertThat(real.tryOpen(known)).asString().contains(leg + " is a member of a RAID array");
    }

    @Test
    void aDiskThatOnlyEndsWithThePoolIsNotAdopted() throws IOException {
        PoolOpener.Request known = poolMovedTo("sdc");
        overwrite(folder.resolve("dev/sdc"), 0, "0000");

        assertThat(real.tryOpen(known)).asString().contains("sdc ends with it");
    }

    @Test
    void ofTwoPathsAndTheirDeviceOnlyTheDeviceIsAdopted() throws IOException {
        PoolOpener.Request known = poolMovedTo("sdc", "sdd");
        assertThat(real.tryOpen(known)).asString().contains("is on each of", "sdc", "sdd");

        Files.createLink(folder.resolve("dev/dm-0"), folder.resolve("dev/sdc"));
        for (String path : List.of("sdc", "sdd")) {
            Files.createDirectories(folder.resolve("sys/class/block/" + path + "/holders/dm-0"));
        }
        assertThat(real.tryOpen(known)).asString().contains("sdc is a part of", "sdd is a part of");

        Files.createDirectories(folder.resolve("sys/class/block/dm-0"));
        assertThat(idOf(known)).isEqualTo(known.expectedId());
    }

    @Test
    void theFirstPathToAppearIsNotAdopted() throws IOException {
        PoolOpener.Request known = poolMovedTo("sdc");
        assertThat(real.tryOpen(new PoolOpener.Request(folder + "/dev/mapper/mpatha", 0, known.expectedId(), false)))
                .asString()
                .contains("sdc is a plain disk");

        Files.writeString(folder.resolve("sys/class/block/sdc/dev"), "8:32\n");
        Files.writeString(
                Files.createDirectories(folder.resolve("udev")).resolve("b8:32"), "E:DM_MULTIPATH_DEVICE_PATH=1\n");
        assertThat(real.tryOpen(known)).asString().contains("sdc is a path of a multipath device");
    }

    @Test
    void aStoppingAgentLetsGoOfPoolsThatItCouldNotClose() {
        Pool pool = real.open(file, POOL_BYTES);
        StoredReplica replica = create(pool);
        real.succeed(done -> replica.write(0, Stamps.blocks(5, 1), done));
        real.close();

        real = new RealPool(folder, PoolSettings.PRODUCTION);
        ByteBuf data = read(real.open(file, 0).replica(REPLICA), 1);
        assertThat(Stamps.ofBlock(data, 0)).isEqualTo(5);
        data.release();
    }

    @Test
    void anotherPoolsDiskIsNotTakenOver() {
        Pool other = real.open(file, POOL_BYTES);
        real.close(other);
        UUID missing = new UUID(7, 7);

        assertThat(real.tryOpen(new PoolOpener.Request(file.toString(), 0, missing, false)))
                .asString()
                .contains("holds the pool " + other.id(), "no disk holds " + missing);
    }

    /** The test's own filesystem stands in for the LUN, in a made-up sysfs. */
    @ParameterizedTest
    @ValueSource(strings = {"device", "../device", "slaves/sdb/device"})
    void aStowageLunIsRefusedEvenWithWipe(String vendorFolder) throws IOException {
        long number = (Long) Files.getAttribute(folder, "unix:dev");
        String name = (number >> 8 & 0xFFF) + ":" + ((number & 0xFF) | (number >> 12 & 0xFFF00));
        Path entry = Files.createDirectories(folder.resolve("sys/devices/parent/child"));
        Files.createSymbolicLink(
                Files.createDirectories(folder.resolve("sys/dev/block")).resolve(name), entry);
        if (vendorFolder.startsWith("..")) {
            Files.writeString(entry.resolve("partition"), "1\n");
        }
        Files.writeString(Files.createDirectories(entry.resolve(vendorFolder)).resolve("vendor"), "STOWAGE \n");

        assertThat(real.tryOpen(new PoolOpener.Request(file.toString(), POOL_BYTES, null, true)))
                .asString()
                .contains(file + " is a Stowage LUN");
        assertThat(file).doesNotExist();
    }

    @Test
    void aPathThatCannotHoldAPoolIsNamedAndNothingIsLeft() {
        assertThat(refusal(file)).isEqualTo(file + " does not exist");
        assertThat(refusal(folder)).isEqualTo(folder + " is neither a file nor a block device");
        assertThat(real.tryOpen(new PoolOpener.Request(file.toString(), MIB, null, false)))
                .asString()
                .contains("too small for a pool");
        assertThat(file).doesNotExist();
    }

    /** Makes a pool, and lets it appear only as these devices. */
    private PoolOpener.Request poolMovedTo(String... devices) throws IOException {
        Path before = folder.resolve("dev/sdb");
        Pool pool = real.open(before, POOL_BYTES);
        real.close(pool);
        for (String device : devices) {
            Files.createLink(before.resolveSibling(device), before);
            Files.createDirectories(folder.resolve("sys/class/block").resolve(device));
        }
        Files.delete(before);
        return new PoolOpener.Request(before.toString(), 0, pool.id(), false);
    }

    private UUID idOf(PoolOpener.Request request) {
        Object result = real.tryOpen(request);
        assertThat(result).isInstanceOf(Pool.class);
        real.close((Pool) result);
        return ((Pool) result).id();
    }

    private static void overwrite(Path path, long position, String hex) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(path.toFile(), "rw")) {
            open.seek(position);
            open.write(HexFormat.of().parseHex(hex));
        }
    }

    private String refusal(Path path) {
        return (String) real.tryOpen(new PoolOpener.Request(path.toString(), 0, null, true));
    }

    private StoredReplica create(Pool pool) {
        real.succeed(done -> pool.createReplica(REPLICA, REPLICA, 1L << 30, new byte[0], done));
        return pool.replica(REPLICA);
    }

    private ByteBuf read(StoredReplica replica, int blocks) {
        return real.await(result -> replica.read(0, blocks * BLOCK_BYTES, (_, data) -> result.accept(data)));
    }

    private long bytesOnHost() throws IOException {
        Process stat = new ProcessBuilder("stat", "-c", "%b", file.toString()).start();
        return Long.parseLong(new String(stat.getInputStream().readAllBytes(), UTF_8).strip()) * 512;
    }
}

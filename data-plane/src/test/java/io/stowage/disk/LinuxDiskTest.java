package io.stowage.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.NettyLoop;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinuxDiskTest {
    private static final int MIB = 1 << 20;

    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final NettyLoop loop = new NettyLoop(bugs::add);
    private Path path;
    private LinuxDisk disk;

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        path = directory.resolve("disk");
        DiskFile file = DiskFile.open(path, 4 * MIB);
        disk = onLoop(() -> new LinuxDisk(loop, file, DiskEngine.AIO));
    }

    @AfterEach
    void close() {
        await(done -> disk.close(() -> done.done(0)));
        loop.close();
        assertThat(bugs).isEmpty();
    }

    @Test
    void aRefreshExtendsTheFileAndNeverShrinksIt() throws IOException {
        assertThat(await(done -> disk.refresh(8 * MIB, done))).isZero();
        assertThat(writeOnes(7 * MIB)).isZero();
        assertThat(await(done -> disk.refresh(MIB, done))).isZero();

        assertThat(Files.size(path)).isEqualTo(8 * MIB);
        assertThat(onLoop(disk::sizeBytes)).isEqualTo(8 * MIB);
    }

    @Test
    void aRefreshSeesWhatAnotherProcessAdded() throws IOException {
        setLength(6 * MIB);

        assertThat(await(done -> disk.refresh(0, done))).isZero();

        assertThat(onLoop(disk::sizeBytes)).isEqualTo(6 * MIB);
    }

    @Test
    void aFileThatWasCutShortIsNotFilledUpWithZeros() throws IOException {
        setLength(MIB);

        assertThat(await(done -> disk.refresh(8 * MIB, done))).isZero();

        assertThat(Files.size(path)).isEqualTo(MIB);
        assertThat(onLoop(disk::sizeBytes)).isEqualTo(4 * MIB);
    }

    @Test
    void theHostsFreeSpaceIsKnownFromTheStart() throws IOException {
        long total = Files.getFileStore(path).getTotalSpace();

        assertThat(onLoop(disk::hostFreeBytes)).isBetween(1L, total);
        assertThat(await(done -> disk.refresh(0, done))).isZero();
        assertThat(onLoop(disk::hostFreeBytes)).isBetween(1L, total);
    }

    @Test
    void aDiscardPunchesAHoleInItsRangeAlone() throws IOException {
        assertThat(writeOnes(MIB)).isZero();

        assertThat(await(done -> disk.discard(MIB + 4096, 8192, done))).isZero();

        byte[] content = Files.readAllBytes(path);
        assertThat(new byte[] {content[MIB + 4095], content[MIB + 4096], content[MIB + 12287], content[MIB + 12288]})
                .containsExactly(1, 0, 0, 1);
        assertThatThrownBy(() -> onLoop(() -> {
                    disk.discard(4 * MIB, 4096, _ -> {});
                    return 0;
                }))
                .hasCauseInstanceOf(IndexOutOfBoundsException.class);
    }

    private void setLength(long bytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(bytes);
        }
    }

    private int writeOnes(long position) {
        ByteBuf buffer = onLoop(() -> disk.allocate(MIB));
        for (int at = 0; at < MIB; at++) {
            buffer.setByte(at, 1);
        }
        int errno = await(done -> disk.write(position, buffer, 0, MIB, done));
        buffer.release();
        return errno;
    }

    private <T> T onLoop(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, loop).join();
    }

    private int await(Consumer<Disk.Done> request) {
        CompletableFuture<Integer> errno = new CompletableFuture<>();
        loop.execute(() -> request.accept(errno::complete));
        return errno.orTimeout(30, TimeUnit.SECONDS).join();
    }
}

package io.stowage.cli;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.buffer.Unpooled;
import io.stowage.loop.NettyLoop;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.open.LinuxPoolOpener;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckPoolCommandTest {
    private static final int BLOCK_BYTES = 4096;
    private static final byte FILLING = 0x5A;

    @TempDir
    Path dir;

    private record Run(int status, String out, String err) {}

    @Test
    void tellsASoundPoolFromADamagedOneAndChangesNeither() throws IOException {
        Path file = dir.resolve("pool.img");
        writePool(file, () -> assertRefused(file, "is in use"));

        Run sound = check(file, "--data");
        assertThat(sound.status).as(sound.err).isZero();
        assertThat(sound.out).contains("closed cleanly", "4Ki verified").endsWith(file + " is sound.\n");

        byte[] bytes = Files.readAllBytes(file);
        int at = IntStream.iterate(0, block -> block + BLOCK_BYTES)
                .filter(block -> bytes[block] == FILLING && bytes[block + BLOCK_BYTES - 1] == FILLING)
                .findFirst()
                .orElseThrow();
        bytes[at]++;
        Files.write(file, bytes);

        assertThat(check(file).status).isZero();
        Run damaged = check(file, "--data");
        assertThat(damaged.status).isEqualTo(3);
        assertThat(damaged.out).contains("BAD_BLOCK (1)", "fails its checksum").endsWith(" has 1 problem.\n");
        JsonNode json = new ObjectMapper().readTree(check(file, "--data", "-o", "json").out);
        assertThat(json.get("sound").asBoolean(true)).isFalse();
        assertThat(json.at("/pool/replicas").asInt()).isOne();
        assertThat(json.at("/problemCounts/BAD_BLOCK").asInt()).isOne();
        assertThat(json.at("/problems/0/kind").asText()).isEqualTo("BAD_BLOCK");
        assertThat(Arrays.mismatch(Files.readAllBytes(file), bytes)).isNegative();
    }

    @Test
    void saysWhyItCannotCheck() throws IOException {
        assertRefused(dir.resolve("missing"), "does not exist");
        assertRefused(dir, "is a directory");
        assertRefused(Path.of("/dev/null"), "is neither a file nor a block device");
        assertRefused(Files.createFile(dir.resolve("empty")), "is too small for a pool");
        assertRefused(Files.write(dir.resolve("blank"), new byte[1 << 20]), "is blank");
        assertRefused(Files.writeString(dir.resolve("text"), "text".repeat(1 << 18)), "not a Stowage pool");
        assertThat(check(dir.resolve("blank"), "--scratch-dir", "missing").err).contains("is not a directory");
    }

    private void assertRefused(Path path, String why) {
        Run run = check(path);
        assertThat(run.status).isOne();
        assertThat(run.out).isEmpty();
        assertThat(run.err).startsWith("error: " + path).contains(why).hasLineCount(1);
    }

    private void writePool(Path file, Runnable whileOpen) {
        CompletableFuture<Pool> written = new CompletableFuture<>();
        CompletableFuture<Boolean> closed = new CompletableFuture<>();
        UUID id = new UUID(0, 1);
        byte[] data = new byte[BLOCK_BYTES];
        Arrays.fill(data, FILLING);
        Consumer<Pool> write = pool -> pool.createReplica(id, id, 1 << 20, new byte[0], _ -> {
            pool.replica(id).write(0, Unpooled.wrappedBuffer(data), _ -> written.complete(pool));
        });
        try (NettyLoop loop = new NettyLoop(written::completeExceptionally);
                LinuxPoolOpener opener = new LinuxPoolOpener(loop, dir.resolve("scratch"))) {
            PoolOpener.Request request = new PoolOpener.Request(file.toString(), 32 << 20, null, false);
            loop.execute(() -> opener.open(request, write, why -> written.completeExceptionally(new IOException(why))));
            Pool pool = written.orTimeout(2, TimeUnit.MINUTES).join();
            whileOpen.run();
            loop.execute(() -> pool.close(() -> closed.complete(true)));
            closed.orTimeout(2, TimeUnit.MINUTES).join();
        }
    }

    private static Run check(Path path, String... options) {
        String[] line = Stream.concat(Stream.of("pool", "check", path.toString()), Stream.of(options))
                .toArray(String[]::new);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.commandLine(line)
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(line);
        return new Run(status, out.toString(), err.toString());
    }
}

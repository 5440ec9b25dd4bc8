package io.stowage.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.initiator.Request;
import io.stowage.cli.Main;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;

/** The local cluster of a set of fixtures. With one node, no other replica can hide what its pool has lost. */
record OneNode(Path dir) implements AutoCloseable {
    static final String NODE = "node-1";
    static final String PATIENTLY = "--timeout=4m";

    private static final int REQUEST_BYTES = 256 << 10;

    void local(Object... args) {
        Exec.of(Repo.launcher(), "--local", dir, "local").args(args).ok();
    }

    /** Runs any other verb in this JVM, which is much cheaper than starting one. */
    Exec.Result run(Object... args) {
        String[] line = Stream.concat(Stream.of("--local", dir), Stream.of(args))
                .map(String::valueOf)
                .toArray(String[]::new);
        var out = new StringWriter();
        var err = new StringWriter();
        var command = Main.commandLine(line).setOut(new PrintWriter(out)).setErr(new PrintWriter(err));
        var result = new Exec.Result(String.join(" ", line), command.execute(line), out.toString(), err.toString());
        assertThat(result.status()).as("%s", result).isZero();
        return result;
    }

    Path backups() {
        return dir.resolve("backups");
    }

    byte[] read(String volume) throws IOException, InterruptedException {
        try (Initiator initiator = connect(volume)) {
            byte[] content = new byte[Math.toIntExact(initiator.capacityBytes())];
            initiator.run(new Transfer(content, 0, content.length, false), 1, REQUEST_BYTES);
            return content;
        }
    }

    /** Writes that range of the content to the same place in the volume, and flushes. */
    void write(String volume, byte[] content, int offset, int length) throws IOException, InterruptedException {
        try (Initiator initiator = connect(volume)) {
            initiator.run(new Transfer(content, offset, offset + length, true), 1, REQUEST_BYTES);
            initiator.flush();
        }
    }

    private Initiator connect(String volume) throws IOException, InterruptedException {
        String url = run("volume", "attach", volume, "--node", NODE, PATIENTLY).ok();
        return Initiator.connect(LunUrl.parse(url, Map.of()), Duration.ofMinutes(2));
    }

    static String sha256(byte[] content) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public void close() {
        local("destroy", "--yes");
    }

    private static final class Transfer implements Load {
        private final byte[] content;
        private final int end;
        private final boolean toVolume;
        private int at;

        Transfer(byte[] content, int start, int end, boolean toVolume) {
            this.content = content;
            this.end = end;
            this.toVolume = toVolume;
            at = start;
        }

        @Override
        public boolean next(Request request) {
            int length = Math.min(REQUEST_BYTES, end - at);
            if (toVolume) {
                request.data().put(0, content, at, length);
                request.write(at, length, false);
            } else {
                request.read(at, length);
            }
            return length > 0;
        }

        @Override
        public void completed(Request request, long nowNanos) {
            if (!toVolume) {
                request.data().get(0, content, at, request.length());
            }
            at += request.length();
        }
    }
}

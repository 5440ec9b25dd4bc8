package io.stowage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LogQueueTest {
    private final CompletableFuture<Void> readerIsBack = new CompletableFuture<>();
    private final ByteArrayOutputStream pipe = new ByteArrayOutputStream() {
        @Override
        public void write(byte[] bytes) throws IOException {
            readerIsBack.join();
            super.write(bytes);
        }
    };
    private final LogQueue log = LogQueue.start(pipe, lines -> ("dropped " + lines + "\n").getBytes(UTF_8));

    @Test
    void aBlockedPipeCostsOnlyTheLinesBeyondTheQueue() throws IOException, InterruptedException {
        String line = "x".repeat(1023) + "\n";
        int fit = LogQueue.QUEUED_BYTES_MAX / line.length();
        log.exiting();
        for (int i = 0; i < fit + 700; i++) {
            log.write(line.getBytes(UTF_8));
        }

        readerIsBack.complete(null);

        while (!pipe.toString(UTF_8).contains("dropped")) {
            Thread.sleep(10);
        }
        assertThat(pipe.toString(UTF_8)).isEqualTo(line.repeat(fit) + "dropped 700\n");
    }

    @Test
    void aFlushGetsTheLastWordsOut() throws IOException {
        readerIsBack.complete(null);
        log.write("last words\n".getBytes(UTF_8));

        log.flush();

        assertThat(pipe.toString(UTF_8)).isEqualTo("last words\n");
    }
}

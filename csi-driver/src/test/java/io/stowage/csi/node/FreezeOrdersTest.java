package io.stowage.csi.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import io.stowage.csi.Refusal;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.protocol.v1.NodeAgentGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An agent's orders over a real socket, with filesystems that only note what is done to them. */
@Timeout(60)
class FreezeOrdersTest extends NodeAgentGrpc.NodeAgentImplBase {
    private final CompletableFuture<StreamObserver<FreezeOrder>> orders = new CompletableFuture<>();
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> thawed = new LinkedBlockingQueue<>();
    private final CompletableFuture<String> slowFlush = new CompletableFuture<>();

    private Server server;
    private AgentClient agent;

    @BeforeEach
    void serve(@TempDir Path dir) throws IOException {
        server = UnixSockets.serve(dir.resolve("agent.sock"), List.of(bindService()));
        agent = new AgentClient(dir.resolve("agent.sock"));
    }

    @AfterEach
    void stop() {
        agent.close();
        server.shutdownNow();
    }

    @Override
    public StreamObserver<FreezeAnswer> freezes(StreamObserver<FreezeOrder> observer) {
        orders.complete(observer);
        return new StreamObserver<>() {
            @Override
            public void onNext(FreezeAnswer answer) {
                answers.add(((answer.getThaw() ? "thaw " : "freeze ") + answer.getId() + " " + answer.getProblem())
                        .strip());
            }

            @Override
            public void onError(Throwable cause) {}

            @Override
            public void onCompleted() {}
        };
    }

    private Freezer.Frozen freeze(String volume) {
        if (volume.equals("broken")) {
            throw Refusal.precondition("no way");
        }
        String problem = volume.equals("slow") ? slowFlush.join() : "";
        return () -> {
            thawed.add(volume);
            return problem;
        };
    }

    private Thread obey(Duration frozenMax) {
        return Thread.startVirtualThread(() -> new FreezeOrders(this::freeze, frozenMax).obey(agent));
    }

    private void order(long id, String volume, boolean thaw) {
        orders.join()
                .onNext(FreezeOrder.newBuilder()
                        .setId(id)
                        .setVolumeName(volume)
                        .setThaw(thaw)
                        .build());
    }

    @Test
    void aSlowFreezeHoldsUpNoOtherAndIsThawedEvenIfTheThawCameFirst() throws InterruptedException {
        obey(Duration.ofHours(1));
        order(1, "slow", false);
        order(1, "slow", true);
        order(2, "quick", false);
        assertThat(answers.take()).isEqualTo("freeze 2");

        slowFlush.complete("it ended early");
        assertThat(List.of(answers.take(), answers.take())).containsExactly("freeze 1", "thaw 1 it ended early");
        assertThat(thawed).containsExactly("slow");
        order(2, "quick", true);
        assertThat(answers.take()).isEqualTo("thaw 2");
    }

    @ParameterizedTest
    @CsvSource({"broken, no way", "../up, that is not the name of a volume"})
    void aFailedFreezeIsReportedTwiceAndNeverThawed(String volume, String problem) throws InterruptedException {
        obey(Duration.ofHours(1));
        order(1, volume, false);
        assertThat(answers.take()).isEqualTo("freeze 1 " + problem);
        order(1, volume, true);
        assertThat(answers.take()).startsWith("thaw 1 ");
        assertThat(thawed).isEmpty();
    }

    @Test
    void aThawThatComesLateSaysSo() throws InterruptedException {
        obey(Duration.ofMillis(1));
        order(1, "v", false);
        assertThat(thawed.take()).isEqualTo("v");
        order(1, "v", true);
        assertThat(answers.take()).isEqualTo("freeze 1");
        assertThat(answers.take()).startsWith("thaw 1 ");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theEndOfTheCallThawsEverything(boolean agentDies) throws InterruptedException {
        Thread call = obey(Duration.ofHours(1));
        order(1, "slow", false);
        order(2, "quick", false);
        answers.take();

        if (agentDies) {
            server.shutdownNow();
        } else {
            orders.join().onCompleted();
        }
        call.join();
        slowFlush.complete("");
        assertThat(List.of(thawed.take(), thawed.take())).containsExactlyInAnyOrder("slow", "quick");
    }
}

package io.stowage.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.volume.snapshot.FreezePort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PluginFreezesTest {
    private final Loop loop = new Loop() {
        @Override
        public long nanoTime() {
            return 0;
        }

        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public Timer schedule(Duration delay, Runnable task) {
            throw new AssertionError("the targets keep the time");
        }
    };
    private final PluginFreezes freezes = new PluginFreezes(loop);
    private final List<String> answers = new ArrayList<>();

    private final class Plugin implements StreamObserver<FreezeOrder> {
        final List<FreezeOrder> orders = new ArrayList<>();
        final StreamObserver<FreezeAnswer> call = freezes.accept(this);
        boolean ended;

        void answerLast(String problem) {
            call.onNext(FreezeAnswer.newBuilder()
                    .setId(orders.getLast().getId())
                    .setThaw(orders.getLast().getThaw())
                    .setProblem(problem)
                    .build());
        }

        @Override
        public void onNext(FreezeOrder order) {
            orders.add(order);
        }

        @Override
        public void onError(Throwable cause) {
            ended = true;
        }

        @Override
        public void onCompleted() {
            ended = true;
        }
    }

    @Test
    void withoutAPluginAFreezeFailsAtOnce() {
        freezes.freeze("v", answers::add);

        assertThat(answers).containsExactly("no CSI node plugin is connected to the agent");
    }

    @Test
    void aThawHasTheIdOfItsFreezeAndItsOwnAnswer() {
        Plugin plugin = new Plugin();
        FreezePort.Thaw thaw = freezes.freeze("v", answers::add);
        plugin.answerLast("");
        thaw.thaw(answers::add);
        plugin.answerLast("it ran out");
        plugin.answerLast("twice");

        assertThat(plugin.orders)
                .map(order -> order.getId() + " " + order.getVolumeName() + " " + order.getThaw())
                .containsExactly("1 v false", "1 v true");
        assertThat(answers).containsExactly("", "it ran out");
    }

    @Test
    void aNewCallCannotVouchForTheFreezesOfTheLast() {
        Plugin first = new Plugin();
        FreezePort.Thaw thaw = freezes.freeze("v", _ -> {});
        first.answerLast("");
        freezes.freeze("w", answers::add);

        Plugin second = new Plugin();
        first.call.onError(Status.CANCELLED.asException());
        thaw.thaw(answers::add);

        assertThat(first.ended).isTrue();
        assertThat(second.ended).isFalse();
        assertThat(second.orders).isEmpty();
        assertThat(answers).hasSize(2).allMatch(answer -> answer.contains("lost its connection"));
    }
}

package io.stowage.agent;

import static java.util.Objects.requireNonNull;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.volume.snapshot.FreezePort;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes the targets' freezes to the node plugin, over the call that the plugin keeps open. The plugin thaws everything
 * when that call ends, so a freeze counts only if its thaw is answered on the same call. All state belongs to one loop.
 */
final class PluginFreezes implements FreezePort {
    private static final String LOST = "the agent lost its connection to the CSI node plugin";
    /** Bounds what goes into a volume's status. */
    private static final int PROBLEM_CHARS_MAX = 500;
    /** A plugin that leaves more orders unanswered is stuck, and its call is ended. */
    private static final int UNANSWERED_MAX = 4096;

    private record Order(long id, boolean thaw) {}

    private final Loop loop;
    private @Nullable Call current;
    private long lastId;

    PluginFreezes(Loop loop) {
        this.loop = loop;
    }

    /** Takes the plugin's call, in place of any earlier one. */
    StreamObserver<FreezeAnswer> accept(StreamObserver<FreezeOrder> orders) {
        Call call = new Call(orders);
        loop.execute(() -> {
            if (current != null) {
                current.end(Status.ABORTED.withDescription("a newer call has replaced this one"));
            }
            current = call;
        });
        return call;
    }

    @Override
    public Thaw freeze(String volumeName, Consumer<String> frozen) {
        AtomicReference<Thaw> thaw = new AtomicReference<>();
        loop.execute(() -> thaw.set((current == null ? NONE : current).freeze(volumeName, frozen)));
        return thawed -> loop.execute(() -> requireNonNull(thaw.get()).thaw(thawed));
    }

    private final class Call implements FreezePort, StreamObserver<FreezeAnswer> {
        private final StreamObserver<FreezeOrder> orders;
        private final Map<Order, Consumer<String>> unanswered = new HashMap<>();

        Call(StreamObserver<FreezeOrder> orders) {
            this.orders = orders;
        }

        @Override
        public Thaw freeze(String volumeName, Consumer<String> frozen) {
            long id = ++lastId;
            send(new Order(id, false), volumeName, frozen);
            return thawed -> send(new Order(id, true), volumeName, thawed);
        }

        private void send(Order order, String volumeName, Consumer<String> answered) {
            if (unanswered.size() == UNANSWERED_MAX) {
                end(Status.RESOURCE_EXHAUSTED.withDescription("too many orders are unanswered"));
            }
            if (!equals(current)) {
                answered.accept(LOST);
                return;
            }
            unanswered.put(order, answered);
            orders.onNext(FreezeOrder.newBuilder()
                    .setId(order.id())
                    .setVolumeName(volumeName)
                    .setThaw(order.thaw())
                    .build());
        }

        @Override
        public void onNext(FreezeAnswer answer) {
            loop.execute(() -> {
                Consumer<String> answered = unanswered.remove(new Order(answer.getId(), answer.getThaw()));
                if (answered != null) {
                    String problem = answer.getProblem();
                    answered.accept(problem.substring(0, Math.min(problem.length(), PROBLEM_CHARS_MAX)));
                }
            });
        }

        @Override
        public void onError(Throwable cause) {
            loop.execute(() -> end(Status.CANCELLED));
        }

        @Override
        public void onCompleted() {
            loop.execute(() -> end(Status.OK));
        }

        private void end(Status status) {
            if (!equals(current)) {
                return;
            }
            current = null;
            unanswered.values().forEach(answered -> answered.accept(LOST));
            unanswered.clear();
            if (status.isOk()) {
                orders.onCompleted();
            } else {
                orders.onError(status.asException());
            }
        }
    }
}

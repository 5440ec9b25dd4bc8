package io.stowage.agent;

import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.stowage.agent.transport.Channels;
import io.stowage.loop.Invariant;
import io.stowage.loop.NettyLoop;
import io.stowage.node.Node;
import io.stowage.node.ReportSink;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.volume.membership.CommitPort;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The agent's connection to the control plane. It keeps one {@link GatewayWatch} running. Each watch connects anew, and
 * so may reach another gateway.
 *
 * <p>A gateway that is silent or cannot commit is left only once a better one has answered. So when all have lost the
 * Kubernetes API, the watches stay, and commits go on as soon as it is back.
 */
final class GatewayClient implements CommitPort {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayClient.class);
    private static final int MESSAGE_BYTES_MAX = 16 << 20;

    private record Subscriber(WatchRequest request, Node node, Runnable afterAssignments) {}

    private sealed interface State {
        record New() implements State {}

        /** Before the first watch, or between two. */
        record Disconnected(Subscriber subscriber) implements State {}

        record Watching(Subscriber subscriber, GatewayWatch watch) implements State {}

        record Closed() implements State {}
    }

    private final NettyLoop loop;
    private final String address;
    private final Supplier<List<String>> devices;
    private final GatewayCalls calls;
    private final GatewaySearch search;
    /** Written on the control loop only. Volatile for {@link #channel}. */
    private volatile State state = new State.New();

    private String lastProblem = "";

    GatewayClient(
            NettyLoop loop, String node, String address, @Nullable Credentials tls, Supplier<List<String>> devices) {
        this.loop = loop;
        this.address = address;
        this.devices = devices;
        calls = new GatewayCalls(loop, node);
        search = new GatewaySearch(
                calls,
                () -> Channels.to(address, Identities.GATEWAY, tls, loop)
                        .maxInboundMessageSize(MESSAGE_BYTES_MAX)
                        .build(),
                this::found,
                this::disconnected);
    }

    /**
     * Gives the node its assignments and sends its reports, over one watch after another, until {@link #close}.
     *
     * @param afterAssignments runs each time that the node has applied a message
     */
    void watch(WatchRequest request, Node node, Runnable afterAssignments) {
        if (state instanceof State.Closed) {
            return;
        }
        Invariant.check(state instanceof State.New, "the gateway was watched twice");
        state = new State.Disconnected(new Subscriber(request, node, afterAssignments));
        search.seek(GatewaySearch.Goal.ANY_GATEWAY);
    }

    private void found(ManagedChannel channel) {
        switch (state) {
            case State.Disconnected(Subscriber subscriber) -> begin(subscriber, channel);
            case State.Watching(Subscriber subscriber, GatewayWatch watch) -> {
                LOG.warn("leaving the gateway for another: {}", lastProblem);
                state = new State.Disconnected(subscriber);
                watch.end("another gateway has answered");
                begin(subscriber, channel);
            }
            case State.New _, State.Closed _ -> Invariant.check(false, "a gateway was found without a search");
        }
    }

    private void begin(Subscriber subscriber, ManagedChannel channel) {
        GatewayWatch watch = new GatewayWatch(calls, channel, devices, new WatchListener(subscriber));
        state = new State.Watching(subscriber, watch);
        watch.start(subscriber.request());
    }

    private void disconnected(String reason) {
        if (state instanceof State.Disconnected && !reason.equals(lastProblem)) {
            LOG.warn("no watch at the gateway {}: {}", address, reason);
            lastProblem = reason;
        }
    }

    /** The present watch's connection, if there is one. Any thread may call. */
    Optional<Channel> channel() {
        return state instanceof State.Watching watching
                ? Optional.of(watching.watch().channel())
                : Optional.empty();
    }

    void close() {
        State before = state;
        state = new State.Closed();
        search.stop();
        if (before instanceof State.Watching watching) {
            watching.watch().end("the agent is stopping");
        }
    }

    @Override
    public void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
        search.hurry();
        if (state instanceof State.Watching watching) {
            watching.watch().commit(request, answered, unanswered);
        } else {
            loop.execute(() -> unanswered.accept(lastProblem));
        }
    }

    private final class WatchListener implements GatewayWatch.Listener {
        private final Subscriber subscriber;

        WatchListener(Subscriber subscriber) {
            this.subscriber = subscriber;
        }

        @Override
        public void assigned(Assignments assignments) {
            subscriber.node().assign(assignments);
            subscriber.afterAssignments().run();
        }

        @Override
        public void began(ReportSink sink) {
            LOG.info("connected to the gateway at {}", address);
            lastProblem = "";
            subscriber.node().watchBegan(sink);
        }

        @Override
        public void checked(String problem, boolean commitWaits) {
            if (problem.isEmpty()) {
                search.stop();
            } else {
                if (!problem.equals(lastProblem)) {
                    LOG.info("looking for another gateway: {}", problem);
                }
                search.seek(GatewaySearch.Goal.ONE_THAT_CAN_COMMIT);
                if (commitWaits) {
                    search.hurry();
                }
            }
            lastProblem = problem;
        }

        @Override
        public void ended(String reason) {
            if (state instanceof State.Watching) {
                state = new State.Disconnected(subscriber);
                disconnected(reason);
                search.seek(GatewaySearch.Goal.ANY_GATEWAY);
            }
            subscriber.node().watchEnded();
        }
    }
}

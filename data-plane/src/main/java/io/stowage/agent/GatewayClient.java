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
import java.time.Duration;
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
 */
final class GatewayClient implements CommitPort {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayClient.class);
    private static final Duration RECONNECT_DELAY = Duration.ofMillis(500);
    private static final int MESSAGE_BYTES_MAX = 16 << 20;

    private sealed interface State {
        /** Before the first watch, or between two. */
        record Disconnected() implements State {}

        record Watching(GatewayWatch watch) implements State {}

        record Closed() implements State {}
    }

    private final NettyLoop loop;
    private final String address;
    private final @Nullable Credentials tls;
    private final Supplier<List<String>> devices;
    /** Written on the data loop only. Volatile for {@link #channel}. */
    private volatile State state = new State.Disconnected();

    private String lastProblem = "";

    GatewayClient(NettyLoop loop, String address, @Nullable Credentials tls, Supplier<List<String>> devices) {
        this.loop = loop;
        this.address = address;
        this.tls = tls;
        this.devices = devices;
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
        Invariant.check(state instanceof State.Disconnected, "a watch began while another was running");
        ManagedChannel channel = Channels.to(address, Identities.GATEWAY, tls, loop)
                .maxInboundMessageSize(MESSAGE_BYTES_MAX)
                .build();
        GatewayWatch watch = new GatewayWatch(loop, channel, devices, new GatewayWatch.Listener() {
            @Override
            public void assigned(Assignments assignments) {
                node.assign(assignments);
                afterAssignments.run();
            }

            @Override
            public void began(ReportSink sink) {
                LOG.info("connected to the gateway at {}", address);
                lastProblem = "";
                node.watchBegan(sink);
            }

            @Override
            public void ended(String reason) {
                disconnected(reason);
                node.watchEnded();
                loop.schedule(RECONNECT_DELAY, () -> watch(request, node, afterAssignments));
            }
        });
        state = new State.Watching(watch);
        watch.start(request);
    }

    private void disconnected(String reason) {
        if (state instanceof State.Watching) {
            state = new State.Disconnected();
            if (!reason.equals(lastProblem)) {
                LOG.warn("no watch at the gateway {}: {}", address, reason);
            }
        }
        lastProblem = reason;
    }

    /** The present watch's connection, if there is one. Any thread may call. */
    Optional<Channel> channel() {
        return state instanceof State.Watching(GatewayWatch watch) ? Optional.of(watch.channel()) : Optional.empty();
    }

    void close() {
        State before = state;
        state = new State.Closed();
        if (before instanceof State.Watching(GatewayWatch watch)) {
            watch.end("the agent is stopping");
        }
    }

    @Override
    public void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
        if (state instanceof State.Watching(GatewayWatch watch)) {
            watch.commit(request, answered, unanswered);
        } else {
            loop.execute(() -> unanswered.accept(lastProblem));
        }
    }
}

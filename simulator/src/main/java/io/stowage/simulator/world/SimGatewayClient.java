package io.stowage.simulator.world;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.loop.Loop;
import io.stowage.node.Node;
import io.stowage.operator.gateway.AgentLink;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.volume.membership.CommitPort;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An agent's watch, reports and commits over a simulated connection, with the deadlines of the real client. */
final class SimGatewayClient implements CommitPort {
    private static final long RECONNECT_NANOS = 500 * MILLISECOND;
    private static final Duration FIRST_MESSAGE_TIMEOUT = Duration.ofSeconds(30);
    private static final long COMMIT_TIMEOUT_NANOS = 10 * SECOND;

    private final Environment environment;
    private final World world;
    private final SimProcess agent;
    private @Nullable Watch current;
    private boolean closed;

    SimGatewayClient(Environment environment, SimProcess agent) {
        this.environment = environment;
        this.world = environment.world();
        this.agent = agent;
    }

    void watch(Node node) {
        ControlPlane.Instance control = environment.control().instance();
        if (closed) {
            return;
        }
        if (control == null) {
            agent.after(RECONNECT_NANOS, () -> watch(node));
        } else {
            current = new Watch(control, node);
        }
    }

    void close() {
        closed = true;
        if (current != null) {
            current.end("the agent is stopping");
        }
    }

    @Override
    public void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
        if (current == null) {
            agent.execute(() -> unanswered.accept("there is no connection"));
            return;
        }
        world.log("%s: commits on epoch %d", request.getVolumeName(), request.getExpectedEpoch());
        world.reached(environment.observer().classify(request), agent.host);
        current.commit(request, answered, unanswered);
    }

    private final class Watch implements AgentLink {
        private final ControlPlane.Instance control;
        private final Node node;
        private final Network.Connection connection;
        private final Set<Consumer<String>> commits = new LinkedHashSet<>();
        private final Loop.Timer timer;
        private boolean begun;
        private boolean ended;

        Watch(ControlPlane.Instance control, Node node) {
            this.control = control;
            this.node = node;
            connection = environment.network().connect(agent, control.process);
            connection.client.onEnd(this::end);
            timer = agent.schedule(FIRST_MESSAGE_TIMEOUT, () -> end("it sent no assignments"));
            WatchRequest request = WatchRequest.newBuilder()
                    .setNode(agent.host)
                    .setAddress(agent.host)
                    .addAllFeatures(Features.OURS)
                    .build();
            connection.client.send(() -> {
                var session = control.gateway.connect(request, this);
                connection.server.onEnd(_ -> {
                    control.gateway.disconnect(session);
                    control.wake();
                });
                control.wake();
            });
        }

        @Override
        public void send(Assignments assignments) {
            connection.server.send(() -> {
                node.assign(assignments);
                if (!begun) {
                    begun = true;
                    timer.cancel();
                    node.watchBegan(this::report);
                }
            });
        }

        private void report(NodeReport report, Runnable accepted) {
            connection.client.send(() -> {
                boolean taken = control.gateway.report(report);
                connection.server.send(taken ? accepted : () -> end("the gateway refused a report"));
                control.wake();
            });
        }

        void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
            commits.add(unanswered);
            Runnable fail = () -> {
                if (commits.remove(unanswered)) {
                    unanswered.accept("there was no answer");
                }
            };
            agent.after(COMMIT_TIMEOUT_NANOS, fail);
            connection.client.send(() -> control.commit(
                    request,
                    reply -> connection.server.send(() -> {
                        if (commits.remove(unanswered)) {
                            answered.accept(reply);
                        }
                    }),
                    () -> connection.server.send(fail)));
        }

        @Override
        public void end() {
            connection.server.close("this node has begun another watch");
        }

        void end(String reason) {
            if (ended) {
                return;
            }
            ended = true;
            current = null;
            timer.cancel();
            connection.client.close(reason);
            node.watchEnded();
            commits.forEach(unanswered -> agent.execute(() -> unanswered.accept(reason)));
            commits.clear();
            agent.after(RECONNECT_NANOS, () -> watch(node));
        }
    }
}

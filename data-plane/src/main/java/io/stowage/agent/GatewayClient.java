package io.stowage.agent;

import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.stowage.loop.Loop;
import io.stowage.loop.NettyLoop;
import io.stowage.node.Node;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.GatewayGrpc;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.volume.RecordKeeper;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The agent's line to the control plane. Each watch has a connection of its own, which may reach another gateway. */
final class GatewayClient implements RecordKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayClient.class);
    private static final Duration RECONNECT = Duration.ofMillis(500);
    private static final Duration FIRST_MESSAGE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration REPORT_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration DEVICES_PERIOD = Duration.ofSeconds(30);
    private static final int MESSAGE_BYTES_MAX = 16 << 20;

    private final NettyLoop loop;
    private final String address;
    private final @Nullable Credentials tls;
    private final Supplier<List<String>> devices;
    private volatile @Nullable Watch current;
    private Runnable afterAssignments = () -> {};
    private String lastProblem = "";
    private boolean closed;

    GatewayClient(NettyLoop loop, String address, @Nullable Credentials tls, Supplier<List<String>> devices) {
        this.loop = loop;
        this.address = address;
        this.tls = tls;
        this.devices = devices;
    }

    void watch(WatchRequest request, Node node) {
        if (!closed) {
            current = new Watch(request, node);
            current.start();
        }
    }

    void afterAssignments(Runnable listener) {
        afterAssignments = listener;
    }

    /** Any thread may call. */
    Optional<Channel> channel() {
        return Optional.ofNullable(current).map(watch -> watch.channel);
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
            loop.execute(() -> unanswered.accept(lastProblem));
        } else {
            current.stub.withDeadlineAfter(COMMIT_TIMEOUT).commit(request, onLoop(answered, unanswered, () -> {}));
        }
    }

    private <T> StreamObserver<T> onLoop(Consumer<T> next, Consumer<String> failed, Runnable completed) {
        return new StreamObserver<>() {
            @Override
            public void onNext(T message) {
                loop.execute(() -> next.accept(message));
            }

            @Override
            public void onError(Throwable error) {
                loop.execute(() -> failed.accept(Channels.describe(Status.fromThrowable(error))));
            }

            @Override
            public void onCompleted() {
                loop.execute(completed);
            }
        };
    }

    private final class Watch {
        private final WatchRequest request;
        private final Node node;
        private final ManagedChannel channel = Channels.to(address, Identities.GATEWAY, tls, loop)
                .maxInboundMessageSize(MESSAGE_BYTES_MAX)
                .build();
        private final GatewayGrpc.GatewayStub stub = GatewayGrpc.newStub(channel);
        private final List<String> reportedDevices = devices.get();
        private Loop.Timer timer = Loop.Timer.NONE;
        private boolean begun;
        private boolean ended;

        Watch(WatchRequest request, Node node) {
            this.request = request;
            this.node = node;
        }

        void start() {
            timer = loop.schedule(FIRST_MESSAGE_TIMEOUT, () -> end("it sent no assignments"));
            WatchRequest announced = request.toBuilder()
                    .addAllFeatures(Features.OURS)
                    .setVersion(Release.VERSION)
                    .build();
            stub.watch(announced, onLoop(this::assigned, this::end, () -> end("it ended the watch")));
        }

        private void assigned(Assignments assignments) {
            if (ended) {
                return;
            }
            node.assign(assignments);
            afterAssignments.run();
            if (!begun) {
                LOG.info("connected to the gateway at {}", address);
                begun = true;
                lastProblem = "";
                timer.cancel();
                node.watchBegan(this::report);
                watchDevices();
            }
        }

        /** Disks are listed only in complete reports, so a new disk calls for a new watch. */
        private void watchDevices() {
            if (devices.get().equals(reportedDevices)) {
                timer = loop.schedule(DEVICES_PERIOD, this::watchDevices);
            } else {
                end("this node's disks have changed");
            }
        }

        private void report(NodeReport report, Runnable accepted) {
            NodeReport full = report.getComplete()
                    ? report.toBuilder().addAllDevices(reportedDevices).build()
                    : report;
            stub.withDeadlineAfter(REPORT_TIMEOUT).report(full, onLoop(reply -> accepted.run(), this::end, () -> {}));
        }

        void end(String reason) {
            if (ended) {
                return;
            }
            ended = true;
            if (!closed && !reason.equals(lastProblem)) {
                LOG.warn("no watch at the gateway {}: {}", address, reason);
            }
            lastProblem = reason;
            current = null;
            timer.cancel();
            channel.shutdownNow();
            node.watchEnded();
            loop.schedule(RECONNECT, () -> watch(request, node));
        }
    }
}

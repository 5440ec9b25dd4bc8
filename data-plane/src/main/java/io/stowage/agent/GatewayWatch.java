package io.stowage.agent;

import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.stowage.loop.Loop;
import io.stowage.node.ReportSink;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.GatewayGrpc;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.WatchRequest;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One watch at the gateway, over a connection of its own. Reports and commits use that connection while it lasts. */
final class GatewayWatch {
    private static final Duration FIRST_MESSAGE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration REPORT_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration DEVICES_PERIOD = Duration.ofSeconds(30);

    /** Called on the control loop. */
    interface Listener extends GatewayMonitor.Listener {
        void assigned(Assignments assignments);

        /** Follows the first assignments. */
        void began(ReportSink sink);

        /** Called once, whether or not the watch began. */
        void ended(String reason);
    }

    private enum State {
        AWAITING_ASSIGNMENTS,
        RUNNING,
        ENDED
    }

    private final Loop loop;
    private final GatewayCalls calls;
    private final ManagedChannel channel;
    private final GatewayGrpc.GatewayStub stub;
    private final Supplier<List<String>> devices;
    private final List<String> reportedDevices;
    private final Listener listener;
    private final GatewayMonitor monitor;
    private State state = State.AWAITING_ASSIGNMENTS;
    private Loop.Timer timer = Loop.Timer.NONE;

    /** Takes the channel, and shuts it down when the watch ends. */
    GatewayWatch(GatewayCalls calls, ManagedChannel channel, Supplier<List<String>> devices, Listener listener) {
        this.loop = calls.loop();
        this.calls = calls;
        this.channel = channel;
        this.stub = GatewayGrpc.newStub(channel);
        this.devices = devices;
        this.reportedDevices = devices.get();
        this.listener = listener;
        this.monitor = new GatewayMonitor(calls, stub, listener);
    }

    void start(WatchRequest request) {
        timer = loop.schedule(FIRST_MESSAGE_TIMEOUT, () -> end("it sent no assignments"));
        WatchRequest announced = request.toBuilder()
                .addAllFeatures(Features.OURS)
                .setVersion(Release.VERSION)
                .build();
        stub.watch(announced, calls.observer(this::assigned, this::end, () -> end("it ended the watch")));
        monitor.start();
    }

    Channel channel() {
        return channel;
    }

    void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
        monitor.commitBegan();
        stub.withDeadlineAfter(COMMIT_TIMEOUT)
                .commit(
                        request,
                        calls.observer(answered, unanswered.andThen(_ -> monitor.commitEnded()), monitor::commitEnded));
    }

    /** May be repeated. */
    void end(String reason) {
        if (state != State.ENDED) {
            state = State.ENDED;
            timer.cancel();
            monitor.stop();
            channel.shutdownNow();
            listener.ended(reason);
        }
    }

    private void assigned(Assignments assignments) {
        if (state == State.ENDED) {
            return;
        }
        listener.assigned(assignments);
        if (state == State.AWAITING_ASSIGNMENTS) {
            state = State.RUNNING;
            timer.cancel();
            listener.began(this::report);
            watchDevices();
        }
    }

    /** Only a watch's first report lists the disks, so a change of disks needs a new watch. */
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
        stub.withDeadlineAfter(REPORT_TIMEOUT).report(full, calls.observer(_ -> accepted.run(), this::end, () -> {}));
    }
}

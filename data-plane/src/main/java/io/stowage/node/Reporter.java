package io.stowage.node;

import com.google.common.collect.Iterables;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Sends the node's reports to the gateway: all of them when a watch begins, and then those that change. Only one
 * message is in flight, so that an older report cannot overtake a newer one.
 */
final class Reporter {
    private sealed interface State {
        record NoWatch() implements State {}

        /** The watch has had no message yet, so the next one must be complete. */
        record NewWatch(ReportSink sink) implements State {}

        record Idle(ReportSink sink) implements State {}

        /** The number tells this message's answer from a late answer on an earlier watch. */
        record Sending(long messageNumber) implements State {}
    }

    final Latest<PoolReport> pools = new Latest<>(this::scheduleSend);
    final Latest<ReplicaReport> replicas = new Latest<>(this::scheduleSend);
    final Latest<TargetReport> targets = new Latest<>(this::scheduleSend);

    /** One list, under the empty key. */
    final Latest<List<String>> addresses = new Latest<>(this::scheduleSend);

    private final String node;
    private final Loop loop;
    private State state = new State.NoWatch();
    private long messagesSent;
    private boolean sendScheduled;

    Reporter(String node, Loop loop) {
        this.node = node;
        this.loop = loop;
    }

    void watchBegan(ReportSink sink) {
        state = new State.NewWatch(sink);
        scheduleSend();
    }

    void watchEnded() {
        state = new State.NoWatch();
    }

    boolean watching() {
        return !(state instanceof State.NoWatch);
    }

    /** Waits for the end of the loop's turn, so that one message carries all of the turn's changes. */
    private void scheduleSend() {
        if (!sendScheduled) {
            sendScheduled = true;
            loop.execute(this::sendIfDue);
        }
    }

    private void sendIfDue() {
        sendScheduled = false;
        switch (state) {
            case State.NewWatch(ReportSink sink) -> send(sink, true);
            case State.Idle(ReportSink sink) -> {
                if (pools.anyUnsent() || replicas.anyUnsent() || targets.anyUnsent() || addresses.anyUnsent()) {
                    send(sink, false);
                }
            }
            case State.NoWatch _, State.Sending _ -> {}
        }
    }

    private void send(ReportSink sink, boolean complete) {
        State sending = new State.Sending(++messagesSent);
        state = sending;
        NodeReport report = NodeReport.newBuilder()
                .setNode(node)
                .setComplete(complete)
                .addAllPools(pools.take(complete))
                .addAllReplicas(replicas.take(complete))
                .addAllTargets(targets.take(complete))
                .addAllAddresses(Iterables.concat(addresses.take(complete)))
                .build();
        sink.report(report, () -> {
            if (state.equals(sending)) {
                state = new State.Idle(sink);
            }
            scheduleSend();
        });
    }

    /** The latest reports of one kind, and which of them the gateway has not had yet. */
    static final class Latest<R> {
        private final Map<String, Object> authors = new HashMap<>();
        private final Map<String, R> latest = new LinkedHashMap<>();
        private final Set<String> unsent = new LinkedHashSet<>();
        private final Runnable changed;

        Latest(Runnable changed) {
            this.changed = changed;
        }

        void put(String key, R report, Object author) {
            authors.put(key, author);
            if (!report.equals(latest.put(key, report))) {
                unsent.add(key);
                changed.run();
            }
        }

        /** Does nothing if another slice has reported on the key since. */
        void remove(String key, Object author) {
            if (authors.remove(key, author)) {
                latest.remove(key);
                unsent.remove(key);
            }
        }

        boolean anyUnsent() {
            return !unsent.isEmpty();
        }

        /** Returns all reports or only the unsent ones, and counts them as sent. */
        List<R> take(boolean all) {
            List<R> reports = all
                    ? List.copyOf(latest.values())
                    : unsent.stream().map(latest::get).toList();
            unsent.clear();
            return reports;
        }
    }
}

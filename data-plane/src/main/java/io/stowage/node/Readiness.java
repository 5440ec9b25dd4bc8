package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.ReplicaAssignment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a rolling upgrade may restart the next node: once this node's replicas have caught up. The node then
 * stays ready, or a later fault would make the upgrade count it as down. There is no timer; each question checks anew.
 */
final class Readiness {
    private static final Logger LOG = LoggerFactory.getLogger(Readiness.class);
    /** A live target reconnects well within this time. After it, stop waiting for targets, which may be dead. */
    static final Duration TARGET_WAIT_MAX = Duration.ofMinutes(1);

    private static final Duration LOG_INTERVAL = Duration.ofMinutes(1);
    private static final int REASONS_SHOWN_MAX = 5;

    /**
     * @param hasStream a target has the replica open now
     * @param labelledInSync the last record that a target stored on the replica lists it as in sync
     */
    record Replica(ReplicaAssignment assignment, boolean inOpenPool, boolean hasStream, boolean labelledInSync) {}

    private sealed interface State {
        record NotAsked() implements State {}

        record CatchingUp(long sinceNanos, long loggedNanos) implements State {}

        record Ready() implements State {}
    }

    private final Loop loop;

    private State state = new State.NotAsked();

    Readiness(Loop loop) {
        this.loop = loop;
    }

    boolean reached() {
        return state instanceof State.Ready;
    }

    /** Empty when ready. Ask only once the node has its assignments, and has tried to open its pools. */
    String notReadyReason(List<Replica> replicas, List<String> openingVolumes) {
        long now = loop.nanoTime();
        if (state instanceof State.NotAsked) {
            state = new State.CatchingUp(now, now);
        }
        if (!(state instanceof State.CatchingUp(long sinceNanos, long loggedNanos))) {
            return "";
        }
        List<String> reasons = reasons(replicas, openingVolumes, now - sinceNanos < TARGET_WAIT_MAX.toNanos());
        if (reasons.isEmpty()) {
            state = new State.Ready();
            LOG.info("ready: no replica has to catch up");
            return "";
        }
        int shown = Math.min(reasons.size(), REASONS_SHOWN_MAX);
        String summary = String.join("; ", reasons.subList(0, shown))
                + (shown < reasons.size() ? "; and " + (reasons.size() - shown) + " more" : "");
        if (now - loggedNanos >= LOG_INTERVAL.toNanos()) {
            state = new State.CatchingUp(sinceNanos, now);
            LOG.warn("not ready, so a rolling upgrade waits: {}", summary);
        }
        return summary;
    }

    private static List<String> reasons(List<Replica> replicas, List<String> openingVolumes, boolean waitForTargets) {
        List<String> reasons = new ArrayList<>();
        for (Replica replica : replicas) {
            String reason = reason(replica, waitForTargets);
            if (!reason.isEmpty()) {
                reasons.add("the replica of " + replica.assignment().getVolume().getName() + " " + reason);
            }
        }
        if (waitForTargets) {
            openingVolumes.forEach(volume -> reasons.add("volume " + volume + " is opening"));
        }
        return reasons;
    }

    /**
     * Empty if the replica need not be waited for. The assignment's "in sync" is not enough: it may date from before
     * the restart, while the target's commit that drops the replica is still on its way. So the target must confirm it.
     */
    private static String reason(Replica replica, boolean waitForTargets) {
        ReplicaAssignment assignment = replica.assignment();
        boolean behind = assignment.getStanding() == ReplicaAssignment.Standing.BEHIND;
        if (!behind && assignment.getStanding() != ReplicaAssignment.Standing.IN_SYNC) {
            return "";
        }
        if (!replica.inOpenPool()) {
            return "is not in an open pool";
        }
        if (replica.hasStream() && (behind || !replica.labelledInSync())) {
            return "is being rebuilt";
        }
        if (behind) {
            return "is out of sync, and its rebuild has not begun";
        }
        return waitForTargets
                        && !replica.hasStream()
                        && !assignment.getTargetNode().isEmpty()
                ? "waits for its target on " + assignment.getTargetNode()
                : "";
    }
}

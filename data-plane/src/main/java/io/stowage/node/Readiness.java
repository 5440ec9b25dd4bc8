package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.ReplicaAssignment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when the next node may restart: once this one's replicas have caught up. It then stays so, or a later fault
 * would make a rolling upgrade count this node as down. It has no timer, and looks only when it is asked.
 */
final class Readiness {
    private static final Logger LOG = LoggerFactory.getLogger(Readiness.class);
    /** A live target notices a lost stream well within this, and reopens. One that hasn't may never. */
    static final Duration TARGET_PATIENCE = Duration.ofMinutes(1);

    private static final Duration LOG_INTERVAL = Duration.ofMinutes(1);
    private static final int REASONS_SHOWN_MAX = 5;

    /**
     * @param streamed a target has had it open since this agent started, and has it now
     * @param labelledInSync by the last record that a target stored on it
     */
    record Replica(ReplicaAssignment assignment, boolean inOpenPool, boolean streamed, boolean labelledInSync) {}

    private final Loop loop;
    private final Supplier<List<Replica>> replicas;
    private final Supplier<List<String>> openingVolumes;
    private boolean asked;
    private long firstAskedNanos;
    private long loggedNanos;
    private boolean caughtUp;

    Readiness(Loop loop, Supplier<List<Replica>> replicas, Supplier<List<String>> openingVolumes) {
        this.loop = loop;
        this.replicas = replicas;
        this.openingVolumes = openingVolumes;
    }

    boolean reached() {
        return caughtUp;
    }

    /** Empty when ready. Ask only once the node has its assignments, and has tried to open its pools. */
    String notReadyReason() {
        if (caughtUp) {
            return "";
        }
        long now = loop.nanoTime();
        if (!asked) {
            asked = true;
            firstAskedNanos = now;
            loggedNanos = now;
        }
        List<String> reasons = reasons(now - firstAskedNanos < TARGET_PATIENCE.toNanos());
        if (reasons.isEmpty()) {
            caughtUp = true;
            LOG.info("ready: no replica has to catch up");
            return "";
        }
        int shown = Math.min(reasons.size(), REASONS_SHOWN_MAX);
        String obstacle = String.join("; ", reasons.subList(0, shown))
                + (shown < reasons.size() ? "; and " + (reasons.size() - shown) + " more" : "");
        if (now - loggedNanos >= LOG_INTERVAL.toNanos()) {
            loggedNanos = now;
            LOG.warn("not ready, so a rolling upgrade waits: {}", obstacle);
        }
        return obstacle;
    }

    private List<String> reasons(boolean waitForTargets) {
        List<String> reasons = new ArrayList<>();
        for (Replica replica : replicas.get()) {
            String reason = reason(replica, waitForTargets);
            if (!reason.isEmpty()) {
                reasons.add("the replica of " + replica.assignment().getVolume().getName() + " " + reason);
            }
        }
        if (waitForTargets) {
            openingVolumes.get().forEach(volume -> reasons.add("volume " + volume + " is opening"));
        }
        return reasons;
    }

    /** "In sync" may date from before the restart, while the target's commit that drops the replica is on its way. */
    private static String reason(Replica replica, boolean waitForTargets) {
        ReplicaAssignment assignment = replica.assignment();
        boolean behind = assignment.getStanding() == ReplicaAssignment.Standing.BEHIND;
        if (!behind && assignment.getStanding() != ReplicaAssignment.Standing.IN_SYNC) {
            return "";
        }
        if (!replica.inOpenPool()) {
            return "is not in an open pool";
        }
        if (replica.streamed() && (behind || !replica.labelledInSync())) {
            return "is being rebuilt";
        }
        if (behind) {
            return "is out of sync, and its rebuild has not begun";
        }
        return waitForTargets
                        && !replica.streamed()
                        && !assignment.getTargetNode().isEmpty()
                ? "waits for its target on " + assignment.getTargetNode()
                : "";
    }
}

package io.stowage.volume;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.Member;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps trying to open the stalled replicas, and closes each again. It waits for no sweep and no rebuild, since the
 * planner times a replica until it has opened.
 */
final class Probes {
    private final Incarnation incarnation;
    private final Setbacks setbacks;
    private final Map<String, Link> linksByReplicaId = new LinkedHashMap<>();
    private Loop.Timer retry = Loop.Timer.NONE;

    Probes(Incarnation incarnation) {
        this.incarnation = incarnation;
        this.setbacks = incarnation.target.setbacks;
    }

    void advance() {
        for (Link link : List.copyOf(linksByReplicaId.values())) {
            if (link.up()) {
                // Closing it pokes the incarnation, which reports this.
                setbacks.opened(link.replicaId());
            }
            if (link.down() || !setbacks.stalled(link.replicaId())) {
                linksByReplicaId.remove(link.replicaId());
                link.fail("it was only probed");
            }
        }
        retry.cancel();
        long soonestNanos = Long.MAX_VALUE;
        for (Member member : incarnation.record().getMembersList()) {
            String id = member.getReplicaId();
            if (member.getInSync() || !setbacks.stalled(id) || linksByReplicaId.containsKey(id)) {
                continue;
            }
            long nanos = incarnation.target.backoff.nanosToWait(id);
            if (nanos > 0) {
                soonestNanos = Math.min(soonestNanos, nanos);
            } else {
                linksByReplicaId.put(id, incarnation.connect(member));
            }
        }
        if (soonestNanos != Long.MAX_VALUE) {
            retry = incarnation.scope.schedule(Duration.ofNanos(soonestNanos), incarnation::poke);
        }
    }
}

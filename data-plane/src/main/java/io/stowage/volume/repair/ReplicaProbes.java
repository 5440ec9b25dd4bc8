package io.stowage.volume.repair;

import io.stowage.loop.Loop;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Member;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.MemberConnector;
import io.stowage.volume.membership.Membership;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds out when a stalled replica is back, by opening it and closing it again. Probes wait for no sweep and no
 * rebuild, because the planner's timer for replacing the replica runs until one succeeds.
 */
final class ReplicaProbes {
    private final Scope scope;
    private final Membership membership;
    private final MemberSets members;
    private final Runnable scheduleAdvance;
    private final MemberConnector connector;
    private final RebuildFailures failures;
    private final RejoinBackoff backoff;
    private final Map<String, Link> linksByReplicaId = new LinkedHashMap<>();
    private Loop.Timer retry = Loop.Timer.NONE;

    ReplicaProbes(IncarnationContext context, MemberConnector connector, RepairHistory history) {
        this.scope = context.scope();
        this.membership = context.membership();
        this.members = context.members();
        this.scheduleAdvance = context.scheduleAdvance();
        this.connector = connector;
        this.failures = history.failures();
        this.backoff = history.backoff();
    }

    void advance() {
        for (Link link : List.copyOf(linksByReplicaId.values())) {
            if (link.up()) {
                // The link is closed below. That makes the incarnation advance, and so report this.
                failures.opened(link.replicaId());
            }
            if (link.down() || !failures.stalled(link.replicaId())) {
                linksByReplicaId.remove(link.replicaId());
                link.fail("it was only probed");
            }
        }
        retry.cancel();
        long soonestNanos = Long.MAX_VALUE;
        for (Member member : membership.record().getMembersList()) {
            String id = member.getReplicaId();
            if (member.getInSync()
                    || !members.includes(member)
                    || !failures.stalled(id)
                    || linksByReplicaId.containsKey(id)) {
                continue;
            }
            long nanos = backoff.nanosToWait(id);
            if (nanos > 0) {
                soonestNanos = Math.min(soonestNanos, nanos);
            } else {
                linksByReplicaId.put(id, connector.connect(member));
            }
        }
        if (soonestNanos != Long.MAX_VALUE) {
            retry = scope.schedule(Duration.ofNanos(soonestNanos), scheduleAdvance);
        }
    }
}

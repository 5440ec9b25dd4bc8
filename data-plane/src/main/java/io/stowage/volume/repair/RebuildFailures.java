package io.stowage.volume.repair;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.Setback;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Which out-of-sync replicas cannot be reached, or keep failing their rebuilds. Such a replica is <em>stalled</em>, and
 * is reported with a {@link Setback}. The planner starts its timer for a replacement only for these, so that no replica
 * is replaced merely because it waits for a slot, a sweep or another rebuild.
 */
final class RebuildFailures {
    private static final int FAILED_REBUILDS_MAX = 2;
    /** A rebuild that lasts this long is not failing: a resumed one may spend hours comparing what it sent before. */
    private static final Duration COUNTS_AS_PROGRESS = Duration.ofMinutes(5);

    private static final class History {
        boolean stalled;
        boolean progressed;
        int failedRebuilds;
        double bestShare;
        long startedNanos;

        boolean failing() {
            return failedRebuilds >= FAILED_REBUILDS_MAX;
        }

        Setback setback() {
            if (stalled) {
                return failing() ? Setback.FAILING : Setback.UNREACHABLE;
            }
            return failing() ? Setback.RETRYING : Setback.NONE;
        }
    }

    private final Loop loop;
    private final Map<String, History> histories = new HashMap<>();

    /** Starts from the peers' setbacks, which an earlier target reported. */
    RebuildFailures(Loop loop, List<Peer> peers) {
        this.loop = loop;
        for (Peer peer : peers) {
            History history = of(peer.getReplicaId());
            Setback known = peer.getSetback();
            history.stalled = known == Setback.UNREACHABLE || known == Setback.FAILING;
            if (known == Setback.FAILING || known == Setback.RETRYING) {
                history.failedRebuilds = FAILED_REBUILDS_MAX;
            }
        }
    }

    /** The planner clears a setback when it sees the cause for itself, such as a pool that is offline. */
    void follow(List<Peer> peers) {
        histories.keySet().retainAll(peers.stream().map(Peer::getReplicaId).toList());
        for (Peer peer : peers) {
            if (peer.getSetback() == Setback.NONE && !peer.getMayRebuild()) {
                of(peer.getReplicaId()).stalled = false;
            }
        }
    }

    /** A stalled replica gives up its rebuild slot, and gets none until a probe has opened it. */
    boolean stalled(String replicaId) {
        return of(replicaId).stalled;
    }

    void didNotOpen(String replicaId) {
        of(replicaId).stalled = true;
    }

    void opened(String replicaId) {
        of(replicaId).stalled = false;
    }

    void rebuildStarted(String replicaId) {
        History history = of(replicaId);
        history.progressed = false;
        history.startedNanos = loop.nanoTime();
    }

    void rebuildReached(String replicaId, double share) {
        History history = of(replicaId);
        if (share > history.bestShare || loop.nanoTime() - history.startedNanos > COUNTS_AS_PROGRESS.toNanos()) {
            history.bestShare = Math.max(history.bestShare, share);
            history.progressed = true;
            history.failedRebuilds = 0;
        }
    }

    void rebuildStopped(String replicaId) {
        History history = of(replicaId);
        history.failedRebuilds += history.progressed ? 0 : 1;
        history.stalled = history.failing();
    }

    void joined(String replicaId) {
        histories.remove(replicaId);
    }

    Map<String, Setback> byReplicaId() {
        Map<String, Setback> setbacks = new TreeMap<>();
        histories.forEach((replicaId, history) -> {
            if (history.setback() != Setback.NONE) {
                setbacks.put(replicaId, history.setback());
            }
        });
        return setbacks;
    }

    private History of(String replicaId) {
        return histories.computeIfAbsent(replicaId, _ -> new History());
    }
}

package io.stowage.volume;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Picks the out-of-sync members, one at a time, and sees each one's rebuild to its end. */
final class Rejoining {
    private static final Logger LOG = LoggerFactory.getLogger(Rejoining.class);

    private final Incarnation incarnation;
    private final Setbacks setbacks;
    private @Nullable Link candidate;
    private @Nullable ReplicaRebuild rebuild;
    private Loop.Timer retry = Loop.Timer.NONE;

    Rejoining(Incarnation incarnation) {
        this.incarnation = incarnation;
        this.setbacks = incarnation.target.setbacks;
    }

    void advance() {
        if (incarnation.replicas.joinerCounts()) {
            return;
        }
        if (candidate != null) {
            follow(candidate);
        }
        if (candidate == null && incarnation.replicas.settled()) {
            choose();
        }
    }

    private void follow(Link link) {
        if (incarnation.replicas.inSync().contains(link)) {
            LOG.info("{}: {} is in sync", incarnation.target.name(), link);
            setbacks.joined(link.replicaId());
            forget();
            return;
        }
        if (outOfSync().stream().noneMatch(member -> member.getReplicaId().equals(link.replicaId()))) {
            link.fail("it is no longer wanted");
        }
        if (link.down()) {
            if (rebuild != null) {
                LOG.warn("{}: the rebuild of {} stopped: {}", incarnation.target.name(), link, link.reason());
                setbacks.rebuildStopped(link.replicaId());
                if (setbacks.stalled(link.replicaId()) && link.fault() != Link.Fault.LATE) {
                    incarnation.target.backoff.holdBack(link.replicaId());
                }
            } else {
                setbacks.didNotOpen(link.replicaId());
            }
            forget();
        } else if (link.up() && rebuild == null) {
            startRebuild(link);
        } else if (rebuild != null) {
            rebuild.resume();
        }
    }

    private void startRebuild(Link link) {
        boolean wentBack = incarnation.target.generations.wentBack(link);
        if (wentBack) {
            LOG.warn("{}: {} went back in time, and is rebuilt whole", incarnation.target.name(), link);
        } else {
            LOG.info("{}: rebuilding {}", incarnation.target.name(), link);
        }
        setbacks.rebuildStarted(link.replicaId());
        rebuild = new ReplicaRebuild(incarnation, link, wentBack);
        rebuild.start();
    }

    void snapshotTaken(long serial) {
        if (rebuild != null) {
            rebuild.snapshotTaken(serial);
        }
    }

    private void forget() {
        if (rebuild != null) {
            rebuild.stop();
        }
        rebuild = null;
        candidate = null;
        incarnation.target.rebuilding(null);
    }

    private List<Member> outOfSync() {
        return incarnation.record().getMembersList().stream()
                .filter(member -> !member.getInSync())
                .filter(member -> incarnation.peer(member.getReplicaId()).getFate() == Peer.Fate.STAY)
                .toList();
    }

    private void choose() {
        retry.cancel();
        Backoff backoff = incarnation.target.backoff;
        outOfSync().stream()
                .filter(member -> incarnation.peer(member.getReplicaId()).getMayRebuild())
                .filter(member -> !setbacks.stalled(member.getReplicaId()))
                .min(Comparator.comparingLong(member -> backoff.nanosToWait(member.getReplicaId())))
                .ifPresent(member -> {
                    long nanos = backoff.nanosToWait(member.getReplicaId());
                    if (nanos > 0) {
                        retry = incarnation.scope.schedule(Duration.ofNanos(nanos), incarnation::poke);
                    } else {
                        candidate = incarnation.connect(member);
                    }
                });
    }
}

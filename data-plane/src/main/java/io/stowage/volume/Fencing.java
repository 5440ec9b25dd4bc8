package io.stowage.volume;

import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Opens a stream to each in-sync replica, again and again, until all have answered or the rest can be given up. */
final class Fencing {
    /** 3 s, counted from the first answer, for agents that are starting together. */
    private static final int PATIENCE_TICKS = 12;
    /** 60 s when all that answered lost their cache, since an absent one may still have those writes. */
    private static final int LOST_CACHE_PATIENCE_TICKS = 240;

    /** 5 s between looks at a replica that went back in time, whose newer disk may be put back. */
    private static final int WENT_BACK_RETRY_TICKS = 20;

    private final Incarnation incarnation;
    private final Consumer<List<Link>> fenced;
    private final List<Link> links = new ArrayList<>();
    private int ticks;
    private int ticksSinceAnswer;
    private boolean finished;

    /** The result has a link for each in-sync replica; those that were given up are down. */
    Fencing(Incarnation incarnation, Consumer<List<Link>> fenced) {
        this.incarnation = incarnation;
        this.fenced = fenced;
    }

    void start() {
        incarnation.record().getMembersList().stream()
                .filter(Member::getInSync)
                .sorted(Comparator.comparing(member -> !incarnation.isLocal(member)))
                .forEach(member -> links.add(incarnation.connect(member)));
        incarnation.scope.schedule(Watchdog.TICK, this::tick);
    }

    private void tick() {
        ticksSinceAnswer = links.stream().anyMatch(Link::up) ? ticksSinceAnswer + 1 : 0;
        decide();
        if (!finished) {
            boolean retryAll = ++ticks % WENT_BACK_RETRY_TICKS == 0;
            links.replaceAll(
                    link -> link.down() && (retryAll || !wentBack(link)) ? incarnation.connect(link.member) : link);
            incarnation.scope.schedule(Watchdog.TICK, this::tick);
        }
    }

    void decide() {
        if (finished) {
            return;
        }
        for (Link link : links) {
            // Each is judged anew, since a later answer may tell more about it.
            if (link.up() && incarnation.target.generations.wentBack(link)) {
                link.fail(Link.Fault.WENT_BACK, "it went back in time");
            }
        }
        List<Link> absent = links.stream().filter(link -> !link.up()).toList();
        boolean stale = absent.stream().anyMatch(link -> link.fault() == Link.Fault.STALE);
        if (stale || (absent.size() < links.size() && mayGiveUp(absent))) {
            finished = true;
            absent.forEach(link -> link.fail("it did not answer the opening"));
            fenced.accept(links);
        } else if (absent.stream().anyMatch(Link::down)) {
            incarnation.target.waitingFor(absent.stream()
                    .map(link -> link.member.getNode() + (isRefused(link) ? " (" + link.reason() + ")" : ""))
                    .collect(Collectors.joining(", ", "waiting for the in-sync replicas on ", "")));
        }
    }

    /** It has answered, but may not be used. */
    private static boolean isRefused(Link link) {
        return wentBack(link) || link.fault() == Link.Fault.LACKS_FEATURE;
    }

    private static boolean wentBack(Link link) {
        return link.fault() == Link.Fault.WENT_BACK;
    }

    private boolean mayGiveUp(List<Link> absent) {
        if (absent.stream()
                .allMatch(link ->
                        wentBack(link) || incarnation.peer(link.replicaId()).getFate() == Peer.Fate.GONE)) {
            return true;
        }
        if (links.stream().anyMatch(link -> link.up() && !link.lostCache())) {
            return ticksSinceAnswer >= PATIENCE_TICKS;
        }
        // Going on without the absent ones would fail a running consumer, whose data may still exist: so it waits.
        return !incarnation.consumerIsRunning() && ticksSinceAnswer >= LOST_CACHE_PATIENCE_TICKS;
    }
}

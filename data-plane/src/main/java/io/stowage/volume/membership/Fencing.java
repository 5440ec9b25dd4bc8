package io.stowage.volume.membership;

import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.link.Watchdog;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The first step of an incarnation: opens a stream to each in-sync replica, which shuts out any earlier target. It
 * retries until all have answered, or the rest can be given up.
 */
public final class Fencing {
    /** Once enough members have answered, the others get 3 s, since agents often start together. */
    private static final int WAIT_TICKS = 12;
    /** They get 60 s when all that answered lost their cache, since an absent one may still have those writes. */
    private static final int LOST_CACHE_WAIT_TICKS = 240;

    /** A replica that went back in time is tried every 5 s, since somebody may reattach its newer disk. */
    private static final int WENT_BACK_RETRY_TICKS = 20;

    private final Scope scope;
    private final VolumeView volume;
    private final WaitReason waitReason;
    private final MemberGenerations generations;
    private final Membership membership;
    private final MemberSets members;
    private final ReplicaSet replicas;
    private final MemberConnector connector;
    private final Consumer<List<Link>> fenced;
    private final List<Link> links = new ArrayList<>();
    private int ticks;
    private int ticksSinceAnswer;
    private boolean finished;

    /** The result has a link for each in-sync replica; those that were given up are down. */
    public Fencing(IncarnationContext context, MemberConnector connector, Consumer<List<Link>> fenced) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.waitReason = context.waitReason();
        this.generations = context.generations();
        this.membership = context.membership();
        this.members = context.members();
        this.replicas = context.replicas();
        this.connector = connector;
        this.fenced = fenced;
    }

    public void start() {
        membership.record().getMembersList().stream()
                .filter(Member::getInSync)
                .sorted(Comparator.comparing(member -> !volume.isLocal(member)))
                .forEach(member -> links.add(connector.connect(member)));
        scope.schedule(Watchdog.TICK, this::tick);
    }

    private void tick() {
        ticksSinceAnswer = enoughAnswered() ? ticksSinceAnswer + 1 : 0;
        finishIfReady();
        if (!finished) {
            boolean retryAll = ++ticks % WENT_BACK_RETRY_TICKS == 0;
            links.replaceAll(
                    link -> link.down() && (retryAll || !wentBack(link)) ? connector.connect(link.member()) : link);
            scope.schedule(Watchdog.TICK, this::tick);
        }
    }

    public void finishIfReady() {
        if (finished) {
            return;
        }
        for (Link link : links) {
            // Check all again: one replica's answer may show that another, which answered before, is an earlier copy.
            if (link.up() && generations.wentBack(link)) {
                link.fail(Link.Fault.WENT_BACK, "it went back in time");
            }
        }
        List<Link> absent = links.stream().filter(link -> !link.up()).toList();
        boolean stale = absent.stream().anyMatch(link -> link.fault() == Link.Fault.STALE);
        if (stale || (enoughAnswered() && mayGiveUp(absent))) {
            finished = true;
            absent.forEach(link -> link.fail("it did not answer the opening"));
            fenced.accept(links);
        } else if (absent.stream().anyMatch(Link::down)) {
            waitReason.set(absent.stream()
                    .map(link -> link.member().getNode() + (isRefused(link) ? " (" + link.reason() + ")" : ""))
                    .distinct()
                    .collect(Collectors.joining(
                            ", ",
                            replicas.among(absent).isEmpty()
                                    ? "waiting for the in-sync shards on "
                                    : "waiting for the in-sync replicas on ",
                            "")));
        }
    }

    /** It has answered, but may not be used. */
    private static boolean isRefused(Link link) {
        return wentBack(link) || link.fault() == Link.Fault.LACKS_FEATURE;
    }

    private static boolean wentBack(Link link) {
        return link.fault() == Link.Fault.WENT_BACK;
    }

    private boolean enoughAnswered() {
        return members.suffice(links.stream().filter(Link::up).toList());
    }

    private boolean isNotAwaited(Link link) {
        return wentBack(link) || volume.peer(link.replicaId()).getFate() == Peer.Fate.GONE;
    }

    private boolean mayGiveUp(List<Link> absent) {
        // The last target of a shared volume may still read from an absent replica, until its lease runs out.
        boolean leaseMayRun = membership.isShared() && !absent.isEmpty() && ticksSinceAnswer < WAIT_TICKS;
        if (leaseMayRun) {
            return false;
        }
        if (absent.stream().allMatch(this::isNotAwaited)) {
            return true;
        }
        // No acknowledged write is in a shard's cache alone.
        if (replicas.among(absent).stream().allMatch(this::isNotAwaited)
                || replicas.among(links).stream().anyMatch(link -> link.up() && !link.lostCache())) {
            return ticksSinceAnswer >= WAIT_TICKS;
        }
        // Giving up would fail the I/O of a running consumer, although an absent replica may still have its writes.
        return !membership.consumerIsRunning() && ticksSinceAnswer >= LOST_CACHE_WAIT_TICKS;
    }
}

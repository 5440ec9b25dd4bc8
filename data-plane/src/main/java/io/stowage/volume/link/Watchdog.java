package io.stowage.volume.link;

import io.stowage.loop.Scope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Ends the links that miss their deadline. It counts its own ticks and not the clock, so that a target that was itself
 * frozen does not drop healthy replicas when it resumes. It ticks only while requests are in flight.
 */
public final class Watchdog {
    public static final Duration TICK = Duration.ofMillis(250);
    /** A replica is late after 3 s, provided that enough others of its set answer within 1 s. */
    private static final int LATE_TICKS = 12;

    private static final int PROMPT_TICKS = 4;
    /** When all are slow, dropping one gains nothing. After 15 s their streams are given up, and the volume reopens. */
    private static final int DEAD_TICKS = 60;

    private final Scope scope;
    private final MemberSets members;
    private final List<Link> links = new ArrayList<>();
    private boolean ticking;

    public Watchdog(Scope scope, MemberSets members) {
        this.scope = scope;
        this.members = members;
    }

    public void watch(Link link) {
        links.removeIf(Link::down);
        links.add(link);
    }

    public void wake() {
        if (!ticking) {
            ticking = true;
            scope.schedule(TICK, this::tick);
        }
    }

    public void endAll(String reason) {
        List.copyOf(links).forEach(link -> link.fail(reason));
    }

    private void tick() {
        ticking = false;
        List<Link> watched = List.copyOf(links);
        int[] ages = watched.stream().mapToInt(Link::age).toArray();
        List<Link> prompt = new ArrayList<>(members.inSyncAndUp());
        for (int i = 0; i < ages.length; i++) {
            if (ages[i] > PROMPT_TICKS) {
                prompt.remove(watched.get(i));
            }
        }
        for (int i = 0; i < ages.length; i++) {
            Link link = watched.get(i);
            if (ages[i] >= DEAD_TICKS || (ages[i] >= LATE_TICKS && link.up() && canDoWithout(link, prompt))) {
                link.fail(
                        Link.Fault.LATE,
                        "it did not answer within " + TICK.multipliedBy(ages[i]).toSeconds() + " s");
            } else if (ages[i] > 0) {
                wake();
            }
        }
    }

    private boolean canDoWithout(Link link, List<Link> prompt) {
        ReplicaSet set = members.setOf(link);
        return set.redundancy().suffices(set.among(prompt));
    }
}

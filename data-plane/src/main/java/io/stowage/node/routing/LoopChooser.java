package io.stowage.node.routing;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.stowage.loop.Invariant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * Picks the loop for a new pool, target or connection. It goes by how busy each loop has just been, and by what each has
 * already, since after a restart all volumes arrive before any load.
 */
final class LoopChooser {
    /** As a share of a loop's time: a loop that is always busy counts as much as four idle targets. */
    private static final double TENANT_WEIGHT = 0.25;

    /** What a target or a connection costs the loop of its pool, wherever it runs itself. */
    private static final double POOL_USER_WEIGHT = TENANT_WEIGHT / 2;

    private static final double BUSY_SHARE = 0.5;

    /** Less than this is the noise of timers, and must not start another loop or decide between two. */
    private static final double IDLE_SHARE = 0.05;

    static final int NO_HOME = -1;

    enum Kind {
        POOL,
        TARGET,
        CONNECTION
    }

    /** @param home the loop of the pool that it uses, or {@link #NO_HOME} */
    record Seat(Kind kind, int loop, int home) {}

    private final List<DoubleSupplier> busyShares;
    private final Multiset<Seat> seats = HashMultiset.create();

    LoopChooser(List<DoubleSupplier> busyShares) {
        this.busyShares = busyShares;
    }

    Seat seatPool() {
        Comparator<Integer> order = Comparator.comparingInt(loop -> count(Kind.POOL, loop));
        return seat(Kind.POOL, best(order.thenComparingDouble(this::weightOf)), NO_HOME);
    }

    Seat seatTarget(int home) {
        return seatNear(Kind.TARGET, home);
    }

    /** Which pools a connection will use is not known yet, so it counts for the least loaded loop that has one. */
    Seat seatConnection() {
        Comparator<Integer> order = Comparator.comparing(loop -> count(Kind.POOL, loop) == 0);
        int home = best(order.thenComparingDouble(this::weightOf));
        return seatNear(Kind.CONNECTION, count(Kind.POOL, home) == 0 ? NO_HOME : home);
    }

    void leave(Seat seat) {
        Invariant.check(seats.remove(seat), "a seat is left once");
    }

    /** The first of its kind shares its pool's loop, where a request crosses no thread. */
    private Seat seatNear(Kind kind, int home) {
        if (home != NO_HOME && count(kind, home) == 0 && busyShareOf(home) < BUSY_SHARE) {
            return seat(kind, home, home);
        }
        Comparator<Integer> order = Comparator.comparingDouble(this::weightOf);
        return seat(kind, best(order.thenComparing(loop -> loop != home)), home);
    }

    private Seat seat(Kind kind, int loop, int home) {
        Seat seat = new Seat(kind, loop, home);
        seats.add(seat);
        return seat;
    }

    /** The first of equals, so that no loop starts without need. */
    private int best(Comparator<Integer> order) {
        return Collections.min(IntStream.range(0, busyShares.size()).boxed().toList(), order);
    }

    private int count(Kind kind, int loop) {
        return seats.entrySet().stream()
                .filter(entry -> entry.getElement().kind == kind && entry.getElement().loop == loop)
                .mapToInt(Multiset.Entry::getCount)
                .sum();
    }

    private double weightOf(int loop) {
        double weight = busyShareOf(loop);
        for (Multiset.Entry<Seat> entry : seats.entrySet()) {
            Seat seat = entry.getElement();
            weight += seat.kind != Kind.POOL && seat.loop == loop ? entry.getCount() * TENANT_WEIGHT : 0;
            weight += seat.home == loop ? entry.getCount() * POOL_USER_WEIGHT : 0;
        }
        return weight;
    }

    private double busyShareOf(int loop) {
        double share = busyShares.get(loop).getAsDouble();
        return share < IDLE_SHARE ? 0 : share;
    }
}

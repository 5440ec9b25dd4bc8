package io.stowage.store.io;

import static io.stowage.loop.Invariant.check;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.roaringbitmap.RoaringBitmap;

/** Keeps track of a replica's requests in flight, and holds later ones back while a task needs the replica at rest. */
final class RequestGate {
    /** What the gate knows of a request. */
    interface Passing {
        long offset();

        int length();

        boolean changes();

        /** Whether it can make blocks that are not holes. */
        boolean fills();

        void start();
    }

    private record Turn(Runnable start, boolean exclusive) {}

    private final ArrayDeque<Turn> waiting = new ArrayDeque<>(0);
    private final Set<Passing> requests = new LinkedHashSet<>();
    private int running;
    private boolean exclusive;

    void submit(Passing request) {
        requests.add(request);
        if (exclusive || !waiting.isEmpty()) {
            waiting.add(new Turn(request::start, false));
        } else {
            running++;
            request.start();
        }
    }

    void ended(Passing request) {
        check(requests.remove(request), "a request ends once");
        running--;
        advance();
    }

    /** Runs the task once earlier requests have ended. Later ones wait until it runs what it is given. */
    void exclusively(Consumer<Runnable> task) {
        waiting.add(new Turn(
                () -> task.accept(() -> {
                    exclusive = false;
                    advance();
                }),
                true));
        advance();
    }

    /** Adds the units that such requests touch within the range, counted from its start. Held ones count too. */
    void cover(Predicate<Passing> chosen, long offset, long length, int unitBytes, RoaringBitmap units) {
        for (Passing request : requests) {
            long from = Math.max(request.offset() - offset, 0);
            long to = Math.min(request.offset() + request.length() - offset, length);
            if (from < to && chosen.test(request)) {
                units.add(from / unitBytes, Math.ceilDiv(to, unitBytes));
            }
        }
    }

    private void advance() {
        while (!exclusive && !waiting.isEmpty() && (running == 0 || !waiting.element().exclusive)) {
            Turn turn = waiting.remove();
            exclusive = turn.exclusive;
            running += turn.exclusive ? 0 : 1;
            turn.start.run();
        }
    }
}

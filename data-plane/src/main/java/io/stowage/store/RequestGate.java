package io.stowage.store;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps track of a replica's requests in flight, and holds later ones back while a task needs the replica at rest. */
final class RequestGate {
    private record Turn(Runnable start, boolean exclusive) {}

    private final ArrayDeque<Turn> waiting = new ArrayDeque<>(0);
    private @Nullable StoreRequest newest;
    private int running;
    private boolean exclusive;

    void submit(StoreRequest request) {
        request.older = newest;
        if (newest != null) {
            newest.newer = request;
        }
        newest = request;
        if (exclusive || !waiting.isEmpty()) {
            waiting.add(new Turn(request::start, false));
        } else {
            running++;
            request.start();
        }
    }

    void ended(StoreRequest request) {
        if (request.older != null) {
            request.older.newer = request.newer;
        }
        if (request.newer != null) {
            request.newer.older = request.older;
        } else {
            newest = request.older;
        }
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

    /** Visits those that are held back, too. */
    void forEach(Consumer<StoreRequest> action) {
        for (StoreRequest request = newest; request != null; request = request.older) {
            action.accept(request);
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

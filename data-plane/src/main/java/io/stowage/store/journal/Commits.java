package io.stowage.store.journal;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gathers all that wants to be durable into commits, which run one at a time. A commit covers the changes answered
 * before it starts.
 */
final class Commits {
    private final Loop loop;
    private final Consumer<Done> writer;
    private List<Done> next = new ArrayList<>();
    private @Nullable List<Done> running;
    private long nextNumber = 1;
    private long lastEnded;
    private boolean wanted;
    private boolean held = true;

    /** @param writer carries out a commit */
    Commits(Loop loop, Consumer<Done> writer) {
        this.loop = loop;
        this.writer = writer;
    }

    /** None starts before this. */
    void allow() {
        held = false;
        startIfWanted();
    }

    long nextNumber() {
        return nextNumber;
    }

    boolean hasEnded(long number) {
        return number <= lastEnded;
    }

    /** Asks for the next commit, which starts after this turn of the loop at the earliest. */
    void request() {
        if (!wanted) {
            wanted = true;
            startIfWanted();
        }
    }

    private void startIfWanted() {
        if (wanted && running == null && !held) {
            loop.execute(this::start);
        }
    }

    void commit(Done done) {
        next.add(done);
        request();
    }

    /** Waits for that commit, and answers inside the call if it has succeeded already. */
    void await(long number, Done done) {
        if (hasEnded(number)) {
            done.done(StoreStatus.OK);
        } else if (running != null && number < nextNumber) {
            running.add(done);
        } else {
            commit(done);
        }
    }

    private void start() {
        List<Done> waiters = next;
        long number = nextNumber++;
        running = waiters;
        next = new ArrayList<>();
        wanted = false;
        writer.accept(status -> {
            running = null;
            if (status == StoreStatus.OK) {
                lastEnded = number;
            }
            startIfWanted();
            waiters.forEach(waiter -> waiter.done(status));
        });
    }
}

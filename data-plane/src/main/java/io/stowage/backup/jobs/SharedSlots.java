package io.stowage.backup.jobs;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Slots for jobs, first come first served. Those beyond the first two are kept for owners that have none, so slow ones block no other. */
final class SharedSlots {
    private static final int OPEN_TO_ALL = 2;

    private record Waiter(String owner, CountDownLatch admitted) {}

    private final int count;
    private final Multiset<String> holders = HashMultiset.create();
    private final List<Waiter> waiting = new ArrayList<>();

    SharedSlots(int count) {
        this.count = count;
    }

    void acquire(String owner) throws InterruptedException {
        Waiter waiter = new Waiter(owner, new CountDownLatch(1));
        synchronized (this) {
            waiting.add(waiter);
            admit();
        }
        try {
            waiter.admitted.await();
        } catch (InterruptedException e) {
            synchronized (this) {
                if (!waiting.remove(waiter)) {
                    release(owner);
                }
            }
            throw e;
        }
    }

    synchronized void release(String owner) {
        holders.remove(owner);
        admit();
    }

    synchronized int inUse() {
        return holders.size();
    }

    private void admit() {
        for (Waiter waiter : List.copyOf(waiting)) {
            if (holders.size() < (holders.contains(waiter.owner) ? OPEN_TO_ALL : count)) {
                holders.add(waiter.owner);
                waiting.remove(waiter);
                waiter.admitted.countDown();
            }
        }
    }
}

package io.stowage.operator.planner;

import io.stowage.operator.work.Work;
import io.stowage.operator.work.WorkQueue;

/** Receives the names of resources to reconcile. It is called with a lock held, so it must only queue them. */
public interface Wakeups {
    void volume(String name);

    void pool(String name);

    void snapshot(String name);

    static Wakeups into(WorkQueue queue) {
        return new Wakeups() {
            @Override
            public void volume(String name) {
                queue.add(Work.volume(name));
            }

            @Override
            public void pool(String name) {
                queue.add(Work.pool(name));
            }

            @Override
            public void snapshot(String name) {
                queue.add(Work.snapshot(name));
            }
        };
    }
}

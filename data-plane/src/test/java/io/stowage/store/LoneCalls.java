package io.stowage.store;

import java.util.random.RandomGenerator;

/** Changes one replica by a few calls in a row. Under load, some other call's flush would hide a missing one. */
final class LoneCalls {
    private final RandomGenerator random;
    private final Workload work;
    private final Runnable drain;
    private final ReplicaModel model;
    private final StoredReplica replica;

    /** The replica exists, and no call is in flight. */
    LoneCalls(RandomGenerator random, Workload work, Runnable drain, ReplicaModel model) {
        this.random = random;
        this.work = work;
        this.drain = drain;
        this.model = model;
        replica = work.pool.replica(model.id);
    }

    /** The last call, a flush or a clone, is left in flight. */
    void run() {
        int size = work.layout.blocksBefore(replica.sizeBytes());
        int first = random.nextInt(size);
        int length = Math.min(size - first, work.layout.neighbours(first));
        int half = Math.min(length / 2, random.nextBoolean() ? random.nextInt(1, 4) : random.nextInt(8, 40));
        if (half == 0) {
            return;
        }
        // Both halves get marked, since a new mark is a commit. The second is left a hole.
        write(first, 2 * half);
        unmap(first + half, half);
        flush();
        drain.run();
        switch (random.nextInt(3)) {
            case 0 -> write(first, half);
            case 1 -> write(first + half, half);
            default -> {
                unmap(first, half);
                write(first + half, half);
            }
        }
        switch (random.nextInt(4)) {
            case 0 -> {}
            case 1 -> work.create(model);
            default -> flush();
        }
    }

    private void write(int first, int count) {
        work.write(model, replica, first, count);
        drain.run();
    }

    private void unmap(int first, int count) {
        work.unmap(model, replica, first, count);
        drain.run();
    }

    private void flush() {
        replica.flush(work.expect(model.beginFlush()));
    }
}

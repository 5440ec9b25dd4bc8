package io.stowage.sim;

import io.stowage.store.check.CheckReport;
import io.stowage.store.check.PoolCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** The offline check of a simulated disk. It runs on a loop of its own. */
public final class SimCheck {
    private SimCheck() {}

    /** Fails if the disk holds no pool that can be checked. */
    public static CheckReport run(SimStorage storage, String path, boolean data) {
        return run(storage.disk(path), new PoolCheck.Options(data, 1 << 20, storage.scratch()::left));
    }

    /** Checks the metadata that a kill would leave at this moment. The pool may be open, and is not disturbed. */
    public static CheckReport asIfKilled(SimDisk disk, SimScratch scratch) {
        return run(copyOf(disk), new PoolCheck.Options(false, 1 << 20, scratch::left));
    }

    public static SimDisk copyOf(SimDisk disk) {
        SimDisk copy = new SimDisk(disk.sizeBytes(), new SplittableRandom(0));
        disk.image().writeTo(copy);
        return copy;
    }

    public static CheckReport run(SimDisk disk, PoolCheck.Options options) {
        SimLoop loop = new SimLoop();
        List<CheckReport> reports = new ArrayList<>();
        new PoolCheck("disk", disk.open(loop), loop, options, reports::add, sentence -> {
                    throw new AssertionError(sentence);
                })
                .start();
        loop.runUntil(() -> !reports.isEmpty());
        return reports.getFirst();
    }
}

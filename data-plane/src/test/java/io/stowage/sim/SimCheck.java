package io.stowage.sim;

import io.stowage.store.check.CheckReport;
import io.stowage.store.check.PoolCheck;
import java.util.ArrayList;
import java.util.List;

/** The offline check of a simulated disk that is not open. It runs on a loop of its own. */
public final class SimCheck {
    private SimCheck() {}

    /** Fails if the disk holds no pool that can be checked. */
    public static CheckReport run(SimStorage storage, String path, boolean data) {
        return run(storage.disk(path), new PoolCheck.Options(data, 1 << 20, storage.scratch()::left));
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

package io.stowage.store.upkeep;

import io.stowage.loop.Loop;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.journal.Checkpointer;
import io.stowage.store.journal.Journal;
import io.stowage.store.space.Allocator;
import java.time.Duration;

/** Starts the jobs that wait for a quiet pool, from a timer that ticks only while one of them has work. */
public final class Upkeep {
    /** After so many quiet ticks, fragments are discarded and pages gathered. */
    static final int IDLE_TICKS = 5;

    private static final Duration TICK = Duration.ofSeconds(1);

    /** A busy pool is left this long to reuse what it has freed, before that is discarded. */
    private static final int DISCARD_TICKS = 30;

    /** A checkpoint after so many quiet ticks makes the next opening quick, and frees the cache for other pools. */
    private static final int CHECKPOINT_TICKS = 30;

    private final Loop loop;
    private final PoolDisk disk;
    private final Journal journal;
    private final Checkpointer checkpointer;
    private final Allocator allocator;
    private final Activity activity;
    private final Reaper reaper;
    private final Folder folder;
    private final Discarder discarder;
    private final Compactor compactor;
    private Loop.Timer timer = Loop.Timer.NONE;
    private long ticks;
    private boolean ticking;
    private boolean hostWasFull;

    public Upkeep(
            Loop loop,
            PoolDisk disk,
            Journal journal,
            Checkpointer checkpointer,
            Allocator allocator,
            Activity activity,
            Reaper reaper,
            Folder folder,
            Discarder discarder,
            Compactor compactor) {
        this.loop = loop;
        this.disk = disk;
        this.journal = journal;
        this.checkpointer = checkpointer;
        this.allocator = allocator;
        this.activity = activity;
        this.reaper = reaper;
        this.folder = folder;
        this.discarder = discarder;
        this.compactor = compactor;
    }

    public void start() {
        checkpointer.start();
        journal.onGroup(this::wake);
        journal.onRoom(this::roomWasMade);
        wake();
    }

    /** For good. */
    public void stop() {
        ticking = true;
        timer.cancel();
        checkpointer.stop();
        reaper.stop();
        folder.stop();
        discarder.stop();
        compactor.stop();
    }

    /** A write has found no room on the host. */
    public void hostIsFull() {
        hostWasFull = true;
        if (journal.holdsAnythingBack()) {
            journal.requestSettled();
        }
        roomWasMade();
    }

    private void roomWasMade() {
        if (discarder.hasWork()) {
            if (hostWasFull) {
                hostWasFull = false;
                discarder.start(true);
            }
            wake();
        }
    }

    private void wake() {
        folder.startIfDue();
        if (!ticking) {
            ticking = true;
            activity.restart();
            timer = loop.schedule(TICK, this::tick);
        }
    }

    private void tick() {
        if (disk.failed()) {
            return;
        }
        ticks++;
        activity.tick();
        if (journal.holdsAnythingBack()) {
            journal.requestSettled();
        }
        if (discarder.hasWork() && (activity.isQuietFor(1) || ticks % DISCARD_TICKS == 0)) {
            if (activity.isQuietFor(IDLE_TICKS)) {
                allocator.returnStocks();
            }
            discarder.start(false);
        }
        boolean scattered = compactor.hasWork();
        if (scattered && activity.isQuietFor(IDLE_TICKS)) {
            compactor.start();
        }
        if (checkpointer.isBehind() && activity.isQuietFor(CHECKPOINT_TICKS) && ticks % CHECKPOINT_TICKS == 0) {
            checkpointer.requestUnlessRunning();
        }
        ticking = scattered || discarder.hasWork() || checkpointer.isBehind();
        if (ticking) {
            timer = loop.schedule(TICK, this::tick);
        }
    }
}

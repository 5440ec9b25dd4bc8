package io.stowage.store.upkeep;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.edit.Admission;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Gives free places back to the host or the SSD, one run at a time. Whole segments go in any pass; the fragments of
 * others, which cost as much and give less, only when the pool is quiet or the host is full.
 */
public final class Discarder {
    private static final int RUN_BYTES_MAX = 16 << 20;

    /** While the pool is busy, a discard is followed by a pause so many times as long. */
    private static final int PAUSE_FACTOR = 9;

    private final Loop loop;
    private final PoolDisk disk;
    private final SpaceMap space;
    private final FreeSpace free;
    private final Admission admission;
    private final Activity activity;
    private final StepTimer steps;
    private long nextPlace;
    private boolean running;
    private boolean urgent;

    /** Of the segments that were partly free, those that this pass has left for a later one. */
    private final RoaringBitmap fragmented = new RoaringBitmap();

    public Discarder(
            Loop loop,
            PoolDisk disk,
            NodeCache nodes,
            SpaceMap space,
            FreeSpace free,
            Admission admission,
            Activity activity) {
        this.loop = loop;
        this.disk = disk;
        this.space = space;
        this.free = free;
        this.admission = admission;
        this.activity = activity;
        steps = new StepTimer(loop, nodes, this::step, this::failed);
    }

    boolean hasWork() {
        return !free.undiscarded().isEmpty() || !fragmented.isEmpty();
    }

    /** @param hostIsFull takes fragments too, and does not pause */
    void start(boolean hostIsFull) {
        urgent |= hostIsFull;
        if (takesFragments()) {
            free.undiscarded().or(fragmented);
            fragmented.clear();
        }
        if (!running && !steps.isStopped()) {
            running = true;
            nextPlace = 0;
            steps.resume(Duration.ZERO);
        }
    }

    void stop() {
        steps.stop();
    }

    private boolean takesFragments() {
        return urgent || activity.isQuietFor(Upkeep.IDLE_TICKS);
    }

    /** Without its bitmap, a segment is left as it is. */
    private void failed(StoreStatus status) {
        long segment = nextSegment();
        if (status != StoreStatus.FAILED) {
            free.undiscarded().remove((int) segment);
            steps.resume(Duration.ZERO);
        }
    }

    private long nextSegment() {
        return free.undiscarded().nextValue((int) (nextPlace / free.geometry().pageBlocks()));
    }

    private void step() throws Blocked {
        long segment = nextSegment();
        if (segment < 0 || steps.isStopped()) {
            running = false;
            urgent = false;
            return;
        }
        int segmentBlocks = free.geometry().pageBlocks();
        int chunk = (int) (segment * segmentBlocks / free.geometry().chunkBlocks());
        Run places = space.places(chunk);
        BitSet bits = free.free(chunk);
        List<Run> runs = new ArrayList<>();
        for (; segment >= 0 && segment * segmentBlocks < places.end(); segment = nextSegment()) {
            int first = (int) (segment * segmentBlocks - places.place());
            int end = first + segmentBlocks;
            boolean whole = bits.nextClearBit(first) >= end;
            if (!runs.isEmpty() && !(whole && extendsLast(runs, places.place() + first))) {
                break;
            }
            free.undiscarded().remove((int) segment);
            nextPlace = places.place() + end;
            if (whole && !runs.isEmpty()) {
                Run last = runs.removeLast();
                runs.add(new Run(last.place(), last.count() + segmentBlocks));
            } else if (whole || takesFragments()) {
                for (int at = bits.nextSetBit(first); at >= 0 && at < end; at = bits.nextSetBit(at)) {
                    runs.add(new Run(places.place() + at, Math.min(end, bits.nextClearBit(at)) - at));
                    at += runs.getLast().count();
                }
            } else {
                fragmented.add((int) segment);
            }
        }
        for (Run run : runs) {
            free.lease(run);
            admission.lend(run.count());
        }
        discard(runs.iterator(), 0);
    }

    private static boolean extendsLast(List<Run> runs, long place) {
        return runs.getLast().end() == place && runs.getLast().bytes() <= RUN_BYTES_MAX - (1 << 20);
    }

    private void discard(Iterator<Run> runs, long pauseNanos) {
        if (!runs.hasNext()) {
            steps.resume(Duration.ofNanos(pauseNanos));
            return;
        }
        Run run = runs.next();
        long startNanos = loop.nanoTime();
        Runnable ended = () -> {
            free.unlease(run);
            admission.lend(-run.count());
            long tookNanos = loop.nanoTime() - startNanos;
            discard(runs, pauseNanos + (urgent || activity.isQuietFor(1) ? 0 : PAUSE_FACTOR * tookNanos));
            admission.wake();
        };
        // Callers have come back, so the rest of a segment's fragments can wait.
        if (run.count() < free.geometry().pageBlocks() && !takesFragments()) {
            fragmented.add((int) (run.place() / free.geometry().pageBlocks()));
            loop.execute(ended);
        } else {
            disk.discard(run, ended);
        }
    }
}

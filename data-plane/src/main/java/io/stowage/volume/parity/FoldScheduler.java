package io.stowage.volume.parity;

import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.loop.Scope;
import io.stowage.memory.Budget;
import io.stowage.replica.ByteRange;
import io.stowage.store.StoredReplica;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.BusyTime;
import io.stowage.volume.repair.RepairCounters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Starts batches of the fold. Data that has rested is folded while all shards are in sync, one batch at a time and with
 * regard for the application. Over the budget anything is, and at full speed once writes would wait.
 */
final class FoldScheduler {
    private static final int URGENT_BATCHES = 3;

    /** A batch takes its memory in such units, and a band fits one. */
    private static final int UNIT_BYTES = BlockDevice.TRANSFER_BYTES_MAX;

    private static final int UNITS_MAX = 4;
    private static final int RANGES_MAX = 128;

    /** Reading so many cold rows between two hot ones costs less than another range. */
    private static final int GAP_ROWS_MAX = 4;

    /** Beside a busy application, a batch that is not urgent is followed by a rest of so many times its length. */
    private static final int REST_FACTOR = 3;

    private static final Duration REST_MAX = Duration.ofSeconds(1);

    /** What the fold shares with the rest of the target. */
    record Collaborators(
            FoldOrder order,
            WriteBrake brake,
            FoldReport report,
            ReplicaSet shards,
            RequestQueue requests,
            BusyTime application,
            Budget.Group memory,
            RepairCounters counters) {}

    private enum State {
        WAITING_FOR_SWEEP,
        RUNNING,
        /** Nothing could be folded, and it is tried again after a while. */
        STALLED,
        CLOSED
    }

    private final Scope scope;
    private final VolumeView volume;
    private final Membership membership;
    private final FoldBatch.Collaborators batches;
    private final Collaborators with;
    private final HotMap map;
    private final Budget.Account memory;
    private State state = State.WAITING_FOR_SWEEP;
    private int running;
    private boolean waitingForMemory;
    private boolean resting;

    /** Why it last stalled. */
    private boolean lacksRoom;

    private Loop.Timer tick = Loop.Timer.NONE;

    /** Of the running timer; zero without one. */
    private long tickMillis;

    private long foldableEnd;

    FoldScheduler(IncarnationContext context, FoldBatch.Collaborators batches, Collaborators with) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.membership = context.membership();
        this.batches = batches;
        this.with = with;
        map = batches.map();
        foldableEnd = map.foldableEnd();
        memory = with.memory().newAccount(scope);
        scope.addCleanup(() -> {
            memory.close();
            close();
        });
    }

    /** The replicas agree, so the fold may begin. */
    void swept() {
        if (state == State.WAITING_FOR_SWEEP) {
            state = State.RUNNING;
        }
        advance();
    }

    void close() {
        state = State.CLOSED;
        with.brake().set(budgetBytes(), WriteBrake.Mode.OFF);
    }

    /** Cheap if there is nothing to start, so it may follow each change. */
    void advance() {
        if (state == State.WAITING_FOR_SWEEP || state == State.CLOSED) {
            return;
        }
        map.listMore(2 * budgetBytes(), this::advance);
        if (!map.counted()) {
            return;
        }
        if (map.foldableEnd() > foldableEnd) {
            // The volume has grown, so its last row is whole now.
            with.order().putBack(foldableEnd);
            foldableEnd = map.foldableEnd();
        }
        with.report().follow();
        scheduleTick();
        while (state == State.RUNNING
                && !waitingForMemory
                && hasWork()
                && (urgent() ? running < URGENT_BATCHES : running == 0 && !resting)) {
            waitingForMemory = !memory.tryTake(UNIT_BYTES);
            if (waitingForMemory) {
                memory.take(
                        UNIT_BYTES,
                        () -> scope.execute(() -> {
                            waitingForMemory = false;
                            startBatch();
                            advance();
                        }));
            } else {
                startBatch();
            }
        }
        // Last, since an answer may bring the next write at once.
        with.brake().set(budgetBytes(), brakeMode());
    }

    /** Writes are what heals a lost block, so only a lack of room limits them during a stall. */
    private WriteBrake.Mode brakeMode() {
        if (state == State.RUNNING) {
            return WriteBrake.Mode.AT_BUDGET;
        }
        return state == State.STALLED && lacksRoom ? WriteBrake.Mode.AT_CEILING : WriteBrake.Mode.OFF;
    }

    private long budgetBytes() {
        return Math.clamp(
                volume.assignment().getHotBudgetBytes(), batches.code().rowBytes(), StoredReplica.SIZE_BYTES_MAX);
    }

    private boolean pressure() {
        return map.unfoldedBytes() > budgetBytes() || with.requests().waitsForSpace();
    }

    private boolean urgent() {
        return with.brake().near() || with.requests().waitsForSpace();
    }

    /** While a shard is away, data is safer on the replicas. */
    private boolean hasWork() {
        return pressure()
                ? with.order().hasNext(true)
                : with.order().hasNext(false) && membership.allInSync(with.shards());
    }

    /** So data is folded when it has rested for one to two periods. */
    private void scheduleTick() {
        long millis = with.order().hasNext(true) ? volume.assignment().getFoldAfterMillis() : 0;
        if (millis != tickMillis) {
            tick.cancel();
            tickMillis = millis;
            tick = millis <= 0
                    ? Loop.Timer.NONE
                    : scope.schedule(Duration.ofMillis(millis), () -> {
                        tickMillis = 0;
                        with.order().tick();
                        advance();
                    });
        }
    }

    /** It has one unit of memory, and takes more as long as that needs no waiting. */
    private void startBatch() {
        List<ByteRange> bands = new ArrayList<>();
        List<ByteRange> ranges = new ArrayList<>();
        int units = 1;
        long bytes = 0;
        while (state == State.RUNNING && ranges.size() < RANGES_MAX && hasWork()) {
            ByteRange band = with.order().peek();
            List<ByteRange> rows = hotRowsOf(band);
            bytes += rows.stream().mapToLong(ByteRange::length).sum();
            if (bytes > (long) units * UNIT_BYTES) {
                if (units == UNITS_MAX || !memory.tryTake(UNIT_BYTES)) {
                    break;
                }
                units++;
            }
            with.order().take();
            bands.add(band);
            ranges.addAll(rows);
        }
        long heldBytes = (long) units * UNIT_BYTES;
        if (ranges.isEmpty()) {
            memory.giveBack(heldBytes);
            return;
        }
        ranges.sort(Comparator.comparingLong(ByteRange::start));
        long startNanos = scope.nanoTime();
        long busyNanos = with.application().nanos();
        running++;
        new FoldBatch(batches, result -> {
                    running--;
                    memory.giveBack(heldBytes);
                    bands.stream()
                            .filter(band -> !hotRowsOf(band).isEmpty())
                            .forEach(band -> with.order().putBack(band.start()));
                    ended(result, with.application().nanos() == busyNanos ? 0 : scope.nanoTime() - startNanos);
                })
                .start(ranges);
    }

    private List<ByteRange> hotRowsOf(ByteRange band) {
        int rowBytes = batches.code().rowBytes();
        long end = Math.min(band.end(), foldableEnd);
        List<ByteRange> ranges = new ArrayList<>();
        for (long at = map.next(band.start(), end);
                at < end;
                at = map.next(ranges.getLast().end(), end)) {
            long row = at - at % rowBytes;
            boolean near = !ranges.isEmpty() && row - ranges.getLast().end() <= (long) GAP_ROWS_MAX * rowBytes;
            ranges.add(new ByteRange(near ? ranges.removeLast().start() : row, row + rowBytes));
        }
        return ranges;
    }

    private void ended(FoldBatch.Result result, long nanosBesideApplication) {
        with.counters().addFolded(result.freedBytes());
        with.brake().folded(result.freedBytes());
        if (result.freedBytes() > 0) {
            with.report().setProblem("");
        } else if (state == State.RUNNING && result.leftRows() && !dropFull(result.fullShards())) {
            stall(result);
        }
        if (!resting && nanosBesideApplication > 0) {
            resting = true;
            scope.schedule(Duration.ofNanos(Math.min(REST_FACTOR * nanosBesideApplication, REST_MAX.toNanos())), () -> {
                resting = false;
                advance();
            });
        }
        advance();
    }

    /** Once hot may borrow no more, a full shard is dropped as a full replica is, unless the volume needs it. */
    private boolean dropFull(List<Link> full) {
        List<Link> others = new ArrayList<>(with.shards().inSyncAndUp());
        boolean drops = with.brake().atCeiling()
                && others.removeAll(full)
                && with.shards().redundancy().suffices(others);
        if (drops) {
            full.forEach(shard -> shard.fail("its pool is full"));
        }
        return drops;
    }

    private void stall(FoldBatch.Result result) {
        lacksRoom = result.noSpace();
        if (lacksRoom) {
            with.report()
                    .setProblem("a pool of the volume is full"
                            + (with.brake().atCeiling() ? ", and writes wait for room" : ""));
        } else if (result.lostBlocks()) {
            with.report().setProblem("what is left is in rows with lost blocks");
        }
        state = State.STALLED;
        scope.schedule(ShardWriter.FULL_RETRY, () -> {
            if (state == State.STALLED) {
                state = State.RUNNING;
                advance();
            }
        });
    }
}

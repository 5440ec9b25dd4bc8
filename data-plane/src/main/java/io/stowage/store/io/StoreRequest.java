package io.stowage.store.io;

import static io.stowage.loop.Invariant.check;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.StoreStatus;

/** A call on a range of a replica, which ends when all its parts have. */
abstract class StoreRequest implements RequestGate.Passing, Runnable {
    /** What a request counts as, at least, which bounds their number. */
    private static final int COST_BYTES_MIN = 64 << 10;

    private enum Stage {
        NEW,
        STARTED,
        ENDED
    }

    /** Starts the part of a request that lies in one page. */
    interface PartStarter {
        /**
         * The part ends with {@link #partEnded}.
         *
         * @param first the part's first block within the page
         * @param before the request's blocks that come before the part
         */
        void start(long page, int first, int count, int before);
    }

    final Calls calls;
    final ReplicaState replica;
    private final long offset;
    private final int length;
    private final int costBytes;
    private Stage stage = Stage.NEW;
    private StoreStatus status = StoreStatus.OK;
    private int openParts = 1;

    StoreRequest(Calls calls, ReplicaState replica, long offset, int length, int bufferBytes) {
        this.calls = calls;
        this.replica = replica;
        this.offset = offset;
        this.length = length;
        costBytes = Math.max(COST_BYTES_MIN, bufferBytes);
    }

    /** Does the work, as parts. */
    abstract void execute();

    /** Releases what the request holds, and calls the caller. */
    abstract void answer(StoreStatus result);

    @Override
    public final long offset() {
        return offset;
    }

    @Override
    public final int length() {
        return length;
    }

    @Override
    public boolean changes() {
        return false;
    }

    @Override
    public boolean fills() {
        return false;
    }

    @Override
    public final void start() {
        if (changes()) {
            replica.marks.whenDurable(offset, length, this::admit);
        } else {
            admit();
        }
    }

    private void admit() {
        calls.inFlightBytes().acquire(costBytes, this);
    }

    /** Runs twice, to spare two objects a request: when it is admitted, and when it is answered. */
    @Override
    public final void run() {
        check(stage != Stage.STARTED, "a request runs again only when it has ended");
        if (stage == Stage.NEW) {
            stage = Stage.STARTED;
            execute();
            partEnded(StoreStatus.OK);
        } else {
            replica.gate.ended(this);
            calls.inFlightBytes().release(costBytes);
            answer(status);
            calls.end();
        }
    }

    final void forEachPage(int pageBlocks, PartStarter starter) {
        long start = offset / BLOCK_BYTES;
        int blocks = length / BLOCK_BYTES;
        for (int before = 0; before < blocks; ) {
            int first = (int) ((start + before) % pageBlocks);
            int count = Math.min(pageBlocks - first, blocks - before);
            partBegan();
            starter.start((start + before) / pageBlocks, first, count, before);
            before += count;
        }
    }

    final void partBegan() {
        openParts++;
    }

    /** For a part that could not get at its page. Only a read may call that corruption. */
    final void partFailed(StoreStatus result) {
        partEnded(result == StoreStatus.CORRUPT ? StoreStatus.FAILED : result);
    }

    final void partEnded(StoreStatus result) {
        if (result != StoreStatus.OK) {
            status = result;
        }
        if (--openParts == 0) {
            status = calls.hasFailed() ? StoreStatus.FAILED : status;
            stage = Stage.ENDED;
            calls.answer(this);
        }
    }
}

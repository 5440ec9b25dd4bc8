package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import org.jspecify.annotations.Nullable;

/**
 * A call on a range of a replica. It is cut into a part for each extent. A part holds nothing while it waits, and
 * starts over when it is woken, since anything may have changed meanwhile.
 */
abstract class StoreRequest implements Runnable {
    /** What a request counts as, at least, which bounds their number. */
    private static final int COST_BYTES_MIN = 64 << 10;

    private enum Stage {
        NEW,
        STARTED,
        ENDED
    }

    final ThinReplica replica;
    final Engine engine;
    final long offset;
    final int length;
    /** The commit that must have ended before it starts. */
    long afterCommit;
    /** Its neighbours among the replica's requests in flight. */
    @Nullable
    StoreRequest older;

    @Nullable
    StoreRequest newer;

    private Stage stage = Stage.NEW;
    private StoreStatus status = StoreStatus.OK;
    private int openParts = 1;
    private int costBytes;

    StoreRequest(ThinReplica replica, long offset, int length) {
        this.replica = replica;
        this.engine = replica.engine;
        this.offset = offset;
        this.length = length;
    }

    /** The size of the buffer that {@link #prepare} takes. */
    abstract int bufferBytes();

    abstract void prepare();

    /**
     * Starts the part in one extent, which ends with {@link #partEnded}.
     *
     * @param first the part's first block within the extent
     * @param before the request's blocks that come before the part
     */
    abstract void startPart(int index, int first, int count, int before);

    /** Releases what the request holds, and calls the caller. */
    abstract void answer(StoreStatus result);

    /** Whether it can make blocks that are not holes. */
    abstract boolean fills();

    abstract boolean changes();

    final void start() {
        if (afterCommit == 0) {
            admit();
        } else {
            engine.commits.await(afterCommit, _ -> admit());
        }
    }

    /** Answers a request that was never accepted. */
    final void refuse() {
        engine.answer(() -> answer(StoreStatus.FAILED));
    }

    private void admit() {
        costBytes = Math.max(COST_BYTES_MIN, bufferBytes());
        engine.inFlightBytes.acquire(costBytes, this);
    }

    /** Runs twice, to spare two objects a request: when it is admitted, and when it is answered. */
    @Override
    public final void run() {
        switch (stage) {
            case NEW -> split();
            case STARTED -> throw new IllegalStateException("A request ran again before it had ended");
            case ENDED -> {
                replica.gate.ended(this);
                engine.inFlightBytes.release(costBytes);
                answer(status);
                engine.endWork();
            }
        }
    }

    private void split() {
        stage = Stage.STARTED;
        prepare();
        int extentBlocks = engine.geometry.extentBlocks();
        long start = offset / BLOCK_BYTES;
        int blocks = length / BLOCK_BYTES;
        for (int before = 0; before < blocks; ) {
            int first = (int) ((start + before) % extentBlocks);
            int count = Math.min(extentBlocks - first, blocks - before);
            openParts++;
            startPart((int) ((start + before) / extentBlocks), first, count, before);
            before += count;
        }
        partEnded(StoreStatus.OK);
    }

    final void partEnded(StoreStatus result) {
        if (result != StoreStatus.OK) {
            status = result;
        }
        if (--openParts == 0) {
            status = engine.disk.failed() ? StoreStatus.FAILED : status;
            stage = Stage.ENDED;
            engine.answer(this);
        }
    }
}

package io.stowage.store.io;

import io.stowage.loop.Loop;
import io.stowage.loop.Permits;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.upkeep.Activity;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A pool's calls in flight, and their answers. */
public final class Calls {
    /** Bounds the buffers of the requests that have started. The others wait in turn. */
    private static final int IN_FLIGHT_BYTES_MAX = 16 << 20;

    private final Loop loop;
    private final PoolDisk disk;
    private final Activity activity;
    private final Permits inFlightBytes = new Permits(IN_FLIGHT_BYTES_MAX);
    private final ArrayDeque<Runnable> answers = new ArrayDeque<>();
    private final Runnable answerTask = this::runAnswers;
    private boolean answersScheduled;
    private boolean closing;
    private @Nullable Runnable whenIdle;

    public Calls(Loop loop, PoolDisk disk, Activity activity) {
        this.loop = loop;
        this.disk = disk;
        this.activity = activity;
    }

    boolean isOpen() {
        return !closing && !disk.failed();
    }

    boolean hasFailed() {
        return disk.failed();
    }

    Permits inFlightBytes() {
        return inFlightBytes;
    }

    /** Runs a caller's callback outside of any call to the store. The answers of one turn share one task. */
    void answer(Runnable callback) {
        answers.add(callback);
        if (!answersScheduled) {
            answersScheduled = true;
            loop.execute(answerTask);
        }
    }

    private void runAnswers() {
        answersScheduled = false;
        // Only those that are here now: a caller that asks again from its callback must not hold the loop for ever.
        for (int count = answers.size(); count > 0; count--) {
            answers.remove().run();
        }
    }

    /** Answers FAILED, and says so, unless the call can be taken. */
    boolean refuses(boolean possible, Done done) {
        boolean refused = !possible || !isOpen();
        if (refused) {
            answer(() -> done.done(StoreStatus.FAILED));
        }
        return refused;
    }

    /** Counts a call as in flight, and returns what answers it. */
    Done begin(Done done) {
        begin();
        return status -> answer(() -> {
            done.done(status);
            end();
        });
    }

    void begin() {
        activity.callBegan();
    }

    void end() {
        activity.callEnded();
        if (whenIdle != null && !activity.hasCallsInFlight()) {
            Runnable task = whenIdle;
            whenIdle = null;
            task.run();
        }
    }

    /** Takes no more calls, and runs the task when those in flight have ended. */
    void drain(Runnable task) {
        closing = true;
        whenIdle = task;
        begin();
        answer(this::end);
    }
}

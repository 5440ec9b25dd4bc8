package io.stowage.store.tree;

import io.stowage.loop.Waiters;
import io.stowage.store.StoreStatus;
import org.jspecify.annotations.Nullable;

/** Ends an {@link Attempt} that must wait, or cannot succeed. */
public final class Blocked extends Exception {
    private static final long serialVersionUID = 1;

    private final transient @Nullable Waiters waiters;
    private final StoreStatus status;
    private final boolean forNode;

    private Blocked(@Nullable Waiters waiters, StoreStatus status, boolean forNode) {
        super(null, null, false, false);
        this.waiters = waiters;
        this.status = status;
        this.forNode = forNode;
    }

    /** The attempt is run again when these are woken. */
    public static Blocked until(Waiters waiters) {
        return new Blocked(waiters, StoreStatus.OK, false);
    }

    public static Blocked forGood(StoreStatus status) {
        return new Blocked(null, status, false);
    }

    static Blocked untilRead(Waiters waiters) {
        return new Blocked(waiters, StoreStatus.OK, true);
    }

    @Nullable
    Waiters waiters() {
        return waiters;
    }

    StoreStatus status() {
        return status;
    }

    boolean isForNode() {
        return forNode;
    }
}

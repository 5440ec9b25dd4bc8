package io.stowage.resources;

import org.jspecify.annotations.Nullable;

/** A call to the store failed. */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** With any reason but {@code UNAVAILABLE}, nothing was written. */
    public enum Reason {
        /** The object has changed since it was read. */
        CONFLICT,
        EXISTS,
        NOT_FOUND,
        /** The object breaks a rule, which the message names. */
        INVALID,
        /** Any other failure. A write may or may not have happened. */
        UNAVAILABLE
    }

    private final Reason reason;

    public StoreException(Reason reason, String message) {
        this(reason, message, null);
    }

    public StoreException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    /** Whether the writer's copy was out of date. A watcher need not retry, since its watch will bring the change. */
    public boolean outdated() {
        return reason == Reason.CONFLICT || reason == Reason.NOT_FOUND;
    }
}

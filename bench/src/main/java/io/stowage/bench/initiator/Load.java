package io.stowage.bench.initiator;

/** A source of requests. The initiator calls it on the thread that runs it. */
public interface Load {
    /**
     * Makes an idle request into a read, a write or a flush, or returns false to leave it idle until another one
     * completes. The run ends when all are idle.
     */
    boolean next(Request request);

    /** The request has succeeded. */
    void completed(Request request, long nowNanos);
}

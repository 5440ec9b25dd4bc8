package io.stowage.replica;

/**
 * One direction of a replication stream. Messages arrive in order, or the stream ends; it never resumes. Calls run on
 * the data loop, and no call on one direction causes a call on the other before it returns.
 */
public interface Port<T> {
    /** Takes the message's payload, also after the stream has ended. */
    void send(T message);

    /** Ends both directions. May be repeated. */
    void end(String reason);

    /**
     * On the port for replies only. Says that the stream's requests wait behind other volumes' requests in a queue that
     * is moving, so the target should not drop the replica as late.
     */
    default void queued() {}

    /** On the port for requests only, after the stream has ended. Continues when the store has answered all of them. */
    default void afterDraining(Runnable drained) {
        drained.run();
    }
}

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

    /** For answers: the stream's requests are waiting behind other volumes' requests, and that queue moves. */
    default void queued() {}

    /** For requests, once the stream has ended: continues when the store holds none of them any more. */
    default void afterDraining(Runnable drained) {
        drained.run();
    }
}

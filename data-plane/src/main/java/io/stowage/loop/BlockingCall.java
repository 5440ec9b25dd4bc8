package io.stowage.loop;

/** A system call that seldom blocks, but may do so for ever. See {@link WatchedEventLoop}. */
public interface BlockingCall {
    /** Runs on the loop, right before the call. */
    void prepare();

    /** Makes the call. If it blocks, the loop goes on in another thread, so it must touch none of the loop's state. */
    void call();

    /** Runs on the loop, after the call. */
    void finish();
}

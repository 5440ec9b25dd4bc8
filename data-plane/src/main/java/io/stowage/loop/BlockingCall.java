package io.stowage.loop;

/** A system call that seldom blocks, but may do so for ever. See {@link WatchedEventLoop}. */
public interface BlockingCall {
    /** Runs on the loop, right before the call. */
    void prepare();

    /** The loop may go on meanwhile, so this must touch nothing that the loop uses. */
    void call();

    /** Runs on the loop, after the call. */
    void finish();
}

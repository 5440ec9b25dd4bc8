package io.stowage.store.tree;

/** Work that uses nodes. It keeps none between its runs, and leaves no change half made when it is blocked. */
public interface Attempt {
    void run() throws Blocked;
}

package io.stowage.store.tree;

import static io.stowage.loop.Invariant.check;

import io.stowage.loop.Waiters;
import io.stowage.store.format.NodeRef;
import org.jspecify.annotations.Nullable;

/** A node in the cache. */
public final class TreeNode {
    enum State {
        LOADING,
        UNREADABLE,
        /** Neither copy is sound, and it stands as a lost node. */
        DAMAGED,
        CLEAN,
        DIRTY,
        FROZEN,
        /** Frozen, and no tree has it any more. The checkpoint that took it still does. */
        RELEASED,
        GONE
    }

    private final NodeRef ref;
    private final NodeKind kind;
    private final NodeBytes bytes;
    private State state;
    private @Nullable Waiters readers;
    private @Nullable Object owner;
    private long mappedInCommit;
    private int pins;
    private boolean used;
    private boolean verified;

    TreeNode(NodeRef ref, NodeKind kind, NodeBytes bytes, State state) {
        this.ref = ref;
        this.kind = kind;
        this.bytes = bytes;
        this.state = state;
    }

    public NodeRef ref() {
        return ref;
    }

    public long key() {
        return ref.key();
    }

    public NodeKind kind() {
        return kind;
    }

    public NodeBytes bytes() {
        check(state != State.GONE, "a node is not used after it has left the cache");
        return bytes;
    }

    public NodeBytes bytesToChange() {
        check(isDirty(), "only a dirty node changes");
        return bytes;
    }

    public boolean isDirty() {
        return state == State.DIRTY;
    }

    /** Whether the tree may change it without a look at others. */
    public boolean isOwnedBy(Tree tree) {
        return isDirty() && tree.owner().equals(owner);
    }

    /** The node is dirty, and no other tree has it. */
    public void giveTo(Tree tree) {
        owner = tree.owner();
    }

    /** The journal commit that makes the present places of a page's blocks durable. */
    public long mappedInCommit() {
        return mappedInCommit;
    }

    public void mappedInCommit(long commit) {
        mappedInCommit = commit;
    }

    State state() {
        return state;
    }

    void become(State next) {
        state = next;
    }

    Waiters readers() {
        if (readers == null) {
            readers = new Waiters();
        }
        return readers;
    }

    void wakeReaders() {
        Waiters waiting = readers;
        readers = null;
        if (waiting != null) {
            waiting.wake();
        }
    }

    void pin(int change) {
        pins += change;
    }

    boolean isPinned() {
        return pins > 0;
    }

    void use() {
        used = true;
    }

    /** Whether it was used since the last call. */
    boolean takeUse() {
        boolean was = used;
        used = false;
        return was;
    }

    /** True the first time: whoever asks sees to it that both copies are sound. */
    boolean takeVerification() {
        boolean was = verified;
        verified = true;
        return !was;
    }
}

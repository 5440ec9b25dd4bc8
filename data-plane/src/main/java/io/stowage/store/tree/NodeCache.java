package io.stowage.store.tree;

import static io.stowage.loop.Invariant.check;

import io.netty.util.collection.LongObjectHashMap;
import io.stowage.loop.Countdown;
import io.stowage.loop.Waiters;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pool's nodes in memory, and the attempts that use them. */
public final class NodeCache {
    private static final Logger LOG = LoggerFactory.getLogger(NodeCache.class);

    /** Keys are often consecutive, which a table with linear probing takes badly. */
    private static final long SCATTER = 0x9E37_79B9_7F4A_7C15L;

    private final PoolDisk disk;
    private final MirroredBlocks blocks;
    private final NodeSource source;
    private final CacheMemory memory;
    private final Share share = new Share();
    private final LongObjectHashMap<TreeNode> nodes = new LongObjectHashMap<>();
    private final Set<TreeNode> dirty = new LinkedHashSet<>();

    /** What the attempts that are running have used. */
    private final List<TreeNode> touched = new ArrayList<>();

    /** One for each read or repair under way. */
    private final Set<Waiters> transfers = new LinkedHashSet<>();

    private final TreeNode lost = new TreeNode(NodeRef.LOST, NodeKind.INDEX, NodeBytes.onHeap(), TreeNode.State.CLEAN);
    private List<TreeNode> frozen = List.of();
    private Runnable checkpointWanted = () -> {};
    private int depth;

    public NodeCache(PoolDisk disk, MirroredBlocks blocks, NodeSource source, CacheMemory memory) {
        this.disk = disk;
        this.blocks = blocks;
        this.source = source;
        this.memory = memory;
        lost.bytes().fill(-1);
        memory.join(share);
    }

    /** The listener is told when the budget wants this pool's dirty nodes written. It must not act inside the call. */
    public void onCrowded(Runnable listener) {
        checkpointWanted = listener;
    }

    /** Runs the attempt until it has ended. {@code failed} hears why it cannot: CORRUPT for an unreadable node. */
    public void attempt(Attempt attempt, Done failed) {
        if (disk.failed()) {
            failed.done(StoreStatus.FAILED);
            return;
        }
        if (depth++ == 0) {
            memory.trim();
        }
        int start = touched.size();
        try {
            attempt.run();
        } catch (Blocked blocked) {
            Waiters waiters = blocked.waiters();
            if (waiters == null) {
                failed.done(blocked.status());
            } else {
                // Without pins, a small cache could evict the start of a path while its end is read, for ever.
                List<TreeNode> pinned =
                        blocked.isForNode() ? List.copyOf(touched.subList(start, touched.size())) : List.of();
                pinned.forEach(node -> node.pin(1));
                waiters.add(() -> {
                    attempt(attempt, failed);
                    pinned.forEach(this::unpin);
                });
            }
        } finally {
            depth--;
            while (touched.size() > start) {
                touched.removeLast();
            }
        }
    }

    private void unpin(TreeNode node) {
        node.pin(-1);
        if (!node.isPinned() && (node.state() == TreeNode.State.UNREADABLE || node.state() == TreeNode.State.DAMAGED)) {
            remove(node);
        }
    }

    /** Only within an attempt. The pointer is not NONE. */
    public TreeNode require(NodeRef ref, NodeKind kind) throws Blocked {
        TreeNode node = find(ref.key());
        if (node == null) {
            if (ref.isLost() || !source.isPossible(ref, kind)) {
                return lost;
            }
            node = load(ref, kind);
        }
        return ready(node, kind);
    }

    /** As {@link #require}, for a child. Null if there is none. */
    public @Nullable TreeNode child(TreeNode parent, int slot, NodeKind kind) throws Blocked {
        long key = parent.bytes().childKey(slot);
        if (key == NodeRef.NONE.key()) {
            return null;
        }
        TreeNode node = find(key);
        return node == null ? require(parent.bytes().child(slot), kind) : ready(node, kind);
    }

    private TreeNode ready(TreeNode node, NodeKind kind) throws Blocked {
        touched.add(node);
        node.use();
        if (node.state() == TreeNode.State.LOADING) {
            throw Blocked.untilRead(node.readers());
        }
        if (node.state() == TreeNode.State.UNREADABLE) {
            throw Blocked.forGood(StoreStatus.CORRUPT);
        }
        return node.kind() == kind ? node : lost;
    }

    /** The node if it is in memory and sound. */
    public @Nullable TreeNode peek(long key) {
        TreeNode node = find(key);
        return node == null || node.state().compareTo(TreeNode.State.CLEAN) < 0 ? null : node;
    }

    /** Starts to read a node that will be needed soon. */
    public void prefetch(NodeRef ref, NodeKind kind) {
        if (!ref.isNone() && !ref.isLost() && find(ref.key()) == null && source.isPossible(ref, kind)) {
            load(ref, kind).use();
        }
    }

    public boolean isPossible(NodeRef ref, NodeKind kind) {
        return source.isPossible(ref, kind);
    }

    private @Nullable TreeNode find(long key) {
        return nodes.get(key * SCATTER);
    }

    private TreeNode add(NodeRef ref, NodeKind kind, TreeNode.State state) {
        TreeNode node = new TreeNode(ref, kind, memory.take(), state);
        nodes.put(ref.key() * SCATTER, node);
        return node;
    }

    private TreeNode load(NodeRef ref, NodeKind kind) {
        TreeNode node = add(ref, kind, TreeNode.State.LOADING);
        NodeBytes bytes = node.bytes();
        bytes.fill(0);
        Runnable ended = beginTransfer();
        // A scrub verifies pages. Nothing else would find a damaged second copy of the other kinds.
        boolean bothCopies =
                (kind != NodeKind.PAGE || ref.isInherited() || disk.hasShownDamage()) && node.takeVerification();
        source.read(ref, kind, bothCopies, bytes, missing -> {
            loaded(node, missing);
            ended.run();
        });
        return node;
    }

    private void loaded(TreeNode node, MirroredBlocks.@Nullable Missing missing) {
        boolean wanted = node.equals(find(node.key()));
        if (wanted && missing == null) {
            node.become(TreeNode.State.CLEAN);
            memory.addClean(node, share);
        } else if (wanted && node.isPinned()) {
            if (!disk.failed()) {
                LOG.warn("{}: both copies of node {} are {}", disk.name(), node.key(), missing);
            }
            node.bytes().fill(-1);
            node.become(missing == MirroredBlocks.Missing.DAMAGED ? TreeNode.State.DAMAGED : TreeNode.State.UNREADABLE);
        } else {
            remove(node);
        }
        node.wakeReaders();
    }

    /** Looks at both copies of the nodes that the attempt has used, unless that was done since they were read. */
    public void verifyTouched() {
        for (TreeNode node : touched) {
            if (node.state() == TreeNode.State.CLEAN && node.takeVerification()) {
                Runnable ended = beginTransfer();
                source.read(node.ref(), node.kind(), true, NodeBytes.onHeap(), _ -> ended.run());
            }
        }
    }

    /**
     * Overwrites the damaged nodes that the attempt has used. A change is about to count on their holding no blocks, so
     * they must not come back.
     */
    public void giveUpDamaged() {
        for (TreeNode node : touched) {
            if (node.state() == TreeNode.State.DAMAGED && node.ref().isStored()) {
                node.become(TreeNode.State.CLEAN);
                memory.addClean(node, share);
                blocks.write(List.of(new MirroredBlocks.Block(node.ref(), lost.bytes()::writeTo)), beginTransfer());
            }
        }
    }

    private Runnable beginTransfer() {
        Waiters transfer = new Waiters();
        transfers.add(transfer);
        return () -> {
            transfers.remove(transfer);
            transfer.wake();
        };
    }

    /** Goes on when the reads that are under way have ended. One may repair a node whose places are to be reused. */
    public void afterTransfers(Runnable then) {
        Countdown all = new Countdown(then);
        transfers.forEach(transfer -> transfer.add(all.step()));
        all.start();
    }

    /** Makes a dirty node, as a copy of another or empty. */
    public TreeNode create(NodeRef ref, NodeKind kind, @Nullable TreeNode original) {
        check(original == null || original.key() != ref.key(), "a copy has places of its own");
        forget(ref.key());
        TreeNode node = add(ref, kind, TreeNode.State.DIRTY);
        node.takeVerification();
        if (original == null) {
            node.bytes().fill(0);
        } else {
            node.bytes().copyFrom(original.bytes());
            node.mappedInCommit(original.mappedInCommit());
        }
        dirty.add(node);
        memory.countUnwritten(1);
        return node;
    }

    /** No tree has the node any more. */
    public void forget(long key) {
        TreeNode node = nodes.remove(key * SCATTER);
        if (node == null || node.state() == TreeNode.State.LOADING) {
            return;
        }
        if (node.state() == TreeNode.State.FROZEN) {
            node.become(TreeNode.State.RELEASED);
            return;
        }
        if (dirty.remove(node)) {
            memory.countUnwritten(-1);
        }
        remove(node);
    }

    private void remove(TreeNode node) {
        if (node.equals(find(node.key()))) {
            nodes.remove(node.key() * SCATTER);
        }
        memory.giveBack(node);
        node.become(TreeNode.State.GONE);
    }

    public boolean mayDirty() {
        return memory.mayDirty(dirty.size() + frozen.size());
    }

    /** Takes the dirty nodes for a checkpoint. From now on a change to one needs a copy. */
    public List<MirroredBlocks.Block> freeze() {
        check(frozen.isEmpty(), "checkpoints run one at a time");
        frozen = List.copyOf(dirty);
        dirty.clear();
        frozen.forEach(node -> node.become(TreeNode.State.FROZEN));
        return frozen.stream()
                .map(node -> new MirroredBlocks.Block(node.ref(), node.bytes()::writeTo))
                .toList();
    }

    /** The frozen nodes are on the disk. */
    public void written() {
        for (TreeNode node : frozen) {
            if (node.state() == TreeNode.State.RELEASED) {
                remove(node);
            } else {
                node.become(TreeNode.State.CLEAN);
                memory.addClean(node, share);
            }
        }
        memory.countUnwritten(-frozen.size());
        frozen = List.of();
    }

    /** Gives all memory back, once the disk has stopped. */
    public void close() {
        written();
        List.copyOf(nodes.values()).forEach(node -> forget(node.key()));
        memory.leave(share);
    }

    private final class Share implements CacheMemory.User {
        @Override
        public void evict(TreeNode node) {
            remove(node);
        }

        @Override
        public int dirtyCount() {
            return dirty.size();
        }

        @Override
        public void requestCheckpoint() {
            checkpointWanted.run();
        }
    }
}

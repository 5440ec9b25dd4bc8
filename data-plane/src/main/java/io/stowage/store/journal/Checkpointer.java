package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import io.stowage.loop.Waiters;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.format.Superblock;
import io.stowage.store.format.Superblocks;
import io.stowage.store.space.Allocator;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Writes the dirty nodes and the catalog, so that the journal before them is free again. Changes go on meanwhile. */
public final class Checkpointer {
    private static final int TRIES_MAX = 20;
    private static final Duration RETRY_DELAY = Duration.ofMillis(500);

    private enum State {
        IDLE,
        RUNNING,
        STOPPED
    }

    private final Loop loop;
    private final PoolDisk disk;
    private final Superblocks superblocks;
    private final MirroredBlocks blocks;
    private final NodeCache nodes;
    private final Journal journal;
    private final FreeSpace free;
    private final Allocator allocator;
    private final CheckpointRecords records;
    private final Waiters forPlaces = new Waiters();
    private List<NodeRef> chain;
    private Loop.Timer retryTimer = Loop.Timer.NONE;
    private int failedTries;
    private State state = State.STOPPED;

    /** @param chain the blocks of the last checkpoint. They are in no space map, so they stay leased. */
    public Checkpointer(
            Loop loop,
            PoolDisk disk,
            Superblocks superblocks,
            MirroredBlocks blocks,
            NodeCache nodes,
            Journal journal,
            FreeSpace free,
            Allocator allocator,
            CheckpointRecords records,
            List<NodeRef> chain) {
        this.loop = loop;
        this.disk = disk;
        this.superblocks = superblocks;
        this.blocks = blocks;
        this.nodes = nodes;
        this.journal = journal;
        this.free = free;
        this.allocator = allocator;
        this.records = records;
        this.chain = chain;
        forEachPlace(chain, free::lease);
        journal.onGroup(this::requestIfHalfFull);
        journal.onRoom(this::requestIfHalfFull);
        nodes.onCrowded(this::requestUnlessRunning);
    }

    private static void forEachPlace(List<NodeRef> refs, Consumer<Run> action) {
        refs.forEach(ref -> ref.places().forEach(action));
    }

    public void start() {
        state = State.IDLE;
        requestIfHalfFull();
    }

    /** None is begun from now on. */
    public void stop() {
        state = State.STOPPED;
        retryTimer.cancel();
    }

    /** Writes and discards in flight may hold the places that a checkpoint waits for. Never within an attempt. */
    public void placesMayBeFree() {
        forPlaces.wake();
    }

    public boolean isRunning() {
        return state == State.RUNNING;
    }

    /** Whether there are records that no checkpoint has. */
    public boolean isBehind() {
        return journal.endOffset() > superblocks.current().checkpoint().offset();
    }

    private void requestIfHalfFull() {
        if (journal.freeFrames() < journal.ringFrames() / 2) {
            requestUnlessRunning();
        }
    }

    /** Whoever waits for the result asks again when it is woken, if the running one did not help. */
    public void requestUnlessRunning() {
        if (state == State.IDLE && !disk.failed()) {
            state = State.RUNNING;
            loop.execute(this::begin);
        }
    }

    private void begin() {
        nodes.attempt(this::cut, _ -> retry());
    }

    /** The space map could not be read. That may pass, but without a checkpoint all changes would wait for ever. */
    private void retry() {
        if (state != State.RUNNING || disk.failed()) {
            return;
        }
        if (++failedTries < TRIES_MAX) {
            retryTimer = loop.schedule(RETRY_DELAY, this::begin);
        } else {
            disk.giveUp("Both copies of a part of the space map of " + disk.name() + " cannot be read");
        }
    }

    private void cut() throws Blocked {
        if (state == State.STOPPED) {
            return;
        }
        ByteBuf catalog = records.write();
        int count = CheckpointBlocks.countFor(catalog);
        if (!allocator.stockNodes(count)) {
            if (journal.holdsAnythingBack()) {
                journal.requestSettled();
            }
            throw Blocked.until(forPlaces);
        }
        failedTries = 0;
        List<NodeRef> newChain = Stream.generate(allocator::node).limit(count).toList();
        Superblock.Checkpoint checkpoint =
                new Superblock.Checkpoint(newChain.getFirst(), journal.endOffset(), journal.nextFrame());
        List<MirroredBlocks.Block> content = new ArrayList<>(nodes.freeze());
        content.addAll(CheckpointBlocks.of(catalog, newChain));
        free.releasedNodes().seal(checkpoint.offset());
        // A written page may be evicted, and then forgets that a flush of its blocks has to wait for the journal.
        journal.flushBeforeNextBatch();
        journal.commit(_ -> blocks.write(content, () -> {
            if (!disk.failed()) {
                nodes.written();
                disk.flushIfWritten(() -> switchTo(checkpoint, newChain));
            }
        }));
    }

    private void switchTo(Superblock.Checkpoint checkpoint, List<NodeRef> newChain) {
        superblocks.update(
                root -> root.with(checkpoint),
                () -> nodes.afterTransfers(() -> {
                    if (disk.failed()) {
                        return;
                    }
                    forEachPlace(chain, free::abandon);
                    chain = newChain;
                    free.releasedNodes().expire(checkpoint.offset(), free::freed);
                    if (state == State.RUNNING) {
                        state = State.IDLE;
                    }
                    journal.checkpointed(checkpoint);
                }));
    }
}

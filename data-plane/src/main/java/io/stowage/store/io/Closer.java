package io.stowage.store.io;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.disk.Scratch;
import io.stowage.loop.Loop;
import io.stowage.loop.Waiters;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Superblocks;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.upkeep.Upkeep;
import java.time.Duration;

/** Closes a pool. It writes no checkpoint, which the host might have no room for: the next opening replays. */
public final class Closer {
    /** How long requests may wait for a checkpoint that waits for the host. Then the pool fails, and loses nothing. */
    private static final Duration HOST_WAIT = Duration.ofSeconds(2);

    private enum Stage {
        OPEN,
        CLOSING,
        CLOSED
    }

    private final Loop loop;
    private final Calls calls;
    private final PoolDisk disk;
    private final Superblocks superblocks;
    private final Journal journal;
    private final Upkeep upkeep;
    private final Replicas replicas;
    private final NodeCache nodes;
    private final Scratch scratch;
    private final Waiters closers = new Waiters();
    private Stage stage = Stage.OPEN;

    public Closer(
            Loop loop,
            Calls calls,
            PoolDisk disk,
            Superblocks superblocks,
            Journal journal,
            Upkeep upkeep,
            Replicas replicas,
            NodeCache nodes,
            Scratch scratch) {
        this.loop = loop;
        this.calls = calls;
        this.disk = disk;
        this.superblocks = superblocks;
        this.journal = journal;
        this.upkeep = upkeep;
        this.replicas = replicas;
        this.nodes = nodes;
        this.scratch = scratch;
    }

    public void close(Runnable done) {
        if (stage == Stage.CLOSED) {
            calls.answer(done);
            return;
        }
        closers.add(done);
        if (stage == Stage.OPEN) {
            stage = Stage.CLOSING;
            Loop.Timer patience = loop.schedule(HOST_WAIT, () -> {
                journal.flushBeforeNextBatch();
                journal.requestSettled();
                disk.stopWaitingForHost();
            });
            calls.drain(() -> commitAll(() -> saveMarks(() -> {
                patience.cancel();
                release();
            })));
        }
    }

    private void commitAll(Runnable then) {
        if (disk.failed()) {
            then.run();
        } else {
            journal.flushBeforeNextBatch();
            journal.commit(_ -> then.run());
        }
    }

    /** The superblock says "closed" only after all checksums and marks are durable. */
    private void saveMarks(Runnable then) {
        upkeep.stop();
        long marksOffset = journal.endOffset();
        ByteBuf record = Unpooled.buffer();
        replicas.close(change -> {
            change.write(record.clear());
            if (!disk.failed() && journal.hasRoom(record.writerIndex(), journal.ringFrames() / 8)) {
                journal.add(change);
                journal.publish();
            }
        });
        commitAll(() -> superblocks.update(root -> root.with(root.opening().closed(marksOffset)), then));
    }

    private void release() {
        boolean clean = !disk.failed();
        disk.stop(() -> {
            nodes.close();
            if (clean || disk.cacheLost()) {
                scratch.delete();
            } else {
                scratch.close();
            }
            disk.close(() -> calls.answer(() -> {
                stage = Stage.CLOSED;
                closers.wake();
            }));
        });
    }
}

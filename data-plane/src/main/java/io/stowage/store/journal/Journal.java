package io.stowage.store.journal;

import static io.stowage.loop.Invariant.check;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.checksums.Digests;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.Quarantine;
import io.stowage.store.tree.Blocked;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes records, and makes them durable. Whoever adds one has first made sure of {@link #hasRoom}. */
public final class Journal {
    /** More new blocks than this in a batch get a flush of their own, rather than digests. */
    private static final int DIGESTED_BLOCKS_MAX = 16;

    private static final long END_CHECK_NANOS = Duration.ofMillis(100).toNanos();

    /** What the next batch needs. Each includes those before it. */
    private enum Need {
        NOTHING,
        WRITE,
        /** It has something that must never be dropped. */
        KEEP,
        FLUSH_FIRST
    }

    private final PoolDisk disk;
    private final Loop loop;
    private final ScratchMemory scratch;
    private final Applier applier;
    private final FreeSpace free;
    private final int ringFrames;
    private final Commits commits;
    private final ByteBuf group = Unpooled.buffer();

    /** Shared blocks that a map has left. A power cut could give them back to it. */
    private final Quarantine left = new Quarantine();

    private final Quarantine digested = new Quarantine();
    private final List<Run> digestedInNext = new ArrayList<>();
    private final List<Runnable> onGroup = new ArrayList<>();
    private final List<Runnable> onRoom = new ArrayList<>();
    private Runnable onSharedFlush = () -> {};
    private @Nullable Frames frames;
    private Need need = Need.NOTHING;
    private long firstFrame;
    private long nextFrame;
    private long lastFlushedFrame = -1;
    private long endCheckedNanos;

    /** In the stream: the end of all groups, of the batches that have started, of the flushed and of the settled. */
    private long endOffset;

    private long batchedOffset;
    private long flushedOffset;
    private long settledOffset;

    /** The records of the scratch that follow the journal's end have been applied. */
    public Journal(
            PoolDisk disk,
            Loop loop,
            ScratchMemory scratch,
            Applier applier,
            FreeSpace free,
            Superblock root,
            JournalReader.End end) {
        this.disk = disk;
        this.loop = loop;
        this.scratch = scratch;
        this.applier = applier;
        this.free = free;
        ringFrames = root.geometry().journalFrames();
        commits = new Commits(loop, this::write);
        firstFrame = root.checkpoint().frame();
        nextFrame = end.frame();
        endOffset = scratch.tailEnd();
        batchedOffset = end.offset();
        flushedOffset = end.offset();
        settledOffset = end.offset();
        applier.endReplay();
        free.releasedData().seal(endOffset);
    }

    /** Lets commits run, once the superblock names this opening. */
    public void start(Superblock root) {
        frames = new Frames(disk, root);
        settle(flushedOffset);
        commits.allow();
    }

    /** The listener runs after each group of records. It must add none. */
    public void onGroup(Runnable listener) {
        onGroup.add(listener);
    }

    /** The listener runs when a commit or a checkpoint has ended. */
    public void onRoom(Runnable listener) {
        onRoom.add(listener);
    }

    /** The listener runs when a batch has shared a flush with its data. */
    public void onSharedFlush(Runnable listener) {
        onSharedFlush = listener;
    }

    public long endOffset() {
        return endOffset;
    }

    long nextFrame() {
        return nextFrame;
    }

    public int ringFrames() {
        return ringFrames;
    }

    /** The frames that are free once all records are written. */
    public long freeFrames() {
        return freeFrames(0);
    }

    private long freeFrames(int moreBytes) {
        long bytes = endOffset + group.writerIndex() + moreBytes - batchedOffset;
        return firstFrame + ringFrames - nextFrame - (bytes == 0 ? 0 : Frames.countFor(bytes));
    }

    /** Whether so many more bytes of records would leave that many frames free. */
    public boolean hasRoom(int bytes, int framesLeft) {
        return hasRoomInScratch(bytes) && freeFrames(bytes) >= framesLeft;
    }

    public boolean hasRoomInScratch(int bytes) {
        return endOffset + group.writerIndex() + bytes - flushedOffset <= scratch.tailBytes();
    }

    /** A group of this size finds room sooner or later. */
    public int groupBytesMax() {
        return Math.min(scratch.tailBytes(), ringFrames / 4 * Frames.PAYLOAD_BYTES);
    }

    /** Applies a record. The nodes that it needs are in memory. */
    public void add(Change change) {
        change.write(group);
        try {
            applier.apply(change);
        } catch (Refusal | Blocked e) {
            throw new AssertionError("broken invariant: a new record can be applied, but not " + change, e);
        }
    }

    /** Ends a group. From here on its records survive the process. */
    public void publish() {
        if (!group.isReadable()) {
            return;
        }
        check(hasRoom(0, 0), "the journal has room for the records in the scratch");
        scratch.appendToTail(group.array(), group.writerIndex());
        endOffset += group.writerIndex();
        group.clear();
        if (endOffset - batchedOffset > scratch.tailBytes() / 2) {
            requestSettled();
        }
        onGroup.forEach(Runnable::run);
    }

    private void raise(Need least) {
        if (need.compareTo(least) < 0) {
            need = least;
        }
    }

    /** The next commit writes the records so far. Otherwise it only flushes. */
    public void writeWithNextCommit() {
        raise(Need.WRITE);
    }

    /** As {@link #writeWithNextCommit}, in a batch that is never dropped. */
    public void keepWithNextCommit() {
        raise(Need.KEEP);
    }

    /** As {@link #keepWithNextCommit}, after a flush of the data that has been written. */
    public void flushBeforeNextBatch() {
        raise(Need.FLUSH_FIRST);
    }

    /** Comes with the record that maps places which were just written from these blocks of the buffer. */
    public void addData(Run run, ByteBuf data, int firstBlock) {
        int blocks = run.count() + digestedInNext.stream().mapToInt(Run::count).sum();
        if (need.compareTo(Need.KEEP) >= 0 || blocks > DIGESTED_BLOCKS_MAX) {
            flushBeforeNextBatch();
        } else {
            add(new SpaceChange.Digest(run, Digests.of(data, firstBlock, run.count())));
            digestedInNext.add(run);
            writeWithNextCommit();
        }
    }

    /** A map has dropped a block that others still have. */
    public void noteLeft(long place) {
        left.add(new Run(place, 1));
    }

    /** Whether a block that one map alone has can be overwritten now. If not, it can after {@link #requestSettled}. */
    public boolean mayOverwrite(long place) {
        for (Run run : digestedInNext) {
            if (place >= run.place() && place < run.end()) {
                flushBeforeNextBatch();
            }
        }
        return (left.isEmpty() || !left.contains(place)) && (digested.isEmpty() || !digested.contains(place));
    }

    /** Whether places or blocks wait for {@link #requestSettled}. */
    public boolean holdsAnythingBack() {
        return !free.releasedData().isEmpty() || !left.isEmpty() || !digested.isEmpty();
    }

    /** Asks for a commit that settles all records so far. */
    public void requestSettled() {
        keepWithNextCommit();
        commits.request();
    }

    public long nextCommit() {
        return commits.nextNumber();
    }

    public boolean hasEnded(long commit) {
        return commits.hasEnded(commit);
    }

    public void commit(Done done) {
        commits.commit(done);
    }

    /** Waits for that commit, and answers inside the call if it has succeeded already. */
    public void await(long commit, Done done) {
        commits.await(commit, done);
    }

    private void write(Done done) {
        check(disk.failed() || !group.isReadable(), "a batch ends with a group");
        Runnable end = () -> {
            done.done(disk.failed() ? StoreStatus.FAILED : StoreStatus.OK);
            onRoom.forEach(Runnable::run);
        };
        // A batch without records only settles the one before it. In a full ring, the checkpoint does that.
        boolean useless = endOffset == batchedOffset
                && ((settledOffset == endOffset && lastFlushedFrame >= 0) || freeFrames() < ringFrames / 8);
        if (need == Need.NOTHING || useless || disk.failed()) {
            need = Need.NOTHING;
            disk.flushIfWritten(end);
            return;
        }
        boolean flushFirst = need == Need.FLUSH_FIRST || (need == Need.KEEP && !digestedInNext.isEmpty());
        Frames.Batch batch = cutBatch(!flushFirst && !digestedInNext.isEmpty());
        Countdown first = new Countdown(() -> requireNonNull(frames).write(batch, scratch, () -> {
            disk.flushIfWritten(() -> {
                if (!disk.failed()) {
                    flushed(batch);
                }
                end.run();
            });
        }));
        if (flushFirst) {
            disk.flushIfWritten(first.step());
        }
        if (flushFirst || loop.nanoTime() - endCheckedNanos > END_CHECK_NANOS) {
            checkEnd(first.step());
        }
        first.start();
    }

    private Frames.Batch cutBatch(boolean unflushedData) {
        Frames.Batch batch =
                new Frames.Batch(nextFrame, batchedOffset, (int) (endOffset - batchedOffset), unflushedData);
        nextFrame = batch.endFrame();
        batchedOffset = endOffset;
        need = Need.NOTHING;
        if (unflushedData) {
            digestedInNext.forEach(digested::add);
        }
        digestedInNext.clear();
        digested.seal(endOffset);
        left.seal(endOffset);
        free.releasedData().seal(endOffset);
        return batch;
    }

    private void flushed(Frames.Batch batch) {
        flushedOffset = batch.offset() + batch.bytes();
        lastFlushedFrame = batch.endFrame() - 1;
        scratch.trimTail(flushedOffset);
        settle(batch.unflushedData() ? batch.offset() : flushedOffset);
        if (batch.unflushedData()) {
            onSharedFlush.run();
        }
    }

    private void settle(long offset) {
        settledOffset = Math.max(settledOffset, offset);
        digested.expire(settledOffset, _ -> {});
        left.expire(settledOffset, _ -> {});
        free.releasedData().expire(settledOffset, free::freed);
    }

    /** A durable checkpoint has the records up to the offset, and the frames before that one are free. */
    void checkpointed(Superblock.Checkpoint checkpoint) {
        firstFrame = checkpoint.frame();
        settle(checkpoint.offset());
        onRoom.forEach(Runnable::run);
    }

    /** Fails the pool if the disk was put back to an earlier copy while it was open. Writing on would hide that. */
    public void checkEnd(Runnable then) {
        long expected = lastFlushedFrame;
        if (expected < 0) {
            then.run();
            return;
        }
        endCheckedNanos = loop.nanoTime();
        requireNonNull(frames).mayHave(expected, found -> {
            // The ring may have come round during the read.
            if (!found && nextFrame <= expected + ringFrames) {
                disk.wentBack();
            }
            then.run();
        });
    }
}

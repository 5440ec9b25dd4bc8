package io.stowage.volume.repair;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.loop.JobSlots;
import io.stowage.replica.BlockSurvey;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.BlockState;
import io.stowage.volume.link.BlockSurveys;
import io.stowage.volume.link.ChangeLists;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.repair.RangeRepairer.MarksAtOpening;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes replicas equal in one locked range, moving only the blocks that differ. Reconciling, rebuilding, scrubbing and
 * healing a bad block all come down to this. If a replica fails meanwhile, it starts again without it.
 */
final class RangeRepair extends RangeLocks.Claim {
    /** Which replicas are compared. */
    enum Mode {
        /** All in-sync replicas, where a power cut may have left stale checksums. */
        RECONCILE,
        /** All in-sync replicas. */
        VERIFY,
        /** One in-sync replica and the joiner. */
        CATCH_UP,
        /** None: the joiner has its base, so it gets the blocks that one in-sync replica has changed since. */
        COPY_CHANGES
    }

    /** The base is what the joiner holds, as in a {@link ChangeQuery}. Only {@link Mode#COPY_CHANGES} relies on it. */
    record Joiner(Link link, long base) {}

    /** What every repair of an incarnation works with. */
    record Collaborators(
            ReplicaSet replicas,
            RangeLocks locks,
            JobSlots slots,
            VolumeLayers layers,
            MarkCleaner cleaner,
            RepairCounters counters) {}

    private final ReplicaSet replicas;
    private final RangeLocks locks;
    private final JobSlots slots;
    private final VolumeLayers layers;
    private final MarkCleaner cleaner;
    private final RepairCounters counters;
    private final MarksAtOpening marks;
    /** The layer of the in-sync replicas. A joiner is always written at its head. */
    private final long layer;

    private final @Nullable Link joiner;
    private final long base;
    private final Consumer<RepairResult> done;
    private Mode mode;
    private int repairedBlocks;
    private int unrecoverableBlocks;
    private boolean changedInSync;
    private boolean retry;

    RangeRepair(
            Collaborators with,
            long layer,
            long start,
            long end,
            Mode mode,
            @Nullable Joiner joiner,
            MarksAtOpening marks,
            Consumer<RepairResult> done) {
        super(start, end, true);
        this.replicas = with.replicas();
        this.locks = with.locks();
        this.slots = with.slots();
        this.layers = with.layers();
        this.cleaner = with.cleaner();
        this.counters = with.counters();
        this.layer = layer;
        this.mode = mode;
        this.joiner = joiner == null ? null : joiner.link();
        this.base = joiner == null ? ChangeQuery.NO_BASE : joiner.base();
        this.marks = marks;
        this.done = done;
    }

    void queue() {
        layers.pin(layer);
        if (hasBase()) {
            layers.pin(base);
        }
        locks.claim(this);
    }

    /**
     * Rebuilds and the sweep do not wait for a write that waits for room. The room may come only with the rebuilt
     * replica, and a rebuild starts only after the sweep, so waiting could deadlock.
     */
    @Override
    protected boolean passesPaused() {
        return joiner != null || mode == Mode.RECONCILE;
    }

    @Override
    protected void granted() {
        if (joiner == null) {
            slots.take(() -> replicas.whenSettled(this::attempt));
        } else {
            replicas.whenSettled(this::attempt);
        }
    }

    private void attempt() {
        retry = false;
        List<Link> inSync = replicas.inSync();
        if ((joiner != null && joiner.down()) || !layers.onAllInSync(layer)) {
            finish();
        } else if (joiner != null && mode == Mode.COPY_CHANGES) {
            copyChanges(inSync.getFirst(), joiner);
        } else {
            compare(mode == Mode.CATCH_UP ? List.of(inSync.getFirst()) : inSync);
        }
    }

    /** A source that cannot list its changes is compared with the joiner, or read whole if the joiner has nothing. */
    private void copyChanges(Link source, Link sink) {
        if (source.listsChanges() && (!hasBase() || source.hasSnapshot(base))) {
            listChanges(source, sink);
        } else if (hasBase()) {
            mode = Mode.CATCH_UP;
            compare(List.of(source));
        } else {
            copy(source, sink, new ByteRange(start, end), this::endAttempt);
        }
    }

    /** The lists are made under the range's lock, so no write comes between them and the copy. */
    private void listChanges(Link source, Link sink) {
        List<ByteRange> data = new ArrayList<>();
        List<ByteRange> changed = hasBase() ? new ArrayList<>() : data;
        Countdown lists = new Countdown(() -> {
            Countdown changes = new Countdown(this::endAttempt);
            retry = source.down();
            if (!retry) {
                List<ByteRange> holes = ByteRange.without(changed, data);
                holes.forEach(hole -> unmap(sink, hole, changes));
                ByteRange.without(changed, holes).forEach(run -> copy(source, sink, run, changes.step()));
            }
            changes.start();
        });
        new ChangeLists(source, layer, ChangeQuery.NO_BASE).blocks(start, end, data, lists.step());
        if (hasBase()) {
            new ChangeLists(source, layer, base).blocks(start, end, changed, lists.step());
        }
        lists.start();
    }

    private void copy(Link source, Link sink, ByteRange run, Runnable copied) {
        int runBlocks = (int) (run.length() / BLOCK_BYTES);
        int firstOfRun = blockAt(run.start());
        BlockSurveys.data(source, layer, run.start(), (int) run.length(), survey -> {
            Countdown writes = new Countdown(copied);
            retry |= survey == null;
            for (int first = 0; survey != null && first < runBlocks; ) {
                int next = first + 1;
                while (next < runBlocks && survey.state(next) == survey.state(first)) {
                    next++;
                }
                if (survey.state(first) == BlockState.GOOD) {
                    repairedBlocks += next - first;
                    change(sink, Op.WRITE, firstOfRun + first, next - first, survey.data(first, next - first), writes);
                } else if (!survey.sound(first)) {
                    retryWithAllSources();
                } else if (hasBase()) {
                    unmap(sink, new ByteRange(offsetOf(firstOfRun + first), offsetOf(firstOfRun + next)), writes);
                }
                first = next;
            }
            writes.start();
        });
    }

    private void unmap(Link sink, ByteRange hole, Countdown changes) {
        int count = (int) (hole.length() / BLOCK_BYTES);
        change(sink, Op.UNMAP, blockAt(hole.start()), count, Unpooled.EMPTY_BUFFER, changes);
    }

    /** The one source has a bad block. Another in-sync replica may have a good copy of it. */
    private void retryWithAllSources() {
        mode = Mode.VERIFY;
        retry = true;
    }

    private void compare(List<Link> sources) {
        List<Link> links = new ArrayList<>(sources);
        if (joiner != null) {
            links.add(joiner);
        }
        @Nullable BlockSurvey[] surveys = new BlockSurvey[links.size()];
        Countdown answers = new Countdown(() -> {
            List<BlockSurvey> received =
                    Arrays.stream(surveys).filter(Objects::nonNull).toList();
            if (received.size() < links.size()) {
                retry = true;
                endAttempt();
            } else {
                RepairPlan.Marked marked = (replica, block) -> marks.wasMarked(links.get(replica), offsetOf(block));
                apply(new RepairPlan(received, sources.size(), blocks(), mode == Mode.RECONCILE, marked), links);
            }
        });
        for (int i = 0; i < links.size(); i++) {
            int position = i;
            Runnable answered = answers.step();
            BlockSurveys.digests(links.get(i), layerOf(links.get(i)), start, length(), survey -> {
                surveys[position] = survey;
                answered.run();
            });
        }
        answers.start();
    }

    private void apply(RepairPlan plan, List<Link> links) {
        unrecoverableBlocks = plan.unrecoverableBlocks();
        Countdown changes = new Countdown(this::endAttempt);
        if (mode == Mode.CATCH_UP && unrecoverableBlocks > 0) {
            retryWithAllSources();
        } else {
            plan.runs().forEach(run -> apply(run, links, changes));
        }
        changes.start();
    }

    private void apply(RepairPlan.Run run, List<Link> links, Countdown changes) {
        switch (run.action()) {
            case POISON -> changeSinks(run, links, Op.POISON, Unpooled.EMPTY_BUFFER, changes);
            case UNMAP -> changeSinks(run, links, Op.UNMAP, Unpooled.EMPTY_BUFFER, changes);
            case COPY -> {
                Runnable fetched = changes.step();
                BlockSurveys.data(
                        links.get(run.source()),
                        layer,
                        offsetOf(run.firstBlock()),
                        run.blocks() * BLOCK_BYTES,
                        survey -> {
                            if (survey != null && usable(survey, run.blocks())) {
                                changeSinks(run, links, Op.WRITE, survey.data(0, run.blocks()), changes);
                            } else {
                                retry = true;
                            }
                            fetched.run();
                        });
            }
        }
    }

    /** A block can go bad between its digest and its copy. */
    private boolean usable(BlockSurvey survey, int blocks) {
        for (int block = 0; block < blocks; block++) {
            if (!survey.sound(block) && !(mode == Mode.RECONCILE && survey.state(block) == BlockState.UNSURE)) {
                return false;
            }
        }
        return true;
    }

    private void changeSinks(RepairPlan.Run run, List<Link> links, Op op, ByteBuf data, Countdown changes) {
        if (op != Op.POISON) {
            repairedBlocks += run.blocks();
        }
        for (int i = 0; i < links.size(); i++) {
            if (run.reaches(i)) {
                change(links.get(i), op, run.firstBlock(), run.blocks(), data, changes);
            }
        }
    }

    private void change(Link sink, Op op, int firstBlock, int blocks, ByteBuf data, Countdown changes) {
        if (sink.equals(joiner)) {
            counters.addRebuilt(data.readableBytes());
        } else {
            changedInSync = true;
        }
        sink.require(
                op,
                layerOf(sink),
                offsetOf(firstBlock),
                blocks * BLOCK_BYTES,
                data.retainedDuplicate(),
                changes.step());
    }

    /** The range stays locked until a replica that missed the repair is dropped, and the rest have flushed it. */
    private void endAttempt() {
        if (retry) {
            replicas.whenSettled(this::attempt);
        } else if (changedInSync) {
            cleaner.changed();
            replicas.sendToAll(Op.FLUSH, this::finish);
        } else {
            replicas.whenSettled(this::finish);
        }
    }

    private void finish() {
        layers.unpin(layer);
        if (hasBase()) {
            layers.unpin(base);
        }
        if (joiner == null) {
            slots.giveBack();
        }
        locks.release(this);
        done.accept(new RepairResult(repairedBlocks, unrecoverableBlocks));
    }

    private boolean hasBase() {
        return base != ChangeQuery.NO_BASE;
    }

    private long layerOf(Link link) {
        return link.equals(joiner) ? Request.HEAD : layer;
    }

    private long offsetOf(int block) {
        return start + (long) block * BLOCK_BYTES;
    }

    private int blockAt(long offset) {
        return (int) ((offset - start) / BLOCK_BYTES);
    }

    private int length() {
        return (int) (end - start);
    }

    private int blocks() {
        return length() / BLOCK_BYTES;
    }
}

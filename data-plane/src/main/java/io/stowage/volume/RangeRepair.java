package io.stowage.volume;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.BlockSurvey;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.BlockState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes replicas equal in one locked range, moving only the blocks whose digests differ. Reconciling, rebuilding,
 * scrubbing and healing a bad block all come down to this. If a replica fails meanwhile, it starts again without it.
 */
final class RangeRepair extends RangeLocks.Claim {
    /** Blocks that were changed on some replica, and blocks with no good copy. */
    record Result(int repairedBlocks, int unrecoverableBlocks) {}

    private enum Mode {
        /** All in-sync replicas, where a power cut may have left stale sums. */
        RECONCILE,
        /** All in-sync replicas. */
        VERIFY,
        /** One in-sync replica and the joiner. */
        CATCH_UP,
        /** The same, where the joiner is known to have nothing of its own, so that there is nothing to compare. */
        FILL
    }

    private final Incarnation incarnation;
    private final ReplicaSet replicas;
    /** The layer of the in-sync replicas. A joiner is always written at its head. */
    private final long layer;

    private final @Nullable Link joiner;
    private final Consumer<Result> done;
    private Mode mode;
    private int repairedBlocks;
    private int unrecoverableBlocks;
    private boolean changedInSync;
    private boolean again;

    private RangeRepair(
            Incarnation incarnation,
            long layer,
            long start,
            long end,
            Mode mode,
            @Nullable Link joiner,
            Consumer<Result> done) {
        super(start, end, true);
        this.incarnation = incarnation;
        this.replicas = incarnation.replicas;
        this.layer = layer;
        this.mode = mode;
        this.joiner = joiner;
        this.done = done;
        incarnation.snapshots.pin(layer);
    }

    static RangeRepair reconciling(Incarnation incarnation, long start, long end, Consumer<Result> done) {
        return new RangeRepair(incarnation, Request.HEAD, start, end, Mode.RECONCILE, null, done);
    }

    static RangeRepair verifying(Incarnation incarnation, long layer, long start, long end, Consumer<Result> done) {
        return new RangeRepair(incarnation, layer, start, end, Mode.VERIFY, null, done);
    }

    static RangeRepair rebuilding(
            Incarnation incarnation,
            long layer,
            long start,
            long end,
            Link joiner,
            boolean empty,
            Consumer<Result> done) {
        return new RangeRepair(incarnation, layer, start, end, empty ? Mode.FILL : Mode.CATCH_UP, joiner, done);
    }

    /** A joiner may have the room that a paused write needs, and its rebuild waits for the sweep. */
    @Override
    boolean passesPaused() {
        return joiner != null || mode == Mode.RECONCILE;
    }

    @Override
    void granted() {
        incarnation.repairSlots.take(() -> replicas.whenSettled(this::attempt));
    }

    private void attempt() {
        again = false;
        List<Link> inSync = replicas.inSync();
        if ((joiner != null && joiner.down()) || !incarnation.snapshots.everywhere(layer)) {
            finish();
        } else if (joiner != null && mode == Mode.FILL) {
            fill(inSync.getFirst(), joiner);
        } else {
            compare(mode == Mode.CATCH_UP ? List.of(inSync.getFirst()) : inSync);
        }
    }

    private void fill(Link source, Link sink) {
        Surveys.data(source, layer, start, length(), survey -> {
            Countdown writes = new Countdown(this::conclude);
            again = survey == null;
            for (int first = 0; survey != null && first < blocks(); ) {
                int next = first + 1;
                while (next < blocks() && survey.state(next) == survey.state(first)) {
                    next++;
                }
                if (survey.state(first) == BlockState.GOOD) {
                    repairedBlocks += next - first;
                    change(sink, Op.WRITE, first, next - first, survey.data(first, next - first), writes);
                } else if (!survey.sound(first)) {
                    widen();
                }
                first = next;
            }
            writes.start();
        });
    }

    /** The one source has a bad block, which another in-sync replica may have. */
    private void widen() {
        mode = Mode.VERIFY;
        again = true;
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
                again = true;
                conclude();
            } else {
                boolean reconciling = mode == Mode.RECONCILE;
                RepairPlan.Marked marked = reconciling
                        ? (replica, block) -> incarnation.sweep.wasMarked(links.get(replica), offsetOf(block))
                        : RepairPlan.Marked.NONE;
                apply(new RepairPlan(received, sources.size(), blocks(), reconciling, marked), links);
            }
        });
        for (int i = 0; i < links.size(); i++) {
            int position = i;
            Runnable answered = answers.step();
            Surveys.digests(links.get(i), layerOf(links.get(i)), start, length(), survey -> {
                surveys[position] = survey;
                answered.run();
            });
        }
        answers.start();
    }

    private void apply(RepairPlan plan, List<Link> links) {
        unrecoverableBlocks = plan.unrecoverableBlocks();
        Countdown changes = new Countdown(this::conclude);
        if (mode == Mode.CATCH_UP && unrecoverableBlocks > 0) {
            widen();
        } else {
            plan.runs.forEach(run -> apply(run, links, changes));
        }
        changes.start();
    }

    private void apply(RepairPlan.Run run, List<Link> links, Countdown changes) {
        switch (run.action()) {
            case POISON -> changeSinks(run, links, Op.POISON, Unpooled.EMPTY_BUFFER, changes);
            case UNMAP -> changeSinks(run, links, Op.UNMAP, Unpooled.EMPTY_BUFFER, changes);
            case COPY -> {
                Runnable fetched = changes.step();
                Surveys.data(
                        links.get(run.source()),
                        layer,
                        offsetOf(run.firstBlock()),
                        run.blocks() * BLOCK_BYTES,
                        survey -> {
                            if (survey != null && usable(survey, run.blocks())) {
                                changeSinks(run, links, Op.WRITE, survey.data(0, run.blocks()), changes);
                            } else {
                                again = true;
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
            incarnation.target.countCopied(data.readableBytes());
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
    private void conclude() {
        if (again) {
            replicas.whenSettled(this::attempt);
        } else if (changedInSync) {
            incarnation.cleaner.changed();
            replicas.sendToAll(Op.FLUSH, this::finish);
        } else {
            replicas.whenSettled(this::finish);
        }
    }

    private void finish() {
        incarnation.snapshots.unpin(layer);
        incarnation.repairSlots.giveBack();
        incarnation.locks.release(this);
        done.accept(new Result(repairedBlocks, unrecoverableBlocks));
    }

    private long layerOf(Link link) {
        return link.equals(joiner) ? Request.HEAD : layer;
    }

    private long offsetOf(int block) {
        return start + (long) block * BLOCK_BYTES;
    }

    private int length() {
        return (int) (end - start);
    }

    private int blocks() {
        return length() / BLOCK_BYTES;
    }
}

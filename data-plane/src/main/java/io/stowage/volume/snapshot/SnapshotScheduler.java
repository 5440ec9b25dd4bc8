package io.stowage.volume.snapshot;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Op;
import io.stowage.replica.ReplyStatus;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.membership.WaitReason;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes and deletes the snapshots that the record asks for. A snapshot is taken on every in-sync replica while no
 * change is in flight, and committed afterwards. A deleted one is freed first, and then committed. A snapshot's serial
 * is the record's count of commits when it is taken.
 *
 * <p>A snapshot's terms may ask for a {@link Freeze} around the barrier, and for one of the {@link SnapshotHolds}. A snapshot is committed even if its terms were not met, and the planner judges it.
 */
public final class SnapshotScheduler {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotScheduler.class);
    private static final Duration RETRY = Duration.ofSeconds(1);
    /** Each attempt stops the filesystem's users for a while. */
    private static final Duration RETRY_WITH_FREEZE = Duration.ofSeconds(10);

    private final Scope scope;
    private final VolumeView volume;
    private final WaitReason waitReason;
    private final MemberSets members;
    private final RangeLocks locks;
    private final Membership membership;
    private final Runnable scheduleAdvance;
    private final SnapshotCatalog catalog;
    private final SnapshotHolds holds;
    private final BooleanSupplier swept;
    private final RequestQueue requests;
    private final FreezePort freezes;
    private final LongConsumer taken;
    private boolean pruning;
    private long lastSerial;

    /** {@code taken} gets each new snapshot's serial, before writes go on. */
    public SnapshotScheduler(
            IncarnationContext context,
            SnapshotCatalog catalog,
            SnapshotHolds holds,
            BooleanSupplier swept,
            RequestQueue requests,
            FreezePort freezes,
            LongConsumer taken) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.waitReason = context.waitReason();
        this.members = context.members();
        this.locks = context.locks();
        this.membership = context.membership();
        this.scheduleAdvance = context.scheduleAdvance();
        this.catalog = catalog;
        this.holds = holds;
        this.swept = swept;
        this.requests = requests;
        this.freezes = freezes;
        this.taken = taken;
    }

    /** Starts what is due, and adds to the commit what is done. Says whether the commit should be sent. */
    public boolean advance(CommitRequest.Builder commit) {
        List<Snapshot> requested = catalog.requested();
        // Once it is committed or deleted, the record no longer asks for it.
        if (catalog.state() instanceof SnapshotState.Uncommitted done
                && done.freeze().over()
                && requested.stream()
                        .noneMatch(other -> other.getId().equals(done.snapshot().getId()))) {
            catalog.enter(new SnapshotState.Idle());
        }
        if (!pruning) {
            pruneInSync();
        }
        boolean due = catalog.state() instanceof SnapshotState.Idle && !pruning && !requested.isEmpty();
        if (due && membership.record().getTargetCommits() <= lastSerial) {
            // The last snapshot has used the present serial. An empty commit yields the next one.
            return true;
        }
        if (due && mayTake()) {
            begin(requested.getFirst());
        }
        // Only the answer to the thaw tells whether the filesystem stayed frozen.
        if (catalog.state() instanceof SnapshotState.Uncommitted done
                && done.freeze().over()) {
            commit.setTakenSnapshot(done.snapshot().toBuilder().clearTerms());
            if (done.snapshot().hasTerms()) {
                commit.setSnapshotOutcome(SnapshotHolds.outcome(done));
            }
        }
        if (!pruning) {
            catalog.freed().forEach(snapshot -> commit.addRemovedSnapshotIds(snapshot.getId()));
        }
        return commit.hasTakenSnapshot() || commit.getRemovedSnapshotIdsCount() > 0;
    }

    private void begin(Snapshot request) {
        Freeze freeze = new Freeze(scope, scheduleAdvance);
        catalog.enter(new SnapshotState.Taking(request, freeze));
        // Flushing before the barrier keeps the pause short.
        Runnable flush = () -> members.flush(() -> locks.claim(new Barrier(request, freeze)));
        if (request.getTerms().getFreeze()
                && membership.record().getAttachment().getExported()) {
            freeze.start(freezes, volume.name(), flush);
        } else {
            flush.run();
        }
    }

    /** Whether all in-sync replicas are equal, and no other can be admitted before the snapshot is taken. */
    private boolean mayTake() {
        return swept.getAsBoolean()
                && members.settled()
                && !requests.waitsForSpace()
                && !membership.admitting()
                && !membership.record().hasRevert();
    }

    private void pruneInSync() {
        if (members.inSync().stream().allMatch(link -> catalog.unwanted(link).isEmpty())) {
            return;
        }
        pruning = true;
        Countdown deletions = new Countdown(() -> {
            pruning = false;
            scheduleAdvance.run();
        });
        members.inSync().forEach(link -> catalog.prune(link, deletions.step()));
        deletions.start();
    }

    /** Locks the whole volume as a reader would while the snapshot is taken: changes wait, and reads go on. */
    private final class Barrier extends RangeLocks.Claim {
        private final Snapshot request;
        private final Freeze freeze;

        Barrier(Snapshot request, Freeze freeze) {
            super(0, Long.MAX_VALUE, false);
            this.request = request;
            this.freeze = freeze;
        }

        /**
         * If the barrier queued behind a write that waits for room, it would block the unmaps that could free that
         * room. So it passes the write, finds that it may not take the snapshot, and gives up.
         */
        @Override
        protected boolean passesPaused() {
            return true;
        }

        @Override
        protected void granted() {
            long serial = membership.record().getTargetCommits();
            // The serial is in use if the record was restored from a backup while the barrier waited.
            if (!mayTake() || serial <= lastSerial) {
                scope.execute(() -> {
                    if (freeze.over()) {
                        release(new SnapshotState.Idle());
                    } else {
                        backOff();
                    }
                });
                return;
            }
            Snapshot snapshot = request.toBuilder()
                    .setSerial(serial)
                    .setSizeBytes(volume.sizeBytes())
                    .build();
            catalog.attempt(serial);
            Countdown answers = new Countdown(() -> members.whenSettled(() -> answered(snapshot)));
            for (Link link : members.inSync()) {
                Runnable answered = answers.step();
                link.call(Op.TAKE_SNAPSHOT, serial, 0, 0, reply -> {
                    if (reply.ok()) {
                        link.snapshotTaken(serial);
                    } else if (reply.status() != ReplyStatus.NO_SPACE) {
                        link.fail("it could not take a snapshot");
                    }
                    answered.run();
                });
            }
            answers.start();
        }

        /** A replica without room for the snapshot is not dropped: redundancy matters more, so the snapshot waits. */
        private void answered(Snapshot snapshot) {
            if (catalog.onAllInSync(snapshot.getSerial())) {
                LOG.info("{}: took snapshot {}", volume.name(), snapshot.getName());
                lastSerial = snapshot.getSerial();
                // A joiner must copy this snapshot before it takes any later write.
                members.stopJoining();
                taken.accept(snapshot.getSerial());
                if (!holds.hold(snapshot, freeze, this)) {
                    release(new SnapshotState.Uncommitted(snapshot, freeze, ""));
                }
            } else {
                waitReason.set(
                        "snapshot " + snapshot.getName() + " waits: a pool's catalog has no room; delete snapshots");
                backOff();
            }
        }

        private void backOff() {
            scope.schedule(freeze.over() ? RETRY : RETRY_WITH_FREEZE, () -> {
                catalog.enter(new SnapshotState.Idle());
                scheduleAdvance.run();
            });
            release(new SnapshotState.BackingOff());
        }

        private void release(SnapshotState next) {
            Invariant.check(catalog.state() instanceof SnapshotState.Taking, "one snapshot is taken at a time");
            catalog.enter(next);
            locks.release(this);
            freeze.thaw();
            scheduleAdvance.run();
        }
    }
}

package io.stowage.volume;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Op;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes and deletes the snapshots that the record asks for. A snapshot is taken on every in-sync replica while no change
 * is in flight, and committed afterwards; a deleted one is freed first, and then committed. A snapshot's serial is the
 * record's count of commits at its barrier.
 */
final class Snapshots {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
    private static final Duration RETRY = Duration.ofSeconds(1);

    private final Incarnation incarnation;
    private final ReplicaSet replicas;
    /** Copies that are in use, and must outlast their deletion until then. */
    private final Map<Long, Integer> pins = new HashMap<>();

    private boolean taking;
    private boolean resting;
    private boolean pruning;
    private long lastSerial;
    private long attemptedSerial;
    private @Nullable Snapshot uncommitted;

    Snapshots(Incarnation incarnation) {
        this.incarnation = incarnation;
        this.replicas = incarnation.replicas;
    }

    /** The snapshots that can be read, oldest first. A salvaged replica may lack some of the record's. */
    List<Snapshot> live() {
        return recorded().stream()
                .filter(snapshot -> !doomed(snapshot))
                .filter(snapshot -> snapshot.getSerial() != 0 && everywhere(snapshot.getSerial()))
                .sorted(Comparator.comparingLong(Snapshot::getSerial))
                .toList();
    }

    @Nullable
    Snapshot live(String id) {
        return live().stream()
                .filter(snapshot -> snapshot.getId().equals(id))
                .findFirst()
                .orElse(null);
    }

    /** Even a pinned snapshot may be missing on a replica that joined after its deletion. */
    boolean everywhere(long layer) {
        return layer == Request.HEAD || replicas.inSync().stream().allMatch(link -> link.snapshots.contains(layer));
    }

    /** Between a snapshot's barrier and its commit no replica may join: it would lack the snapshot. */
    boolean busy() {
        return taking || uncommitted != null;
    }

    void pin(long layer) {
        if (layer != Request.HEAD) {
            pins.merge(layer, 1, Integer::sum);
        }
    }

    void unpin(long layer) {
        if (layer != Request.HEAD && pins.merge(layer, -1, Integer::sum) == 0) {
            pins.remove(layer);
            incarnation.poke();
        }
    }

    private List<Snapshot> recorded() {
        return incarnation.record().getSnapshotsList();
    }

    private List<Snapshot> requested() {
        return recorded().stream()
                .filter(snapshot -> snapshot.getSerial() == 0 && !snapshot.getDeleting())
                .toList();
    }

    /** Starts what is due, and adds to the commit what is done. Says whether there is anything to commit. */
    boolean advance(CommitRequest.Builder commit) {
        List<Snapshot> requested = requested();
        Snapshot taken = uncommitted;
        if (taken != null
                && requested.stream().noneMatch(snapshot -> snapshot.getId().equals(taken.getId()))) {
            uncommitted = null;
        }
        if (!pruning) {
            pruneInSync();
        }
        boolean due = !busy() && !resting && !pruning && !requested.isEmpty();
        if (due && incarnation.record().getTargetCommits() <= lastSerial) {
            // Any commit yields a new serial.
            return true;
        }
        if (due && mayTake()) {
            taking = true;
            // Flushing before the barrier keeps the pause short.
            replicas.sendToAll(Op.FLUSH, () -> incarnation.locks.claim(new Barrier(requested.getFirst())));
        }
        if (uncommitted != null) {
            commit.setTakenSnapshot(uncommitted);
        }
        if (!pruning) {
            recorded().stream()
                    .filter(this::doomed)
                    .filter(snapshot ->
                            replicas.inSync().stream().noneMatch(link -> link.snapshots.contains(snapshot.getSerial())))
                    .forEach(snapshot -> commit.addRemovedSnapshotIds(snapshot.getId()));
        }
        return commit.hasTakenSnapshot() || commit.getRemovedSnapshotIdsCount() > 0;
    }

    private boolean mayTake() {
        return incarnation.sweep.finished()
                && replicas.settled()
                && !incarnation.target.waitsForSpace()
                && !incarnation.membership.admitting()
                && !incarnation.record().hasRevert();
    }

    /** A revert that has begun needs its snapshot to the end. */
    private boolean doomed(Snapshot snapshot) {
        return snapshot.getDeleting()
                && !snapshot.getId().equals(incarnation.record().getRevert().getSnapshotId());
    }

    private void rest() {
        resting = true;
        incarnation.scope.schedule(RETRY, () -> {
            resting = false;
            incarnation.poke();
        });
    }

    private void pruneInSync() {
        if (replicas.inSync().stream().allMatch(link -> unwanted(link).isEmpty())) {
            return;
        }
        pruning = true;
        Countdown deletions = new Countdown(() -> {
            pruning = false;
            incarnation.poke();
        });
        replicas.inSync().forEach(link -> prune(link, deletions.step()));
        deletions.start();
    }

    /** Frees the copies of deleted snapshots, and those of attempts that were never committed. */
    void prune(Link link, Runnable next) {
        Countdown deletions = new Countdown(next);
        for (long serial : unwanted(link)) {
            Runnable deleted = deletions.step();
            link.snapshots.remove(serial);
            link.require(Op.DELETE_SNAPSHOT, serial, 0, 0, Unpooled.EMPTY_BUFFER, deleted);
        }
        deletions.start();
    }

    private List<Long> unwanted(Link link) {
        Set<Long> wanted = new HashSet<>(pins.keySet());
        if (busy()) {
            wanted.add(attemptedSerial);
        }
        recorded().stream().filter(snapshot -> !doomed(snapshot)).forEach(snapshot -> wanted.add(snapshot.getSerial()));
        return link.snapshots.stream()
                .filter(serial -> !wanted.contains(serial))
                .toList();
    }

    /** It holds the whole volume as a reader would: changes wait, and reads go on. */
    private final class Barrier extends RangeLocks.Claim {
        private final Snapshot request;

        Barrier(Snapshot request) {
            super(0, Long.MAX_VALUE, false);
            this.request = request;
        }

        /** Behind a write that waits for room, it would hold back the unmaps that could make some. It gives up instead. */
        @Override
        boolean passesPaused() {
            return true;
        }

        @Override
        void granted() {
            if (!mayTake()) {
                incarnation.scope.execute(this::release);
                return;
            }
            long serial = incarnation.record().getTargetCommits();
            Snapshot snapshot = request.toBuilder()
                    .setSerial(serial)
                    .setSizeBytes(incarnation.target.sizeBytes())
                    .build();
            attemptedSerial = serial;
            Countdown answers = new Countdown(() -> replicas.whenSettled(() -> conclude(snapshot)));
            for (Link link : replicas.inSync()) {
                Runnable answered = answers.step();
                link.call(Op.TAKE_SNAPSHOT, serial, 0, 0, reply -> {
                    if (reply.ok()) {
                        link.snapshots.add(serial);
                    } else if (reply.status() != ReplyStatus.NO_SPACE) {
                        link.fail("it could not take a snapshot");
                    }
                    answered.run();
                });
            }
            answers.start();
        }

        /** A snapshot is not worth a replica: if one has no room for it, it waits. */
        private void conclude(Snapshot snapshot) {
            if (everywhere(snapshot.getSerial())) {
                LOG.info("{}: took snapshot {}", incarnation.target.name(), snapshot.getName());
                lastSerial = snapshot.getSerial();
                uncommitted = snapshot;
                replicas.stopJoining();
                incarnation.rejoining.snapshotTaken(snapshot.getSerial());
            } else {
                incarnation.target.waitingFor(
                        "snapshot " + snapshot.getName() + " waits: a pool's catalog has no room; delete snapshots");
                rest();
            }
            release();
        }

        private void release() {
            taking = false;
            incarnation.locks.release(this);
            incarnation.poke();
        }
    }
}

package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.SnapshotCopy;
import io.stowage.protocol.v1.SnapshotSizes;
import io.stowage.store.Pool;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.UUID;
import java.util.function.Function;

/**
 * Keeps the sizes of one open pool's snapshots up to date. A count may read much from the disk, so one runs at a time,
 * replicas take turns, and each count is followed by a rest. While nothing is stale, it has no timer and reads nothing.
 */
final class SnapshotCounter {
    /** So counting takes at most a twentieth of the time. */
    private static final int REST_FACTOR = 19;

    /** A count that waited for a hanging disk must not stop the next for hours. */
    private static final Duration REST_MAX = Duration.ofMinutes(10);

    /** How long writes may go unnoticed by a snapshot that shares blocks beyond its neighbours. */
    private static final Duration POOL_VERSION_INTERVAL = Duration.ofMinutes(1);

    interface Listener {
        /** {@code otherSnapshots} says that the figures are those of another set of snapshots than before. */
        void sizesChanged(String replicaId, boolean otherSnapshots);
    }

    /** Any of a replica's layers may come to share blocks with any other in a revert, or in a rebuild. */
    private record History(LastRevert lastRevert, boolean inSync) {}

    private static final class Tracked {
        final StoredReplica head;
        final SnapshotCounts counts;
        History history = new History(LastRevert.getDefaultInstance(), false);
        boolean inRound;
        /** The label changed during the round, so another follows at once. */
        boolean again;

        Tracked(StoredReplica head, SnapshotCounts counts) {
            this.head = head;
            this.counts = counts;
        }
    }

    private final Loop loop;
    private final Pool pool;
    private final Function<StoredReplica, SortedMap<Long, StoredReplica>> snapshotsOf;
    private final Listener listener;
    private final Map<UUID, Tracked> replicas = new LinkedHashMap<>();
    private final Deque<Tracked> turns = new ArrayDeque<>();

    /** A count is running, or the timer will start one. */
    private boolean busy;

    private Loop.Timer timer = Loop.Timer.NONE;
    private long restUntilNanos;
    private long poolVersion;
    private long poolHash;
    private long poolHashedNanos;

    SnapshotCounter(
            Loop loop,
            Pool pool,
            Function<StoredReplica, SortedMap<Long, StoredReplica>> snapshotsOf,
            Listener listener) {
        this.loop = loop;
        this.pool = pool;
        this.snapshotsOf = snapshotsOf;
        this.listener = listener;
        restUntilNanos = loop.nanoTime();
        poolHashedNanos = loop.nanoTime();
    }

    SnapshotSizes sizesOf(StoredReplica head) {
        Tracked replica = replicas.get(head.id());
        return replica == null ? SnapshotSizes.getDefaultInstance() : replica.counts.sizes();
    }

    /**
     * The space that only snapshots use. What is used beyond the heads' blocks is always current, but includes the
     * heads' metadata. The counts leave that out, but lag, and are too high after a revert. So this is the lesser.
     */
    long poolSnapshotBytes() {
        long beyondHeads = pool.usedBytes();
        long counted = 0;
        boolean allCounted = true;
        for (Tracked replica : replicas.values()) {
            beyondHeads -= replica.head.mappedBytes();
            if (!snapshotsOf.apply(replica.head).isEmpty()) {
                allCounted &= replica.counts.sizes().hasHeldBytes();
                counted += replica.counts.sizes().getHeldBytes();
            }
        }
        return Math.max(0, allCounted ? Math.min(beyondHeads, counted) : beyondHeads);
    }

    /** The replica is new here, or has a new label, as it does after a snapshot was taken or deleted. */
    void check(StoredReplica head, ReplicaLabel label) {
        Tracked replica = replicas.computeIfAbsent(head.id(), _ -> new Tracked(head, new SnapshotCounts(pool)));
        History history = new History(label.getLastRevert(), ReplicaReports.inSync(label, head));
        if (!history.equals(replica.history)) {
            replica.history = history;
            replica.counts.allSharedAnew();
        }
        if (replica.inRound) {
            replica.again = true;
        } else {
            beginRound(replica);
        }
    }

    /** Notices writes. It only compares versions in memory, so the pool's regular probe can afford it. */
    void checkAll() {
        if (loop.nanoTime() - poolHashedNanos >= POOL_VERSION_INTERVAL.toNanos()) {
            poolHashedNanos = loop.nanoTime();
            long hash = hashOfPool();
            poolVersion += hash == poolHash ? 0 : 1;
            poolHash = hash;
        }
        for (Tracked replica : List.copyOf(replicas.values())) {
            if (!replica.inRound) {
                beginRound(replica);
            }
        }
    }

    /** Includes what is used, since a deleted replica gives up its blocks later. */
    private long hashOfPool() {
        long hash = pool.usedBytes();
        for (StoredReplica layer : pool.replicas()) {
            hash += (layer.id().getLeastSignificantBits() | 1) * (layer.mapVersion() + 1);
        }
        return hash;
    }

    void cloned(SnapshotCopy copy) {
        Tracked source = replicas.get(Ids.parse(copy.getReplicaId()));
        if (source != null) {
            source.counts.sharedAnew(copy.getSerial());
        }
    }

    void remove(StoredReplica head) {
        turns.remove(replicas.remove(head.id()));
        poolVersion++;
    }

    void close() {
        timer.cancel();
        replicas.clear();
        turns.clear();
    }

    private void beginRound(Tracked replica) {
        replica.inRound = true;
        replica.again = false;
        replica.counts.beginRound(snapshotsOf.apply(replica.head), replica.head, poolVersion);
        continueRound(replica);
    }

    private void continueRound(Tracked replica) {
        if (replica.counts.hasCountsLeft()) {
            turns.add(replica);
            scheduleCount();
            return;
        }
        SnapshotSizes before = replica.counts.sizes();
        replica.counts.endRound();
        replica.inRound = false;
        SnapshotSizes after = replica.counts.sizes();
        if (!after.equals(before)) {
            listener.sizesChanged(
                    replica.head.id().toString(), !after.getSerialsList().equals(before.getSerialsList()));
        }
        if (replica.again) {
            beginRound(replica);
        }
    }

    private void scheduleCount() {
        if (!busy && !turns.isEmpty()) {
            busy = true;
            timer = loop.schedule(Duration.ofNanos(Math.max(0, restUntilNanos - loop.nanoTime())), this::count);
        }
    }

    private void count() {
        Tracked replica = turns.poll();
        if (replica == null) {
            busy = false;
            return;
        }
        long beganNanos = loop.nanoTime();
        replica.counts.countNext(() -> {
            busy = false;
            long tookNanos = loop.nanoTime() - beganNanos;
            restUntilNanos = loop.nanoTime() + Math.min(REST_FACTOR * tookNanos, REST_MAX.toNanos());
            if (replica.equals(replicas.get(replica.head.id()))) {
                continueRound(replica);
            }
            scheduleCount();
        });
    }
}

package io.stowage.node;

import static java.util.Objects.requireNonNull;

import io.stowage.protocol.v1.SnapshotSizes;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of one replica's snapshots, and which of them must be counted again. Counts are made in rounds, and only a
 * finished round shows in {@link #sizes}.
 *
 * <p>A block normally belongs to an unbroken series of layers. So a snapshot's own size depends on its two neighbours
 * alone, and writes to the head concern only the newest snapshot. A clone or a revert breaks that rule: a layer
 * elsewhere then shares blocks that both neighbours lack. Such a snapshot is recognised by an own size below what its
 * neighbours explain, and is counted again whenever the pool has changed.
 */
final class SnapshotCounts {
    /** Keeps a round short, and bounds the writes of snapshots' statuses that follow it. */
    static final int OWN_SIZES_PER_ROUND_MAX = 32;

    /** A layer as it was when a count of it was planned. A later change makes the count stale. */
    private record Version(StoredReplica layer, long mapVersion) {
        static Version of(StoredReplica layer) {
            return new Version(layer, layer.mapVersion());
        }
    }

    /** One question to the store: a layer's bytes that the other lacks or, without another, its own bytes. */
    private static final class Count {
        final Version of;
        final @Nullable Version notIn;

        /** Null until the store has answered, and if it failed. */
        @Nullable
        Long bytes;

        Count(Version of, @Nullable Version notIn) {
            this.of = of;
            this.notIn = notIn;
        }

        boolean answers(Version layer, Version other) {
            return bytes != null && of.equals(layer) && other.equals(notIn);
        }
    }

    /**
     * A snapshot's own size, with the counts that tell what its neighbours explain.
     *
     * @param olderNotInThis null for the oldest snapshot, as is {@code olderNotInNewer}
     */
    private record OwnSize(
            Count own,
            Count notInNewer,
            @Nullable Count olderNotInThis,
            @Nullable Count olderNotInNewer,
            long poolVersion) {

        boolean isCurrent(Count presentNotInNewer, @Nullable Count presentOlderNotInThis, long presentPoolVersion) {
            return own.bytes != null
                    && notInNewer.equals(presentNotInNewer)
                    && Objects.equals(olderNotInThis, presentOlderNotInThis)
                    && (poolVersion == presentPoolVersion || own.bytes >= bytesInNeitherNeighbour());
        }

        /** What the newer layer lacks, less the part of it that the older one has. Never too low. */
        private long bytesInNeitherNeighbour() {
            Long lacked = notInNewer.bytes;
            Long olderOnly = olderNotInThis == null ? Long.valueOf(0) : olderNotInThis.bytes;
            Long olderLacked = olderNotInNewer == null ? Long.valueOf(0) : olderNotInNewer.bytes;
            return lacked == null || olderOnly == null || olderLacked == null
                    ? Long.MAX_VALUE
                    : lacked - (olderLacked - olderOnly);
        }
    }

    private final Pool pool;
    // By serial. The first has exactly the snapshots of the last round.
    private final SortedMap<Long, Count> notInNewer = new TreeMap<>();
    private final SortedMap<Long, OwnSize> ownSizes = new TreeMap<>();

    private final Deque<Count> round = new ArrayDeque<>();
    private SnapshotSizes sizes = SnapshotSizes.getDefaultInstance();

    SnapshotCounts(Pool pool) {
        this.pool = pool;
    }

    SnapshotSizes sizes() {
        return sizes;
    }

    /** A layer that is not a neighbour may now share this snapshot's blocks. */
    void sharedAnew(long serial) {
        ownSizes.remove(serial);
    }

    void allSharedAnew() {
        ownSizes.clear();
    }

    /** Plans the counts that are stale. {@code poolVersion} changes when anything in the pool has. */
    void beginRound(SortedMap<Long, StoredReplica> snapshots, StoredReplica head, long poolVersion) {
        notInNewer.keySet().retainAll(snapshots.keySet());
        ownSizes.keySet().retainAll(snapshots.keySet());
        List<Long> serials = new ArrayList<>(snapshots.keySet());
        Version newer = Version.of(head);
        for (long serial : serials.reversed()) {
            Version layer = Version.of(requireNonNull(snapshots.get(serial)));
            Count known = notInNewer.get(serial);
            if (known == null || !known.answers(layer, newer)) {
                notInNewer.put(serial, plan(layer, newer));
            }
            newer = layer;
        }
        int planned = 0;
        for (int i = serials.size() - 1; i >= 0 && planned < OWN_SIZES_PER_ROUND_MAX; i--) {
            Count next = requireNonNull(notInNewer.get(serials.get(i)));
            Count older = i == 0 ? null : notInNewer.get(serials.get(i - 1));
            OwnSize known = ownSizes.get(serials.get(i));
            if (known == null || !known.isCurrent(next, older, poolVersion)) {
                Count across = older == null ? null : plan(older.of, next.notIn);
                ownSizes.put(serials.get(i), new OwnSize(plan(next.of, null), next, older, across, poolVersion));
                planned++;
            }
        }
    }

    private Count plan(Version of, @Nullable Version notIn) {
        Count count = new Count(of, notIn);
        round.add(count);
        return count;
    }

    boolean hasCountsLeft() {
        return !round.isEmpty();
    }

    /** Makes the round's next count, unless one of its layers has been deleted since. */
    void countNext(Runnable done) {
        Count count = round.remove();
        StoredReplica.BytesDone counted = (status, bytes) -> {
            count.bytes = status == StoreStatus.OK ? bytes : null;
            done.run();
        };
        if (isGone(count.of) || (count.notIn != null && isGone(count.notIn))) {
            done.run();
        } else if (count.notIn == null) {
            count.of.layer().ownBytes(counted);
        } else {
            count.of.layer().bytesNotIn(count.notIn.layer().id(), counted);
        }
    }

    private boolean isGone(Version version) {
        return !version.layer().equals(pool.replica(version.layer().id()));
    }

    /** Keeps the last figures if a part of the sum is missing. The next round counts that part again. */
    void endRound() {
        SnapshotSizes.Builder counted = SnapshotSizes.newBuilder();
        for (Map.Entry<Long, Count> entry : notInNewer.entrySet()) {
            Long serial = entry.getKey();
            Long bytes = entry.getValue().bytes;
            if (bytes == null) {
                return;
            }
            counted.addSerials(serial).setHeldBytes(counted.getHeldBytes() + bytes);
            Optional.ofNullable(ownSizes.get(serial))
                    .map(size -> size.own().bytes)
                    .or(() -> Optional.ofNullable(sizes.getOwnBytesMap().get(serial)))
                    .ifPresent(own -> counted.putOwnBytes(serial, own));
        }
        sizes = counted.build();
    }
}

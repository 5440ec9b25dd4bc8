package io.stowage.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.SnapshotCopy;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/**
 * A replica's layers: the head, which has the volume's present content, and a copy of each snapshot. The store keeps
 * each layer as a {@link StoredReplica}, and they share blocks.
 */
final class Layers {
    private final StoredReplica head;
    private final Pool pool;
    private final SortedMap<Long, StoredReplica> snapshots = new TreeMap<>();
    private long growingToBytes;

    Layers(Pool pool, StoredReplica head) {
        this.pool = pool;
        this.head = head;
    }

    StoredReplica head() {
        return head;
    }

    static UUID idOf(SnapshotCopy copy) {
        return UUID.nameUUIDFromBytes((copy.getReplicaId() + "@" + copy.getSerial()).getBytes(UTF_8));
    }

    /**
     * Adds a copy that was found as its pool opened. If a power cut interrupted a repair of the copy, blocks that fail
     * their checksums are made bad rather than left unsure: a snapshot never changes, so other replicas can supply
     * them.
     */
    void adopt(long serial, StoredReplica copy) {
        snapshots.put(serial, copy);
        if (copy.sumsUnsure() || !copy.marks().isEmpty()) {
            copy.clearSumsUnsure(_ -> flushAndClearMarks(copy, _ -> {}));
        }
    }

    /** Must follow each repair of a snapshot's copy, since the target flushes and clears the marks of the head only. */
    static void flushAndClearMarks(StoredReplica copy, StoredReplica.Done done) {
        copy.openMarkWindow();
        copy.flush(status -> {
            copy.clearMarksBeforeWindow();
            done.done(status);
        });
    }

    StoredReplica get(long layer) throws MalformedFrameException {
        StoredReplica found = layer == Request.HEAD ? head : snapshots.get(layer);
        if (found == null) {
            throw new MalformedFrameException("the replica has no snapshot " + layer);
        }
        return found;
    }

    /** False once the layer's deletion has begun. */
    boolean has(StoredReplica layer) {
        return pool.replica(layer.id()) != null;
    }

    SortedMap<Long, StoredReplica> snapshots() {
        return Collections.unmodifiableSortedMap(snapshots);
    }

    List<Long> serials() {
        return List.copyOf(snapshots.keySet());
    }

    void grow(long sizeBytes, StoredReplica.Done done) {
        growingToBytes = Math.max(growingToBytes, sizeBytes);
        head.grow(sizeBytes, done);
    }

    /**
     * Copies the head as that snapshot. The store refuses a copy that is smaller than the head, so this asks for the
     * size that the head is growing to, and tries again if another growth began meanwhile.
     */
    void takeSnapshot(long serial, StoredReplica.Done done) {
        SnapshotCopy copy = SnapshotCopy.newBuilder()
                .setReplicaId(head.id().toString())
                .setSerial(serial)
                .build();
        byte[] label = ReplicaLabel.newBuilder().setSnapshotCopy(copy).build().toByteArray();
        long sizeBytes = Math.max(head.sizeBytes(), growingToBytes);
        pool.cloneReplica(head.id(), idOf(copy), head.volumeId(), sizeBytes, label, status -> {
            if (status == StoreStatus.FAILED && growingToBytes > sizeBytes) {
                takeSnapshot(serial, done);
                return;
            }
            StoredReplica taken = pool.replica(idOf(copy));
            if (taken != null) {
                snapshots.put(serial, taken);
            }
            done.done(status);
        });
    }

    /**
     * Gives the head the copy's blocks. The store marks nothing for that, so the marks come first: to a replica that
     * misses the revert, it is then a change like any other.
     *
     * @param changed at least the granules in which the two differ
     */
    void revert(StoredReplica copy, RoaringBitmap changed, byte[] label, StoredReplica.Done done) {
        head.addMarks(changed, status -> {
            if (status == StoreStatus.OK) {
                pool.revertReplica(head.id(), copy.id(), label, done);
            } else {
                done.done(status);
            }
        });
    }

    void deleteSnapshot(long serial, StoredReplica copy, StoredReplica.Done done) {
        snapshots.remove(serial);
        pool.deleteReplica(copy.id(), done);
    }

    /** The head goes last, so that no crash leaves a copy that belongs to nothing. */
    void deleteAll(StoredReplica.Done done) {
        StoreStatus[] worst = {StoreStatus.OK};
        Countdown copies = new Countdown(() -> {
            if (worst[0] == StoreStatus.OK) {
                pool.deleteReplica(head.id(), done);
            } else {
                done.done(worst[0]);
            }
        });
        new TreeMap<>(snapshots).forEach((serial, copy) -> {
            Runnable deleted = copies.step();
            deleteSnapshot(serial, copy, status -> {
                worst[0] = status == StoreStatus.OK ? worst[0] : status;
                deleted.run();
            });
        });
        copies.start();
    }
}

package io.stowage.replica;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.SnapshotCopy;
import io.stowage.store.Pool;
import io.stowage.store.StoredReplica;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The replicas that targets can open, each behind its {@link Fence}. */
public final class ReplicaHost {
    /** Is told whenever a target has stored a label on a replica. */
    public interface LabelListener {
        /** The label has another record or volume description than before. */
        void changed(StoredReplica replica);

        /** Only generations have changed, which happens every second on a busy replica. */
        default void generationRaised(StoredReplica replica) {}
    }

    private final Loop loop;
    private final LabelListener labelListener;
    /** By the replica's id. */
    private final Map<String, Fence> fences = new HashMap<>();

    public ReplicaHost(Loop loop, LabelListener labelListener) {
        this.loop = loop;
        this.labelListener = labelListener;
    }

    /** The replica's label, or null if it can't be read. */
    public static @Nullable ReplicaLabel labelOf(StoredReplica replica) {
        try {
            return ReplicaLabel.parseFrom(replica.label());
        } catch (InvalidProtocolBufferException e) {
            return null;
        }
    }

    /** The id under which a pool keeps that copy of a snapshot. */
    public static UUID idOf(SnapshotCopy copy) {
        return Layers.idOf(copy);
    }

    /**
     * Serves the replicas of a pool that has just opened, and returns them. A copy of a snapshot is returned only if
     * its replica is missing, so that it gets reported and is not lost from sight.
     */
    public List<StoredReplica> offerAll(Pool pool) {
        List<StoredReplica> replicas = new ArrayList<>();
        Map<SnapshotCopy, StoredReplica> copies = new LinkedHashMap<>();
        for (StoredReplica replica : pool.replicas()) {
            ReplicaLabel label = labelOf(replica);
            if (label != null && label.hasSnapshotCopy()) {
                copies.put(label.getSnapshotCopy(), replica);
            } else {
                replicas.add(replica);
                offer(pool, replica);
            }
        }
        copies.forEach((copy, stored) -> {
            Fence owner = fences.get(copy.getReplicaId());
            if (owner == null) {
                replicas.add(stored);
            } else {
                owner.layers().adopt(copy.getSerial(), stored);
            }
        });
        return replicas;
    }

    /** A replica whose label can't be read is never served, since it could not fence an old target. */
    public void offer(Pool pool, StoredReplica replica) {
        ReplicaLabel label = labelOf(replica);
        if (label != null) {
            fences.put(replica.id().toString(), new Fence(new Layers(pool, replica), label));
        }
    }

    /** The copies of snapshots that a served replica has now, by serial. */
    public SortedMap<Long, StoredReplica> snapshotsOf(StoredReplica replica) {
        Fence fence = fences.get(replica.id().toString());
        return fence == null ? Collections.emptySortedMap() : fence.layers().snapshots();
    }

    /** Ends the replica's stream, waits for its requests, and frees the replica with its copies of snapshots. */
    public void delete(Pool pool, StoredReplica replica, StoredReplica.Done done) {
        Fence fence = fences.get(replica.id().toString());
        withdraw(replica, "the replica is deleted");
        if (fence == null) {
            pool.deleteReplica(replica.id(), done);
        } else {
            fence.afterDraining(() -> fence.layers().deleteAll(done));
        }
    }

    /** Stops serving the replica, and ends its stream with that reason. */
    public void withdraw(StoredReplica replica, String reason) {
        Fence fence = fences.remove(replica.id().toString());
        if (fence != null) {
            fence.evict(reason);
        }
    }

    /** Serves one stream. A target on this node calls it directly. */
    public Port<Request> accept(Port<Reply> replies) {
        return new ReplicaSession(loop, fences::get, labelListener, replies);
    }
}

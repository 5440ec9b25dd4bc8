package io.stowage.replica;

import io.stowage.loop.Invariant;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeRecord;
import org.jspecify.annotations.Nullable;

/** Lets one stream at a time use a replica, and never one with an older record than the replica has seen. */
final class Fence {
    /** The stream that has the replica open. */
    interface Holder {
        /** Ends the stream, which must {@link Fence#release} the fence before this returns. */
        void hangUp(String reason);
    }

    private final Layers layers;
    /** The newest label, which may not be on disk yet. */
    private ReplicaLabel label;

    private @Nullable Holder holder;
    private int requestsInStore;
    private @Nullable Runnable whenDrained;

    Fence(Layers layers, ReplicaLabel stored) {
        this.layers = layers;
        this.label = stored;
    }

    Layers layers() {
        return layers;
    }

    ReplicaLabel label() {
        return label;
    }

    /**
     * Accepts the label as the newest. Returns false if its record is older than the newest one, or has as many commits
     * but another incarnation, which means that the record was restored from a backup and has gone another way since.
     */
    boolean advance(ReplicaLabel later) {
        VolumeRecord record = later.getRecord();
        VolumeRecord newest = label.getRecord();
        // A volume grows without a commit by its target, so only the size reveals a record from before the growth.
        boolean behind = record.getEpoch() < newest.getEpoch()
                || record.getTargetCommits() < newest.getTargetCommits()
                || record.getSizeBytes() < newest.getSizeBytes();
        boolean forked = record.getTargetCommits() == newest.getTargetCommits()
                && !record.getIncarnation().equals(newest.getIncarnation());
        if (behind || forked) {
            return false;
        }
        label = later;
        return true;
    }

    /** The store has this revert in its label, so every later label must have it too. */
    void reverted(LastRevert revert) {
        label = label.toBuilder().setLastRevert(revert).build();
    }

    /** Ends the stream that holds the replica, and continues when its requests have left the store. */
    void takeOver(Holder stream, Runnable drained) {
        evict("a newer stream opened the replica");
        holder = stream;
        afterDraining(drained);
    }

    /** Continues when the store has no request for this replica. Replaces whatever waited for that before. */
    void afterDraining(Runnable drained) {
        if (requestsInStore == 0) {
            drained.run();
        } else {
            whenDrained = drained;
        }
    }

    void evict(String reason) {
        if (holder != null) {
            holder.hangUp(reason);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A stream is its identity.
    void release(Holder stream) {
        if (holder == stream) {
            holder = null;
            whenDrained = null;
        }
    }

    void requestEntered() {
        requestsInStore++;
    }

    void requestLeft() {
        Invariant.check(requestsInStore > 0, "a request left the store that had not entered it");
        Runnable waiting = whenDrained;
        if (--requestsInStore == 0 && waiting != null) {
            whenDrained = null;
            waiting.run();
        }
    }
}

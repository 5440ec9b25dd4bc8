package io.stowage.replica;

import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeRecord;
import org.jspecify.annotations.Nullable;

/** Lets one stream at a time use a replica, and never one with an older record than the replica has seen. */
final class Fence {
    final Layers layers;
    /** The newest label, which may not be on disk yet. */
    private ReplicaLabel label;

    private @Nullable ReplicaSession holder;
    private int requestsInStore;
    private @Nullable Runnable whenDrained;

    Fence(Layers layers, ReplicaLabel stored) {
        this.layers = layers;
        this.label = stored;
    }

    ReplicaLabel label() {
        return label;
    }

    /** Remembers the label, unless its record is behind the newest one or on another line of history. */
    boolean advance(ReplicaLabel later) {
        VolumeRecord record = later.getRecord();
        VolumeRecord newest = label.getRecord();
        // Growth takes no target's commit, so only the size shows that a restored record lacks it.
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

    /** Ends the stream that holds the replica, and continues when its requests have left the store. */
    void takeOver(ReplicaSession session, Runnable drained) {
        evict("a newer stream opened the replica");
        holder = session;
        afterDraining(drained);
    }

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

    @SuppressWarnings("ReferenceEquality") // A session is its identity.
    void release(ReplicaSession session) {
        if (holder == session) {
            holder = null;
            whenDrained = null;
        }
    }

    void enter() {
        requestsInStore++;
    }

    void leave() {
        Runnable waiting = whenDrained;
        if (--requestsInStore == 0 && waiting != null) {
            whenDrained = null;
            waiting.run();
        }
    }
}

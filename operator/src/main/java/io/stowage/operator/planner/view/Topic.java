package io.stowage.operator.planner.view;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Origin;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Space;
import io.stowage.crds.VolumeRecord;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Something that volumes share, such as a pool's bytes or a node's rebuild slots. A volume may claim an amount of a
 * topic, and may wait for a topic to change.
 */
public record Topic(Type type, String id) {
    /** Any change that might let a replica be placed. */
    public static final Topic SPACE = new Topic(Type.SPACE, "");

    /** Any change in the state of any pool. */
    public static final Topic POOLS = new Topic(Type.POOLS, "");

    public enum Type {
        SPACE,
        POOLS,
        /** The state of a node's pools. */
        NODE,
        /** Reserved bytes, by pool UUID. */
        BYTES,
        /** Members and tombstones, by pool UUID. */
        REPLICAS,
        /** Members that are given up, by pool UUID. */
        GONE_REPLICAS,
        /** Rebuild slots, by the node of the replica that is rebuilt. */
        REBUILDS,
        /** Any change in the number of those. Unlike a slot, it wakes everyone who waits for it. */
        REBUILD_COUNT,
        /** Rebuilds that only move a replica, by the node that it moves to. They take no rebuild slot. */
        MOVES,
        /** Scrubs, by the node of the target. */
        SCRUBS,
        /** The state of a volume, by its name or its UUID. */
        VOLUME,
        /** The state of a snapshot's resource, by name. */
        SNAPSHOT,
        /** Records that have a snapshot, by its UUID. */
        RECORDED,
        /** Clones whose first replicas are being made from a snapshot, by its UUID. */
        CLONES;

        public Topic of(String id) {
            return new Topic(this, id);
        }
    }

    public boolean isSlot() {
        return type == Type.REBUILDS || type == Type.MOVES || type == Type.SCRUBS;
    }

    /** The amounts that a volume with this status claims. */
    public static Map<Topic, Long> claims(BlockVolumeStatus status) {
        Map<Topic, Long> held = new LinkedHashMap<>();
        Space.claims(status).forEach((poolId, bytes) -> held.put(Type.BYTES.of(poolId), bytes));
        for (String poolId : Space.claimedPoolIds(status)) {
            held.merge(Type.REPLICAS.of(poolId), 1L, Long::sum);
        }
        VolumeRecord record = status.record();
        if (record == null) {
            return held;
        }
        for (ReplicaStatus replica : status.replicas()) {
            if (replica.mayRebuild()) {
                Type slot = status.rebuildsOnlyToMove(replica) ? Type.MOVES : Type.REBUILDS;
                held.merge(slot.of(replica.node()), 1L, Long::sum);
            }
            if (replica.fate() == Fate.GONE) {
                record.member(replica.id())
                        .ifPresent(member -> held.merge(Type.GONE_REPLICAS.of(member.poolId()), 1L, Long::sum));
            }
        }
        record.snapshots().forEach(snapshot -> held.put(Type.RECORDED.of(snapshot.id()), 1L));
        Origin origin = status.origin();
        if (origin != null) {
            held.put(Type.CLONES.of(origin.snapshotId()), 1L);
        }
        Attachment attachment = record.attachment();
        ScrubStatus scrub = status.scrub();
        if (attachment != null && scrub != null && !scrub.running().isEmpty()) {
            held.put(Type.SCRUBS.of(attachment.node()), 1L);
        }
        return held;
    }
}

package io.stowage.simulator.world;

import io.stowage.simulator.faults.EarlierCopyFaults;

/** What is done to a cluster. Each is counted when it takes effect. */
public enum Fault {
    AGENT_KILLED(Area.PROCESS, 8),
    ALL_PROCESSES_KILLED(Area.PROCESS, 2),
    AGENT_STOPPED(Area.PROCESS, 3),
    AGENT_FROZEN(Area.PROCESS, 4),
    POWER_CUT_ONE(Area.POWER, 8),
    POWER_CUT_SOME(Area.POWER, 4),
    POWER_CUT_ALL(Area.POWER, 3),
    ROT(Area.DISK, 3),
    BAD_SECTOR(Area.DISK, 1),
    METADATA_ROT(Area.DISK, 1),
    POOL_FILLED(Area.DISK, 2),
    DISK_STALLED(Area.DISK, 2),
    DISK_FAILED(Area.DISK, 1),
    DISK_REPLACED(Area.DISK, 1),
    DISK_HUNG(Area.DISK, 1),

    STOPPED_POOL_PUT_BACK(Area.PAST, 2),
    RUNNING_POOL_PUT_BACK(Area.PAST, 2),
    SCRATCH_PUT_BACK(Area.PAST, 2),
    NODE_PUT_BACK(Area.PAST, 2),
    SOME_NODES_PUT_BACK(Area.PAST, 1),
    ALL_NODES_PUT_BACK(Area.PAST, 1),
    NODE_RESUMED_FROM_SNAPSHOT(Area.PAST, 2),
    DISK_CLONED(Area.PAST, 1),
    STREAM_BROKEN(Area.NETWORK, 8),
    STREAM_DELAYED(Area.NETWORK, 4),
    FRAME_DAMAGED(Area.NETWORK, 2),
    PARTITION(Area.NETWORK, 4),
    PARTITION_ONE_WAY(Area.NETWORK, 4),
    ASSIGNMENTS_DELAYED(Area.NETWORK, 4),
    WATCH_BROKEN(Area.NETWORK, 2),
    CONTROL_PLANE_KILLED(Area.CONTROL, 2),
    CONTROL_PLANE_FROZEN(Area.CONTROL, 1),
    API_SERVER_DOWN(Area.CONTROL, 2),
    CACHES_STALE(Area.CONTROL, 2),
    CLOCK_JUMPED_AHEAD(Area.CONTROL, 1),
    CLOCK_JUMPED_BACK(Area.CONTROL, 1),
    COMMIT_LOST(Area.CONTROL, 2),
    COMMIT_DELAYED(Area.CONTROL, 4),
    COMMIT_REPLY_LOST(Area.CONTROL, 4),
    FORCED_ATTACH(Area.BY_HAND, 5),
    DETACHED(Area.BY_HAND, 2),
    REPLICA_COUNT_CHANGED(Area.BY_HAND, 3),
    MIN_REPLICAS_CHANGED(Area.BY_HAND, 1),
    POOL_DRAINED(Area.BY_HAND, 2),
    POOL_FORGOTTEN(Area.BY_HAND, 1),
    SCRUB(Area.BY_HAND, 2),
    DEVICE_DISCARDED(Area.BY_HAND, 2),
    VOLUME_DELETED(Area.BY_HAND, 1),
    SNAPSHOT_ASKED(Area.BY_HAND, 8),
    SNAPSHOT_DELETED(Area.BY_HAND, 3),
    CLONED(Area.BY_HAND, 2),
    EXPANDED(Area.BY_HAND, 3),
    REVERT_ASKED(Area.BY_HAND, 4),
    // These two come between rounds of the others; see EtcdLoss.
    ETCD_RESTORED(Area.BY_HAND, 0),
    ETCD_EMPTIED(Area.BY_HAND, 0);

    public enum Area {
        PROCESS,
        POWER,
        DISK,
        /** See {@link EarlierCopyFaults}. */
        PAST,
        NETWORK,
        CONTROL,
        BY_HAND
    }

    public final Area area;

    /** How often it is chosen, in a run that has it. */
    public final int weight;

    Fault(Area area, int weight) {
        this.area = area;
        this.weight = weight;
    }

    public boolean byHand() {
        return area == Area.BY_HAND;
    }
}

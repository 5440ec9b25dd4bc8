package io.stowage.simulator.world;

/** The faults and administrator's actions that a run can inject. Each is counted when it takes effect. */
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
    HOST_FILLED(Area.DISK, 2),
    DISK_GROWN(Area.DISK, 1),
    POOL_SIZE_RAISED(Area.DISK, 1),
    PASSING_DISK_ERRORS(Area.DISK, 2),
    DISK_STALLED(Area.DISK, 2),
    DISK_FAILED(Area.DISK, 1),
    DISK_REPLACED(Area.DISK, 1),
    DISK_HUNG(Area.DISK, 1),

    STOPPED_POOL_PUT_BACK(Area.EARLIER_COPY, 2),
    RUNNING_POOL_PUT_BACK(Area.EARLIER_COPY, 2),
    SCRATCH_PUT_BACK(Area.EARLIER_COPY, 2),
    NODE_PUT_BACK(Area.EARLIER_COPY, 2),
    SOME_NODES_PUT_BACK(Area.EARLIER_COPY, 1),
    ALL_NODES_PUT_BACK(Area.EARLIER_COPY, 1),
    NODE_RESUMED_FROM_SNAPSHOT(Area.EARLIER_COPY, 2),
    DISK_CLONED(Area.EARLIER_COPY, 1),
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
    FORCED_ATTACH(Area.ADMIN, 5),
    DETACHED(Area.ADMIN, 2),
    REPLICA_COUNT_CHANGED(Area.ADMIN, 3),
    MIN_REPLICAS_CHANGED(Area.ADMIN, 1),
    POOL_DRAINED(Area.ADMIN, 2),
    POOL_FORGOTTEN(Area.ADMIN, 1),
    REPLICA_MOVED(Area.ADMIN, 4),
    REBALANCED(Area.ADMIN, 2),
    SCRUB(Area.ADMIN, 2),
    DEVICE_DISCARDED(Area.ADMIN, 2),
    VOLUME_DELETED(Area.ADMIN, 1),
    SNAPSHOT_ASKED(Area.ADMIN, 8),
    GROUP_ASKED(Area.ADMIN, 4),
    SNAPSHOT_DELETED(Area.ADMIN, 3),
    SNAPSHOT_LIMIT_CHANGED(Area.ADMIN, 2),
    CLONED(Area.ADMIN, 2),
    EXPANDED(Area.ADMIN, 3),
    REVERT_ASKED(Area.ADMIN, 4),
    // Never picked at random: a run injects these between rounds of the other faults.
    ETCD_RESTORED(Area.ADMIN, 0),
    ETCD_EMPTIED(Area.ADMIN, 0);

    public enum Area {
        PROCESS,
        POWER,
        DISK,
        /** A disk or a node is put back to an earlier copy of itself. */
        EARLIER_COPY,
        NETWORK,
        CONTROL,
        ADMIN
    }

    public final Area area;

    /** How often it is picked, relative to the other faults that a run has enabled. */
    public final int weight;

    Fault(Area area, int weight) {
        this.area = area;
        this.weight = weight;
    }

    public boolean isAdminAction() {
        return area == Area.ADMIN;
    }
}

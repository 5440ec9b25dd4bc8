package io.stowage.node;

/** Where a shard leaves the latest report on each of its pools, replicas or targets. The reports are immutable. */
interface ReportTable<R> {
    void put(String key, R report);

    /** Stops reporting on that key. The gateway is not told, but the next complete report lacks it. */
    void remove(String key);
}

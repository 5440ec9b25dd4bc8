package io.stowage.simulator.world;

/**
 * What is fixed about a cluster. The seed chooses the rest.
 *
 * @param delayNanosMax caps the usual delay of the disks, the network and the control plane
 * @param hasPlanner without a planner, a script writes the volumes' records itself
 */
public record ClusterSettings(
        int nodesWithPools, int nodesWithout, long diskBytes, long delayNanosMax, boolean hasPlanner) {
    private static final long DISK_BYTES = 10 << 20;

    /** A whole cluster, as slow as the seed makes it. */
    public static ClusterSettings of(int nodesWithPools, int nodesWithout) {
        return new ClusterSettings(nodesWithPools, nodesWithout, DISK_BYTES, Long.MAX_VALUE, true);
    }

    long capDelay(long nanos) {
        return Math.min(nanos, delayNanosMax);
    }
}

package io.stowage.store.check;

import io.stowage.store.open.PoolContents;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a check has found.
 *
 * @param summary null if the pool is too damaged to be opened
 * @param counts of all problems, for the kinds that occur
 * @param problems the first {@link #LISTED_PER_KIND_MAX} of each kind
 * @param notes what is no fault but worth knowing
 */
public record CheckReport(
        @Nullable Summary summary, Map<Problem.Kind, Long> counts, List<Problem> problems, List<String> notes) {
    public static final int LISTED_PER_KIND_MAX = 20;

    /**
     * The pool in figures. Blocks are of 4 KiB.
     *
     * @param replicas snapshots count too
     * @param retiredMaps of deleted or reverted replicas, and not yet freed
     * @param verifiedBlocks the data blocks that were read
     * @param unsureBlocks fail their checksums where a crash explains that
     */
    public record Summary(
            UUID poolId,
            long sizeBytes,
            PoolContents.Left left,
            int replicas,
            int retiredMaps,
            long dataBlocks,
            long metadataBlocks,
            long verifiedBlocks,
            long unsureBlocks) {}

    public boolean isSound() {
        return counts.isEmpty();
    }
}

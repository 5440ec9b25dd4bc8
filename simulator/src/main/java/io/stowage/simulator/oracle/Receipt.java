package io.stowage.simulator.oracle;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A consumer was told that a sector has some value, by an acknowledgement or by a read.
 *
 * @param holders the replicas that were in sync while the request ran
 * @param askedStep when the request began
 * @param step when it was answered
 */
public record Receipt(Pod pod, List<ReplicaModel> holders, long askedStep, long step) {
    /**
     * Whether the value may be lost. That takes a power cut on every holder, and the pod that got the receipt must
     * never see it.
     */
    boolean mayBeLostTo(@Nullable Pod viewer) {
        if (pod.equals(viewer)) {
            return false;
        }
        for (ReplicaModel holder : holders) {
            if (!holder.lostCacheSince(askedStep)) {
                return false;
            }
        }
        return true;
    }
}

package io.stowage.node;

import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Grows one open pool to the file size that is assigned to it, one attempt at a time. */
final class PoolGrowth {
    private static final Logger LOG = LoggerFactory.getLogger(PoolGrowth.class);

    private final Runnable changed;
    private long reachedBytes;
    private String error = "";
    private boolean growing;

    PoolGrowth(Runnable changed) {
        this.changed = changed;
    }

    /** The greatest assigned size that the pool is known to have. */
    long reachedBytes() {
        return reachedBytes;
    }

    /** Empty unless the last attempt failed, and its size is still wanted. */
    String error() {
        return error;
    }

    /** Starts an attempt if one is needed and none is running. So calling this now and then retries. */
    void follow(Pool pool, PoolAssignment assignment) {
        long wantedBytes = assignment.getFileSizeBytes();
        if (growing) {
            return;
        }
        if (wantedBytes <= reachedBytes) {
            error = "";
            return;
        }
        growing = true;
        pool.grow(wantedBytes, status -> ended(assignment, status));
    }

    private void ended(PoolAssignment assignment, StoreStatus status) {
        growing = false;
        if (status == StoreStatus.OK) {
            reachedBytes = assignment.getFileSizeBytes();
            error = "";
        } else {
            String cause = status == StoreStatus.NO_SPACE
                    ? "its filesystem or device has no room for that size, or does not allow it"
                    : "its disk failed";
            String now = assignment.getPath() + " cannot grow to " + assignment.getFileSizeBytes() + " bytes: " + cause;
            if (!now.equals(error)) {
                LOG.warn("pool {}: {}", assignment.getName(), now);
            }
            error = now;
        }
        changed.run();
    }
}

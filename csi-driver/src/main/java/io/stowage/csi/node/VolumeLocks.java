package io.stowage.csi.node;

import io.grpc.Status;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Polls;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Allows one operation at a time on each volume. An operation runs to its end even if its caller has gone. */
final class VolumeLocks {
    /** Long enough to wait out a sweep of the volume, or the publish for another pod. */
    private static final Duration WAIT_MAX = Duration.ofSeconds(10);

    private final Set<String> busy = ConcurrentHashMap.newKeySet();

    /** A client has a lock of its own, since it may wait for a server that is being staged on the same node. */
    static String clientKey(String volume) {
        return volume + "@client";
    }

    void run(String volume, Runnable operation) {
        if (!Polls.until(WAIT_MAX, () -> runIfFree(volume, operation))) {
            throw new Refusal(Status.Code.ABORTED, "an earlier operation on volume " + volume + " is still running");
        }
    }

    boolean runIfFree(String volume, Runnable operation) {
        if (!busy.add(volume)) {
            return false;
        }
        try {
            operation.run();
            return true;
        } finally {
            busy.remove(volume);
        }
    }
}

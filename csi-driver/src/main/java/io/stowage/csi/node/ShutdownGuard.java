package io.stowage.csi.node;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Host;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.nfs.NfsMounts;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** When the node shuts down, its agent stops for good, and I/O that waited for it would hang the shutdown. */
final class ShutdownGuard {
    private static final Logger LOG = LoggerFactory.getLogger(ShutdownGuard.class);
    private static final int RECOVERY_TIMEOUT_SECONDS = 5;
    private static final Duration SYNC_TIMEOUT = Duration.ofSeconds(10);

    private ShutdownGuard() {}

    /** Does nothing when only the node plugin stops, as in an upgrade. */
    static void onStop(Host host, Programs programs, List<String> volumes, NfsMounts nfs) {
        if ((volumes.isEmpty() && nfs.volumes().isEmpty()) || !host.shuttingDown()) {
            return;
        }
        LOG.info("the node is shutting down: I/O no longer waits for the agent");
        nfs.releaseAll();
        for (String volume : volumes) {
            IscsiSession.of(volume)
                    .filter(session -> !session.setRecoveryTimeout(RECOVERY_TIMEOUT_SECONDS))
                    .flatMap(IscsiSession::disk)
                    .ifPresent(disk -> attempt(() -> disk.failAllIo(programs)));
        }
        attempt(() -> programs.check(Command.of("sync").within(SYNC_TIMEOUT)));
    }

    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (Refusal e) {
            LOG.warn("{}", e.reason());
        }
    }
}

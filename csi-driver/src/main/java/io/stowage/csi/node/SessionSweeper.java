package io.stowage.csi.node;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Initiator;
import io.stowage.csi.node.host.IscsiSession;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks the iSCSI sessions periodically, and ends those that the kubelet will never unstage. It sends no unstage after
 * a failed stage, nor for a pod that hangs in I/O because its volume was moved away by force.
 */
final class SessionSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(SessionSweeper.class);

    private final AgentClient agent;
    private final Initiator initiator;
    private final Unstaging unstaging;
    private final Freezer freezer;
    private final VolumeLocks locks;
    private final EncryptedVolumes encrypted;
    /** The orphans of the last sweep. Failing a session's I/O cannot be undone, so it takes two sweeps in a row. */
    private Set<String> suspects = Set.of();

    SessionSweeper(
            AgentClient agent,
            Initiator initiator,
            Unstaging unstaging,
            Freezer freezer,
            EncryptedVolumes encrypted,
            VolumeLocks locks) {
        this.encrypted = encrypted;
        this.freezer = freezer;
        this.agent = agent;
        this.initiator = initiator;
        this.unstaging = unstaging;
        this.locks = locks;
    }

    void sweep() {
        Set<String> orphans = new HashSet<>();
        List<String> volumes = initiator.volumes();
        for (String volume : volumes) {
            IscsiSession.of(volume).ifPresent(session -> {
                session.disableTimeouts();
                if (session.loggedIn()) {
                    unstaging.resetAgentWait(volume);
                }
            });
            if (isOrphan(volume)) {
                orphans.add(volume);
            }
        }
        orphans.stream().filter(suspects::contains).forEach(volume -> locks.runIfFree(volume, () -> end(volume)));
        suspects = orphans;
        encrypted.pendingVolumes().forEach(volume -> locks.runIfFree(volume, () -> changePassphrase(volume)));
    }

    private void changePassphrase(String volume) {
        try {
            Staging.liveDisk(volume).ifPresent(disk -> encrypted.applyPending(volume, disk));
        } catch (Refusal e) {
            LOG.warn("cannot change the passphrase of volume {}: {}", volume, e.reason());
        }
    }

    private void end(String volume) {
        try {
            // Check again: the volume may have been staged anew before the lock was taken.
            if (isOrphan(volume)) {
                freezer.release(volume);
                unstaging.abandon(volume);
            }
        } catch (Refusal e) {
            LOG.warn("cannot end the orphaned session of volume {}: {}", volume, e.reason());
        }
    }

    /** A volume without a session counts too, as after a reboot: its node record still holds a secret to delete. */
    private boolean isOrphan(String volume) {
        Optional<IscsiSession> session = IscsiSession.of(volume);
        return session.isEmpty() || agent.ask(volume).invalidates(session.get());
    }
}

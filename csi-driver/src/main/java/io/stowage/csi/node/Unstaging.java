package io.stowage.csi.node;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.AwayTimers;
import io.stowage.csi.node.host.DiskHolders;
import io.stowage.csi.node.host.Initiator;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.ScsiDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Undoes staging. While the agent may come back it waits, to save cached writes. Otherwise it fails the disk's I/O. */
final class Unstaging {
    private static final Logger LOG = LoggerFactory.getLogger(Unstaging.class);

    private final Programs programs;
    private final AgentClient agent;
    private final Initiator initiator;
    private final Mounts mounts;
    private final DiskHolders holders;
    private final EncryptedVolumes encrypted;
    private final AwayTimers agentAway;

    Unstaging(
            Programs programs,
            AgentClient agent,
            Initiator initiator,
            Mounts mounts,
            DiskHolders holders,
            EncryptedVolumes encrypted,
            Duration agentWaitMax) {
        this.programs = programs;
        this.agent = agent;
        this.initiator = initiator;
        this.mounts = mounts;
        this.holders = holders;
        this.encrypted = encrypted;
        this.agentAway = new AwayTimers(agentWaitMax);
    }

    void unstage(String volume, Path point) {
        Optional<IscsiSession> session = IscsiSession.of(volume);
        Optional<ScsiDisk> disk = session.flatMap(IscsiSession::disk);
        if (disk.isPresent()) {
            if (disk.get().alive() && canFlush(volume, session.get(), disk.get())) {
                flushAndUnmount(volume, disk.get(), point);
            } else {
                failAllIo(volume, disk.get());
            }
        }
        if (mounts.at(point).filter(mount -> !mount.dead()).isPresent()) {
            throw Refusal.precondition("what is mounted at " + point + " is not volume " + volume);
        }
        mounts.unmount(point);
        disconnect(volume);
        encrypted.forgetPassphrase(volume);
    }

    /** Ends a session that can never work again. Its mounts stay, and fail I/O, until the kubelet removes them. */
    void abandon(String volume) {
        IscsiSession.of(volume).flatMap(IscsiSession::disk).ifPresent(disk -> failAllIo(volume, disk));
        disconnect(volume);
    }

    /** Forgets how long the volume's target has been away, once it is back or the session has ended. */
    void resetAgentWait(String volume) {
        agentAway.reset(volume);
    }

    /** Whether cached writes can still reach the volume. Throws a {@link Refusal} while the agent may yet come back. */
    private boolean canFlush(String volume, IscsiSession session, ScsiDisk disk) {
        if (agent.ask(volume).invalidates(session)) {
            return false;
        }
        if (session.loggedIn()) {
            resetAgentWait(volume);
            return true;
        }
        // Only a filesystem caches writes beyond the life of the pod.
        if (mounts.of(disk).stream().noneMatch(mount -> mount.isFilesystemOf(disk) && !mount.readOnly())) {
            checkUnpublished(
                    volume,
                    mounts.of(disk).stream()
                            .filter(mount -> mount.isDeviceFileOf(disk))
                            .toList());
            return false;
        }
        Duration left = agentAway.timeLeft(volume);
        if (left.isPositive()) {
            throw Refusal.unavailable("the agent does not serve volume " + volume + " now. Its cached writes are kept"
                    + " for another " + left.toSeconds() + " s; check the agent's pod on this node");
        }
        return false;
    }

    private void flushAndUnmount(String volume, ScsiDisk disk, Path point) {
        List<Mount> all = mounts.of(disk);
        checkUnpublished(
                volume,
                all.stream().filter(mount -> !mount.point().equals(point)).toList());
        if (!all.isEmpty()) {
            // Flush first. umount does not flush while another mount namespace has the filesystem, and the mount leaves
            // the table before its flush ends, so a retry would not wait for it.
            flush(volume, Command.of("sync", "--file-system", point.toString()).on(disk.path()));
            mounts.unmount(point);
        }
        // A mapping has a cache of its own, and passes the flush on to its disk.
        flush(volume, Command.of("sync", disk.top().path()).on(disk.path()));
        holders.removeMultipath(disk);
    }

    /** A flush that times out throws, and is retried. One that fails has lost its data, so it is only logged. */
    private void flush(String volume, Command sync) {
        Programs.Result result = programs.run(sync);
        if (result.status() != 0) {
            LOG.error("cached writes of volume {} may be lost: {}", volume, result.describe());
        }
    }

    private static void checkUnpublished(String volume, List<Mount> others) {
        if (!others.isEmpty()) {
            throw Refusal.precondition("volume " + volume + " is still mounted at "
                    + others.getFirst().point());
        }
    }

    private void failAllIo(String volume, ScsiDisk disk) {
        LOG.warn("the target of volume {} is gone: failing the I/O of {}, with any cached writes", volume, disk.path());
        disk.failAllIo(programs);
    }

    private void disconnect(String volume) {
        encrypted.close(volume);
        initiator.logOut(volume);
        initiator.forget(volume);
        resetAgentWait(volume);
        LOG.info("volume {} is logged out", volume);
    }
}

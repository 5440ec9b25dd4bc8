package io.stowage.csi.node;

import io.stowage.csi.Access;
import io.stowage.csi.FsType;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.DiskHolders;
import io.stowage.csi.node.host.Host;
import io.stowage.csi.node.host.Initiator;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Polls;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import io.stowage.csi.node.host.ScsiDisk;
import io.stowage.csi.node.luks.Passphrases;
import io.stowage.protocol.v1.Lun;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs in to an attached volume and mounts its filesystem. Each step checks what is there, so a stage can be repeated.
 */
final class Staging {
    private static final Logger LOG = LoggerFactory.getLogger(Staging.class);
    private static final Duration DISK_TIMEOUT = Duration.ofSeconds(30);
    /** An exit status of e2fsck from this one up means that errors remain. */
    private static final int FSCK_UNCORRECTED = 4;

    private final Programs programs;
    private final Host host;
    private final AgentClient agent;
    private final Initiator initiator;
    private final Mounts mounts;
    private final DiskHolders holders;
    private final Expansion expansion;
    private final EncryptedVolumes encrypted;
    private final Freezer freezer;

    Staging(
            Programs programs,
            Host host,
            AgentClient agent,
            Initiator initiator,
            Mounts mounts,
            DiskHolders holders,
            Expansion expansion,
            EncryptedVolumes encrypted,
            Freezer freezer) {
        this.programs = programs;
        this.host = host;
        this.agent = agent;
        this.initiator = initiator;
        this.mounts = mounts;
        this.holders = holders;
        this.expansion = expansion;
        this.encrypted = encrypted;
        this.freezer = freezer;
    }

    void stage(String volume, PublishContext context, Access access, Path point, Map<String, String> secret) {
        switch (agent.ask(volume)) {
            case AgentClient.Served served -> stage(volume, served.lun(), context, access, point, secret);
            case AgentClient.Ended ended -> throw ended.why();
            case AgentClient.Unknown unknown -> {
                // A restarted kubelet stages again what is staged, and that needs no agent.
                if (liveDisk(volume)
                        .filter(disk -> isMounted(disk, access, point))
                        .isEmpty()) {
                    throw unknown.why();
                }
            }
        }
    }

    /**
     * Makes sure that what a new pod gets is of the present attachment, and stages again if it is not. The kubelet does
     * not stage a volume that goes from pod to pod on its node. Only the agent can tell, so this needs the agent.
     */
    void refresh(
            String volume, Supplier<PublishContext> context, Access access, Path point, Map<String, String> secret) {
        Lun lun = switch (agent.ask(volume)) {
            case AgentClient.Served served -> served.lun();
            case AgentClient.Ended ended -> throw ended.why();
            case AgentClient.Unknown unknown -> throw unknown.why();
        };
        // Only a mount shows that a stage has ended, so a raw device is always staged again.
        boolean mounted = IscsiSession.of(volume)
                .filter(session -> !session.outdatedBy(lun))
                .flatMap(_ -> liveDisk(volume))
                .flatMap(disk -> mounts.at(point).filter(mount -> mount.isFilesystemOf(disk)))
                .isPresent();
        if (mounted) {
            liveDisk(volume).ifPresent(disk -> encrypted.updatePassphrase(volume, disk, secret));
        } else {
            stage(volume, lun, context.get(), access, point, secret);
        }
    }

    private void stage(
            String volume, Lun lun, PublishContext context, Access access, Path point, Map<String, String> secret) {
        if (!lun.getVolumeId().equals(context.volumeUuid())) {
            throw Refusal.precondition("volume " + volume + " has the UUID " + lun.getVolumeId() + ", but "
                    + context.volumeUuid() + " was attached: it was replaced. Start the pod anew");
        }
        ScsiDisk disk = connect(volume, lun);

        if (mounts.at(point).filter(Mount::dead).isPresent()) {
            mounts.unmount(point);
        }
        if (context.encrypted()) {
            unlock(volume, disk, context, access, secret);
        } else if (Passphrases.areIn(secret)) {
            LOG.warn("volume {} has a passphrase, but is not encrypted: its class lacks 'encrypted: \"true\"'", volume);
        }
        if (!isMounted(disk, access, point)) {
            freeFromHolders(disk, access.block());
            Formatter formatter = new Formatter(volume, mediumOf(disk), context);
            if (access.block()) {
                formatter.eraseMarker();
            } else {
                mount(disk, formatter, access, point);
            }
            LOG.info("staged volume {} from {}", volume, disk.path());
        }
        if (!access.block() && !access.readOnly()) {
            grow(disk, point);
        }
    }

    private void unlock(
            String volume, ScsiDisk disk, PublishContext context, Access access, Map<String, String> secret) {
        encrypted.closeOrphans(volume);
        if (disk.mapping().isPresent()) {
            encrypted.updatePassphrase(volume, disk, secret);
            encrypted.fillDisk(disk);
            return;
        }
        freeFromHolders(disk, false);
        retryIfClaimed(disk, () -> {
            encrypted.open(volume, disk, context, access, secret);
            return disk;
        });
    }

    private Medium mediumOf(ScsiDisk disk) {
        Medium stored = DiskMedium.of(programs, disk);
        return disk.mapping()
                .<Medium>map(mapping -> new DecryptedMedium(stored, DiskMedium.of(programs, mapping)))
                .orElse(stored);
    }

    static Optional<ScsiDisk> liveDisk(String volume) {
        return IscsiSession.of(volume).flatMap(IscsiSession::disk).filter(ScsiDisk::alive);
    }

    private ScsiDisk connect(String volume, Lun lun) {
        initiator.remember(volume);
        Optional<IscsiSession> earlier = IscsiSession.of(volume);
        if (earlier.isPresent()
                && (earlier.get().outdatedBy(lun) || liveDisk(volume).isEmpty())) {
            LOG.info("replacing a dead session of volume {}", volume);
            freezer.release(volume);
            earlier.get().disk().ifPresent(disk -> disk.failAllIo(programs));
            initiator.logOut(volume);
            earlier = Optional.empty();
        }
        IscsiSession session = earlier.orElseGet(() -> initiator.logIn(volume, lun));
        Polls.until(DISK_TIMEOUT, () -> readyDisk(session).isPresent());
        ScsiDisk disk = readyDisk(session)
                .orElseThrow(() -> Refusal.unavailable("the disk of volume " + volume + " did not appear within "
                        + DISK_TIMEOUT.toSeconds() + " s; see the node's kernel log"));
        if (disk.sizeBytes() < lun.getSizeBytes()) {
            disk.rescan(programs);
        }
        disk.checkIs(lun);
        session.disableTimeouts();
        return disk;
    }

    private static Optional<ScsiDisk> readyDisk(IscsiSession session) {
        return session.disk()
                .filter(disk -> session.loggedIn()
                        && disk.alive()
                        && disk.sizeBytes() > 0
                        && Files.exists(Path.of(disk.path())));
    }

    private boolean isMounted(ScsiDisk disk, Access access, Path point) {
        Optional<Mount> found = mounts.at(point);
        found.ifPresent(mount -> {
            boolean same = mount.isFilesystemOf(disk)
                    && !access.block()
                    && mount.readOnly() == access.readOnly()
                    && access.fsType()
                            .map(type -> type.toString().equals(mount.fsType()))
                            .orElse(true);
            if (!same) {
                throw Refusal.exists("another volume, or this one in another way, is mounted at " + point);
            }
        });
        return found.isPresent();
    }

    private void freeFromHolders(ScsiDisk disk, boolean raw) {
        holders.removeMultipath(disk);
        holders.checkFree(disk, raw);
    }

    private void mount(ScsiDisk disk, Formatter formatter, Access access, Path point) {
        try {
            Files.createDirectories(point);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Superblock superblock = retryIfClaimed(disk, () -> formatter.ensureFilesystem(access));
        if (superblock.damaged() && !access.readOnly() && mounts.of(disk).isEmpty()) {
            repair(disk.top());
        }
        List<String> options = new ArrayList<>(access.mountOptions());
        if (superblock.type() == FsType.XFS) {
            // A copy of a volume has the UUID of its source, and so has the dead mount of an earlier attachment.
            options.add("nouuid");
        }
        if (access.readOnly()) {
            options.add("ro");
        }
        retryIfClaimed(disk, () -> {
            mounts.mount(disk.top(), superblock.type().toString(), options, point);
            return point;
        });
        checkLabel(access, point);
    }

    /** mount drops the option in silence unless it finds SELinux enabled, and the kubelet then relabels no file. */
    private void checkLabel(Access access, Path point) {
        if (access.mountOptions().stream().anyMatch(option -> option.startsWith("context="))
                && host.hasSeLinux()
                && mounts.at(point).filter(Mount::labelled).isEmpty()) {
            mounts.unmount(point);
            throw Refusal.precondition("mount has left out the SELinux context. The node plugin's container needs a"
                    + " file /etc/selinux/config, which may be empty, and the node's /sys/fs/selinux");
        }
    }

    /** multipathd claims a disk a moment after it appears or changes, which can be in the middle of any step. */
    private <T> T retryIfClaimed(ScsiDisk disk, Supplier<T> step) {
        try {
            return step.get();
        } catch (Refusal e) {
            if (disk.holders().isEmpty()) {
                throw e;
            }
            freeFromHolders(disk, false);
            return step.get();
        }
    }

    private void repair(KernelDevice disk) {
        Result result = programs.run(
                Command.of("e2fsck", "-p", disk.path()).within(Programs.LONG).on(disk.path()));
        if (result.status() >= FSCK_UNCORRECTED) {
            throw Refusal.precondition("the filesystem has errors that need a person. Run 'e2fsck " + disk.path()
                    + "' in the node plugin's container (" + result.describe() + ")");
        }
    }

    /** A filesystem that cannot grow still has the user's data, so that does not fail the call. */
    private void grow(ScsiDisk disk, Path point) {
        try {
            expansion.fillDisk(disk, point);
        } catch (Refusal e) {
            LOG.warn("cannot grow the filesystem at {}: {}", point, e.reason());
        }
    }
}

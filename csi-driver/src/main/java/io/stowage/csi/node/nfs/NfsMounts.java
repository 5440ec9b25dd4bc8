package io.stowage.csi.node.nfs;

import com.google.common.collect.Comparators;
import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.Uninterruptibles;
import io.stowage.crds.NfsServers;
import io.stowage.csi.Access;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.AwayTimers;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Mounts volumes from their NFS servers, and gets rid of those mounts whether or not a server answers. The mounts are
 * hard, so nothing here touches one but through a program with a timeout.
 */
public final class NfsMounts {
    private static final Logger LOG = LoggerFactory.getLogger(NfsMounts.class);
    private static final String TYPE = "nfs4";
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(10);

    /** Each round fails the requests that wait, after which the kernel sends the next cached writes. */
    private static final int FORCED_ROUNDS = 5;
    /** Enough for a server to move to another node. */
    private static final Duration MOVE_TIME = Duration.ofSeconds(90);

    /**
     * A silent connection is given up after timeo × (retrans + 1), 30 s, which is well within a new server's grace period.
     * From the same port, connection tracking would lead the next one to the dead server again.
     */
    private static final List<String> OPTIONS =
            List.of("vers=4.1", "hard", "timeo=100", "retrans=2", "noresvport", "port=" + NfsServers.PORT);

    /** A class's other mount options are for the filesystem under the server. */
    private static final Pattern CLIENT_OPTION = Pattern.compile("nosuid|nodev|noexec|context=.*");

    private final Programs programs;
    private final Mounts mounts;

    /** Each has the volume's mount point. */
    private final MarkerFiles staged;

    private final AwayTimers serverAway;

    public NfsMounts(Programs programs, Mounts mounts, MarkerFiles staged, Duration serverWaitMax) {
        this.serverAway = new AwayTimers(Comparators.min(serverWaitMax, MOVE_TIME));
        this.programs = programs;
        this.mounts = mounts;
        this.staged = staged;
    }

    public boolean isAt(Path point) {
        return mounts.at(point).filter(mount -> mount.fsType().equals(TYPE)).isPresent();
    }

    /** The kubelet looks at the staging path before it unstages, and would hang there while the server is away. */
    public static Path pointIn(Path stagingPath) {
        return stagingPath.resolve("nfs");
    }

    public void stage(String volume, InetAddress server, Access access, Path stagingPath) {
        Path point = pointIn(stagingPath);
        serverAway.reset(volume);

        if (isAt(point)) {
            return;
        }
        if (mounts.at(stagingPath).isPresent()) {
            throw Refusal.exists("another volume, or this one in another way, is mounted at " + stagingPath);
        }
        try {
            Files.createDirectories(point);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> options = new ArrayList<>(OPTIONS);
        options.add("addr=" + InetAddresses.toAddrString(server));
        options.add(server instanceof Inet6Address ? "proto=tcp6" : "proto=tcp");
        access.mountOptions().stream().filter(CLIENT_OPTION.asMatchPredicate()).forEach(options::add);
        staged.put(volume, point.toString());
        Programs.Result result = programs.run(Command.of(
                        "mount",
                        "--no-canonicalize",
                        "--internal-only",
                        "--types",
                        TYPE,
                        "--options",
                        String.join(",", options),
                        "--source",
                        InetAddresses.toUriString(server) + ":/",
                        "--target",
                        point.toString())
                .on(subject(volume)));
        if (result.status() != 0) {
            throw Refusal.unavailable(
                    "cannot mount volume " + volume + " from its NFS server at " + InetAddresses.toAddrString(server)
                            + ". See 'stowage status', that the node's kernel has the module nfsv4, and the chart's nfs.extraClientCidrs ("
                            + result.describe() + ")");
        }
        LOG.info("mounted volume {} over NFS", volume);
    }

    /** Needs no server. Writes that are still cached wait for one, for a limited time. */
    public void unstage(String volume, Path stagingPath) {
        Path point = pointIn(stagingPath);
        if (isAt(point)) {
            if (!flush(volume, point)) {
                refuseWhilePatient(volume);
                failRequests(volume, point);
            }
            detach(point);
        }
        try {
            Files.deleteIfExists(point);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        serverAway.reset(volume);
        staged.remove(volume);
    }

    private void refuseWhilePatient(String volume) {
        Duration left = serverAway.timeLeft(volume);
        if (left.isPositive()) {
            throw Refusal.unavailable("the NFS server of volume " + volume
                    + " does not answer. Its cached writes are kept for another " + left.toSeconds() + " s");
        }
    }

    /** False if the server does not answer. A flush that fails has lost its data, so that is only logged. */
    private boolean flush(String volume, Path point) {
        try {
            Programs.Result result = programs.run(Command.of("sync", "--file-system", point.toString())
                    .within(ANSWER_TIMEOUT)
                    .on(subject(volume)));
            if (result.status() != 0) {
                LOG.error("cached writes of volume {} may be lost: {}", volume, result.describe());
            }
            return true;
        } catch (Refusal _) {
            return false;
        }
    }

    /** Takes the mount out of the table at once. The last one may then wait for the server, in a program that is left behind. */
    public void detach(Path point) {
        while (isAt(point)) {
            try {
                programs.check(Command.of("umount", "--no-canonicalize", "--internal-only", "--lazy", point.toString())
                        .within(ANSWER_TIMEOUT));
            } catch (Refusal e) {
                if (isAt(point)) {
                    throw e;
                }
            }
        }
    }

    /** Fails what waits for the server. A forced unmount does that, and in a namespace of its own it removes no real mount. */
    private void failRequests(String volume, Path point) {
        LOG.warn("the NFS server of volume {} is out of reach: failing its I/O, with any cached writes", volume);
        for (int round = 0; round < FORCED_ROUNDS; round++) {
            programs.run(Command.of(
                            "unshare",
                            "--mount",
                            "umount",
                            "--no-canonicalize",
                            "--internal-only",
                            "--force",
                            "--lazy",
                            point.toString())
                    .within(ANSWER_TIMEOUT));
        }
    }

    public List<String> volumes() {
        return staged.volumes();
    }

    private Optional<Path> pointOf(String volume) {
        return Optional.of(Path.of(staged.read(volume))).filter(this::isAt);
    }

    /** For a volume that was taken from this node: lets its pods end, unless its server still answers. */
    public void abandon(String volume) {
        pointOf(volume).filter(point -> !answers(volume, point)).ifPresent(point -> failRequests(volume, point));
    }

    private boolean answers(String volume, Path point) {
        try {
            return programs.run(Command.of("stat", "--file-system", point.toString())
                                    .within(ANSWER_TIMEOUT)
                                    .on(subject(volume)))
                            .status()
                    == 0;
        } catch (Refusal _) {
            return false;
        }
    }

    /** When the node shuts down, its network goes before its mounts. So all are flushed and removed now. */
    public void releaseAll() {
        volumes().stream()
                .map(volume -> Thread.ofVirtual().start(() -> release(volume)))
                .toList()
                .forEach(Uninterruptibles::joinUninterruptibly);
    }

    private void release(String volume) {
        pointOf(volume).ifPresent(point -> {
            try {
                if (!flush(volume, point)) {
                    failRequests(volume, point);
                }
                mounts.ofSameFilesystem(point).forEach(mount -> detach(mount.point()));
            } catch (Refusal e) {
                LOG.warn("cannot release volume {}: {}", volume, e.reason());
            }
        });
    }

    private static String subject(String volume) {
        return "the NFS mount of " + volume;
    }
}

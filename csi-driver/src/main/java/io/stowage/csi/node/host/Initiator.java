package io.stowage.csi.node.host;

import io.grpc.Status;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Programs.Result;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.Lun;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** Logs in to volumes and out of them with iscsiadm, and remembers which volumes those are. */
public final class Initiator {
    /** They override the host's iscsid.conf, whose defaults turn two minutes without the agent into I/O errors. */
    static final String SETTINGS = """
            node.startup = manual
            node.conn[0].startup = manual
            node.session.timeo.replacement_timeout = -1
            node.session.reopen_max = 0
            node.session.initial_login_retry_max = 2
            node.session.nr_sessions = 1
            node.session.scan = auto
            node.session.cmds_max = 256
            node.session.queue_depth = 128
            node.conn[0].timeo.login_timeout = 15
            node.conn[0].timeo.noop_out_interval = 10
            node.conn[0].timeo.noop_out_timeout = 30
            node.conn[0].iscsi.HeaderDigest = None
            node.conn[0].iscsi.DataDigest = None
            """;

    private static final int NO_OBJECTS_FOUND = 21;

    private final Programs programs;
    private final Iscsid iscsid;
    /** A file for each volume, from before its login until after its logout. Other sessions are not ours to end. */
    private final Path loginsDir;

    public Initiator(Programs programs, Iscsid iscsid, Path loginsDir) {
        this.programs = programs;
        this.iscsid = iscsid;
        this.loginsDir = loginsDir;
    }

    public List<String> volumes() {
        return KernelFiles.list(loginsDir, "*").stream().map(KernelFiles::name).toList();
    }

    public void remember(String volume) {
        try {
            Files.write(loginsDir.resolve(volume), new byte[0]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public IscsiSession logIn(String volume, Lun lun) {
        iscsid.ensureRunning();
        deleteRecord(volume);
        // Without a portal group tag, the record matches whichever the target reports.
        iscsiadm(volume, "--portal=" + lun.getPortal(), "--op=new").orThrow();
        completeRecord(volume, lun);
        Result login = iscsiadm(volume, "--login");
        if (login.status() != 0) {
            throw Refusal.unavailable("cannot log in to the agent at " + lun.getPortal() + ": " + login.describe());
        }
        return IscsiSession.of(volume)
                .orElseThrow(() -> Refusal.unavailable("the session ended right after its login"));
    }

    /** Logs out by target name, because session numbers and disk names are reused. */
    public void logOut(String volume) {
        if (IscsiSession.of(volume).isPresent()) {
            iscsid.ensureRunning();
            Result logout = iscsiadm(volume, "--logout");
            if (IscsiSession.of(volume).isPresent()) {
                throw Refusal.unavailable("cannot log out: " + logout.describe());
            }
        }
        deleteRecord(volume);
    }

    public void forget(String volume) {
        try {
            Files.deleteIfExists(loginsDir.resolve(volume));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void deleteRecord(String volume) {
        if (!recordFiles(volume).isEmpty()) {
            Result result = iscsiadm(volume, "--op=delete");
            if (result.status() != NO_OBJECTS_FOUND) {
                result.orThrow();
            }
        }
    }

    /**
     * Appends the settings and secrets to the node record's file, where the last line counts. Passing them to iscsiadm
     * would show the secrets to every process, as arguments.
     */
    private void completeRecord(String volume, Lun lun) {
        if (!(lun.getChapUser() + lun.getChapSecret()).matches("\\p{Graph}+")) {
            throw new Refusal(Status.Code.INTERNAL, "the agent's CHAP credentials do not fit in a node record");
        }
        String lines = SETTINGS
                + "node.session.auth.authmethod = CHAP\n"
                + "node.session.auth.username = " + lun.getChapUser() + "\n"
                + "node.session.auth.password = " + lun.getChapSecret() + "\n"
                // Mutual CHAP, because any process of the node could listen on the port while the agent is away.
                + "node.session.auth.username_in = " + lun.getChapUser() + "\n"
                + "node.session.auth.password_in = " + LunIdentity.targetSecret(lun.getChapSecret()) + "\n";
        List<Path> files = recordFiles(volume);
        if (files.size() != 1) {
            throw Refusal.precondition("expected one node record from iscsiadm in " + iscsid.recordDirectories()
                    + ", found " + files.size() + "; this build of open-iscsi keeps them elsewhere");
        }
        try {
            Files.setPosixFilePermissions(files.getFirst(), PosixFilePermissions.fromString("rw-------"));
            Files.writeString(files.getFirst(), lines, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A record is a file named after its portal, or after its interface in a directory named so. */
    private List<Path> recordFiles(String volume) {
        return iscsid.recordDirectories().stream()
                .map(directory -> KernelFiles.list(directory.resolve(LunIdentity.targetIqn(volume)), "*"))
                // Where both directories have it, one is a link to the other.
                .filter(portals -> !portals.isEmpty())
                .limit(1)
                .flatMap(List::stream)
                .flatMap(portal ->
                        Files.isDirectory(portal) ? KernelFiles.list(portal, "*").stream() : Stream.of(portal))
                .toList();
    }

    private Result iscsiadm(String volume, String... arguments) {
        Stream<String> node = Stream.of("--mode=node", "--targetname=" + LunIdentity.targetIqn(volume));
        return programs.run(
                iscsid.iscsiadm(Stream.concat(node, Stream.of(arguments)).toArray(String[]::new)));
    }
}

package io.stowage.csi.node.host;

import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.Lun;
import java.nio.file.Path;
import java.util.Optional;

/** A volume's iSCSI session, as the kernel shows it in {@code directory}. */
public record IscsiSession(Path directory) {
    private static final Path SESSIONS = Path.of("/sys/class/iscsi_session");

    public static Optional<IscsiSession> of(String volume) {
        String iqn = LunIdentity.targetIqn(volume);
        return KernelFiles.list(SESSIONS, "session*").stream()
                .filter(directory ->
                        KernelFiles.read(directory.resolve("targetname")).equals(iqn))
                .findFirst()
                .map(IscsiSession::new);
    }

    public boolean loggedIn() {
        return KernelFiles.read(directory.resolve("state")).equals("LOGGED_IN");
    }

    /** Each attachment has its own secret, so a session with another one will never be let in again. */
    public boolean outdatedBy(Lun lun) {
        String secret = KernelFiles.read(directory.resolve("password"));
        return !secret.isEmpty() && !secret.equals(lun.getChapSecret());
    }

    /** LUN 0, once the kernel has found it. */
    public Optional<ScsiDisk> disk() {
        return KernelFiles.list(directory.resolve("device"), "target*").stream()
                .flatMap(target -> KernelFiles.list(target, "*:*:*:0").stream())
                .flatMap(unit -> KernelFiles.list(unit.resolve("block"), "*").stream())
                .findFirst()
                .flatMap(ScsiDisk::at);
    }

    /** Makes I/O wait for the target for ever. It is repeated, because udev rules and multipathd set these too. */
    public void disableTimeouts() {
        if (!KernelFiles.read(directory.resolve("recovery_tmo")).equals("off")) {
            KernelFiles.write(directory.resolve("recovery_tmo"), "off");
        }
        disk().ifPresent(ScsiDisk::disableTimeouts);
    }

    /**
     * Makes I/O fail once the connection has been lost for this long. Returns false if it is lost already, because the
     * kernel then starts no timer.
     */
    public boolean setRecoveryTimeout(int seconds) {
        return KernelFiles.write(directory.resolve("recovery_tmo"), Integer.toString(seconds)) && loggedIn();
    }
}

package io.stowage.csi.node.host;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.Lun;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The SCSI disk of a session.
 *
 * @param directory in /sys, below the session's own, so it never comes to mean a later disk with the same name
 * @param number major:minor
 */
public record ScsiDisk(Path directory, String number) implements KernelDevice {
    private static final String COMMAND_TIMEOUT_SECONDS = "3600";
    private static final String RETRY_FOR_EVER = "-1";

    static Optional<ScsiDisk> at(Path directory) {
        return Optional.of(KernelFiles.read(directory.resolve("dev")))
                .filter(number -> !number.isEmpty())
                .map(number -> new ScsiDisk(directory, number));
    }

    /** Present while an encrypted volume is open. */
    public Optional<CryptMapping> mapping() {
        return allHolders().stream()
                .flatMap(holder -> CryptMapping.at(holder).stream())
                .findFirst();
    }

    /** The device that has the user's bytes: the mapping if there is one, or else the disk itself. */
    public KernelDevice top() {
        return mapping().<KernelDevice>map(mapping -> mapping).orElse(this);
    }

    /** Whether I/O can still succeed. The state "blocked" only delays it; all others but "running" fail it. */
    public boolean alive() {
        String state = attribute("state");
        return state.equals("running") || state.equals("blocked");
    }

    /** The devices that others have stacked on it. */
    public List<Path> holders() {
        return allHolders().stream()
                .filter(holder -> CryptMapping.at(holder).isEmpty())
                .toList();
    }

    private List<Path> allHolders() {
        return KernelFiles.list(directory.resolve("holders"), "*");
    }

    public void checkIs(Lun lun) {
        String expected = describe(
                LunIdentity.VENDOR, "naa." + LunIdentity.naa(UUID.fromString(lun.getVolumeId())), lun.getSizeBytes());
        String found = describe(attribute("vendor"), attribute("wwid"), sizeBytes());
        if (!found.equals(expected)) {
            throw Refusal.precondition(path() + " is not the volume: expected " + expected + ", found " + found
                    + ". Check that no other iSCSI target listens on " + lun.getPortal());
        }
    }

    void disableTimeouts() {
        KernelFiles.write(directory.resolve("device/timeout"), COMMAND_TIMEOUT_SECONDS);
        for (Path driver : KernelFiles.list(directory.resolve("device/scsi_disk"), "*")) {
            KernelFiles.write(driver.resolve("max_retries"), RETRY_FOR_EVER);
        }
    }

    /** Fails all waiting and later I/O, without the help of iscsid or the target. */
    public void failAllIo(Programs programs) {
        // Deleting a running disk would first wait for a cache flush. Offlining a blocked one would leave its queue
        // stopped, which only deleting it straight away undoes.
        if (!attribute("state").equals("blocked")) {
            KernelFiles.write(directory.resolve("device/state"), "offline\n");
        }
        Programs.Result result = trigger(programs, "delete");
        if (!attribute("state").isEmpty()) {
            result.orThrow();
        }
    }

    /** Makes the kernel ask for the size again. */
    public void rescan(Programs programs) {
        keepingReadOnly(programs, () -> trigger(programs, "rescan").orThrow());
    }

    /** Writes to a sysfs file from a child process, because the write can hang on the disk's I/O. */
    private Programs.Result trigger(Programs programs, String action) {
        Path file = directory.resolve("device").resolve(action);
        return programs.run(Command.of("dd", "of=" + file, "conv=nocreat,notrunc", "status=none")
                .reading("1")
                .on(file.toString()));
    }

    private String attribute(String name) {
        return KernelFiles.read(directory.resolve("device").resolve(name));
    }

    private static String describe(String vendor, String wwid, long sizeBytes) {
        return vendor + " " + wwid + " of " + sizeBytes + " bytes";
    }
}

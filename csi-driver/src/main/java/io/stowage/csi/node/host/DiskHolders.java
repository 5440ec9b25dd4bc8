package io.stowage.csi.node.host;

import io.stowage.csi.Refusal;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Devices that the host has stacked on a disk, which keep mkfs and mount away from it. */
public final class DiskHolders {
    private static final Logger LOG = LoggerFactory.getLogger(DiskHolders.class);

    private final Host host;

    public DiskHolders(Host host) {
        this.host = host;
    }

    /** Takes the disk back from multipathd, which claims every SCSI disk in some setups. It refuses a map in use. */
    public void removeMultipath(ScsiDisk disk) {
        for (Path holder : disk.holders()) {
            if (isMultipath(holder)) {
                LOG.info("removing the multipath map {} from {}", name(holder), disk.path());
                host.run("multipath", "-f", name(holder))
                        .filter(result -> result.status() != 0)
                        .ifPresent(result -> LOG.warn("{}", result.describe()));
            }
        }
    }

    /** The user of a raw device may stack what they like on it, so there only multipathd counts. */
    public void checkFree(ScsiDisk disk, boolean raw) {
        for (Path holder : disk.holders()) {
            String held = disk.path() + " is held by " + name(holder) + " (" + KernelFiles.name(holder) + ")";
            if (isMultipath(holder)) {
                throw Refusal.precondition(held + " of multipathd. Add 'blacklist { device { vendor \"STOWAGE\" } }',"
                        + " a line for each part, to the node's /etc/multipath.conf and run 'multipathd reconfigure'");
            }
            if (!raw) {
                throw Refusal.precondition(held + ". Remove that device, and keep the node's LVM and mdadm away from"
                        + " disks of the vendor STOWAGE");
            }
        }
    }

    private static boolean isMultipath(Path holder) {
        return KernelFiles.read(holder.resolve("dm/uuid")).startsWith("mpath-");
    }

    private static String name(Path holder) {
        String mapName = KernelFiles.read(holder.resolve("dm/name"));
        return mapName.isEmpty() ? KernelFiles.name(holder) : mapName;
    }
}

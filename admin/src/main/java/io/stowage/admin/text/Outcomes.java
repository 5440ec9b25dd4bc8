package io.stowage.admin.text;

import io.stowage.crds.BackupRestore;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import java.util.List;

/** What the command and the web page say when an action has ended. */
public final class Outcomes {
    public static final String BLOCKS_LOST =
            "some blocks have no good copy; reading them fails until they are written again";
    public static final String NO_VOLUME_CHOSEN = "the policy chooses no volume yet";

    private Outcomes() {}

    public static String volumeCreated(String name) {
        return "volume " + name + " created";
    }

    public static String volumeExpanded(String name) {
        return "volume " + name + " expanded";
    }

    public static String volumeChanged(String name) {
        return "volume " + name + " changed";
    }

    public static String volumeReverted(String name) {
        return "volume " + name + " reverted";
    }

    public static String volumeDeleted(String name) {
        return "volume " + name + " deleted";
    }

    public static String volumeScrubbed(String name, ScrubStatus scrub) {
        return "volume " + name + " scrubbed: " + Notes.of(scrub);
    }

    /** The claim is empty if none was made. */
    public static String volumeRestored(BackupRestore ready, String claim) {
        return "volume " + ready.name() + " is ready, with the data of "
                + ready.status().lastCopyOf() + " from backup " + ready.status().appliedId()
                + (claim.isEmpty() ? "" : "; its claim is " + claim);
    }

    public static String snapshotCreated(String name) {
        return "snapshot " + name + " created";
    }

    public static String snapshotDeleted(String name) {
        return "snapshot " + name + " deleted";
    }

    public static String poolCordoned(String name, boolean cancelled) {
        return "pool " + name + (cancelled ? " is no longer cordoned" : " cordoned");
    }

    public static String poolDrained(String name, boolean cancelled) {
        return "pool " + name + (cancelled ? " takes replicas again" : " drained");
    }

    public static String poolGrown(StoragePool pool) {
        return "pool " + pool.name() + " has a capacity of "
                + Sizes.approximate(pool.status().capacityBytes());
    }

    public static String poolDeleted(String name) {
        return "pool " + name + " deleted";
    }

    public static String replicasMoved(int count, boolean dryRun) {
        return (count == 0 ? "no replica" : count == 1 ? "1 replica" : count + " replicas")
                + (dryRun ? " would move" : " moved");
    }

    public static String poolsStayFull(List<String> pools) {
        return "these pools stay nearly full, as no other can take their replicas: " + String.join(", ", pools);
    }

    public static String policyCreated(String name, boolean replaced) {
        return "policy " + name + (replaced ? " set" : " created");
    }

    public static String policyDeleted(String name, boolean withSnapshots, int snapshots) {
        return "policy " + name + " deleted; snapshots " + (withSnapshots ? "deleted: " : "kept: ") + snapshots;
    }
}

package io.stowage.admin.text;

import io.stowage.crds.BlockSnapshot;

/** What the command and the web page say before they ask for a name to be typed. */
public final class Consequences {
    private Consequences() {}

    public static String ofDeletingVolume(String name) {
        return "This deletes volume " + name + " for good. Its snapshots and backups stay.";
    }

    public static String ofReverting(String volume, BlockSnapshot snapshot) {
        return "This discards what was written to volume " + volume + " since "
                + snapshot.status().takenAt() + ", unless a later snapshot has it.";
    }

    public static String ofDeletingSnapshot(BlockSnapshot snapshot) {
        return "This deletes snapshot " + snapshot.name() + " of volume "
                + snapshot.getSpec().volume() + " for good.";
    }

    public static String ofDeletingPool(String name) {
        return "This deletes the resource of pool " + name + ". Its disk stays as it is.";
    }

    public static String ofDeletingPolicy(String name, boolean withSnapshots, int snapshots) {
        return "This deletes policy " + name + (withSnapshots ? " and its snapshots (" + snapshots + ")" : "")
                + ". It makes no more backups, and those that it made stay.";
    }
}

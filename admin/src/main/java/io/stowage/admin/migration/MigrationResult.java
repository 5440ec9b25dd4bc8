package io.stowage.admin.migration;

/** How a migration has ended. Volumes are named by their PersistentVolumes. */
public sealed interface MigrationResult {
    /** The claim names another class than the volume if someone else has made it. */
    record Moved(String oldVolume, String newVolume, String claimClass) implements MigrationResult {}

    /** The claim had a volume of that class before. */
    record AlreadyThere(String volume) implements MigrationResult {}

    /** The failure says why the migration gave up, and is empty if the user asked for the rollback. */
    record RolledBack(String volume, String failure) implements MigrationResult {}
}

package io.stowage.admin.migration;

/** How a migration has ended. Volumes are named by their PersistentVolumes. */
public sealed interface MigrationResult {
    /** @param claimClass the class that the claim names, which is another if someone else made the claim */
    record Moved(String oldVolume, String newVolume, String claimClass) implements MigrationResult {}

    /** The claim had a volume of that class before. */
    record AlreadyThere(String volume) implements MigrationResult {}

    /** @param failure why the migration gave up; empty if the user asked for the rollback */
    record RolledBack(String volume, String failure) implements MigrationResult {}
}

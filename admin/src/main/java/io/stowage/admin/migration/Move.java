package io.stowage.admin.migration;

/** What came of one look at a migration. */
sealed interface Move {
    /** One write to the API server. */
    record Made(String what) implements Move {}

    record Blocked(String why) implements Move {}

    record Ended(MigrationResult result) implements Move {}
}

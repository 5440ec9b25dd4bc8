package io.stowage.loop;

/**
 * Checks what only a bug can break, also in production. What a check throws on the data loop halts the agent. Halting
 * is safe, since acknowledged writes survive a crash. Running on with broken state could corrupt them.
 */
public final class Invariant {
    private Invariant() {}

    /** The rule says what should have been true. */
    public static void check(boolean holds, String rule) {
        if (!holds) {
            throw new AssertionError("broken invariant: " + rule);
        }
    }
}

package io.stowage.operator.backup;

/** The task is not, or no longer, the caller's. */
final class StaleTask extends RuntimeException {
    private static final long serialVersionUID = 1;

    StaleTask(String why) {
        super(why);
    }
}

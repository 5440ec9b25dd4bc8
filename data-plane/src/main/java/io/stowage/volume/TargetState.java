package io.stowage.volume;

/**
 * Where a {@link Target} stands. It goes from Committing through Opening to Serving, and back to Committing whenever an
 * incarnation is lost. Requests run only in Serving. Until then they wait, unless the target is closed or has Ended.
 */
sealed interface TargetState {
    /** The states that have an incarnation. */
    sealed interface Incarnated extends TargetState {
        Incarnation incarnation();
    }

    /** The commit that starts an incarnation is due, or under way. */
    record Committing() implements TargetState {}

    /** The record is halted, or needs a feature that this agent lacks. Each new assignment is looked at again. */
    record Halted() implements TargetState {}

    record Opening(Incarnation incarnation) implements Incarnated {}

    record Serving(Incarnation incarnation) implements Incarnated {}

    /** The attachment is over, and requests fail. */
    record Ended() implements TargetState {}
}

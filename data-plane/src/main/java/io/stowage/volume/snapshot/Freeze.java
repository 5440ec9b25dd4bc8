package io.stowage.volume.snapshot;

import io.stowage.loop.Loop;
import io.stowage.loop.Scope;
import java.time.Duration;

/** The freeze of a volume's filesystem for one attempt at a snapshot. It ends with its scope at the latest. */
final class Freeze {
    /** How long a freeze may last from its order on, and how long the answer to its thaw may take. */
    static final Duration LIMIT = Duration.ofSeconds(30);

    private sealed interface State {
        /** No freeze was ordered, or its outcome is known. */
        record Over() implements State {}

        record Freezing(FreezePort.Thaw thaw, Runnable next) implements State {}

        record Frozen(FreezePort.Thaw thaw) implements State {}

        record Thawing() implements State {}
    }

    private final Scope scope;
    private final Runnable scheduleAdvance;
    private final Runnable cleanup = this::orderThaw;

    private State state = new State.Over();
    private Loop.Timer limit = Loop.Timer.NONE;
    private String problem = "";

    Freeze(Scope scope, Runnable scheduleAdvance) {
        this.scope = scope;
        this.scheduleAdvance = scheduleAdvance;
    }

    /** Continues when the filesystem is frozen, or there is a {@link #problem}. Writes must flow until then. */
    void start(FreezePort port, String volumeName, Runnable next) {
        state = new State.Freezing(port.freeze(volumeName, answer -> scope.execute(() -> frozen(answer))), next);
        scope.addCleanup(cleanup);
        limit = scope.schedule(
                LIMIT,
                () -> fail(
                        "freezing the filesystem and taking the snapshot took more than " + LIMIT.toSeconds() + " s"));
    }

    private void frozen(String answer) {
        if (!(state instanceof State.Freezing(FreezePort.Thaw thaw, Runnable next))) {
            return;
        }
        if (answer.isEmpty()) {
            state = new State.Frozen(thaw);
            next.run();
        } else {
            fail("the filesystem could not be frozen: " + answer);
        }
    }

    /** Ends a freeze that has lasted as long as it had to. Writes must flow, since a thaw writes too. */
    void thaw() {
        if (state instanceof State.Frozen) {
            orderThaw();
            limit = scope.schedule(
                    LIMIT, () -> fail("the node plugin did not confirm the thaw in " + LIMIT.toSeconds() + " s"));
        }
    }

    /** Thaws at once, and waits for no answer. */
    void fail(String why) {
        State before = state;
        if (before instanceof State.Over) {
            return;
        }
        orderThaw();
        finish(why);
        if (before instanceof State.Freezing freezing) {
            freezing.next().run();
        }
    }

    private void orderThaw() {
        FreezePort.Thaw thaw = switch (state) {
            case State.Freezing freezing -> freezing.thaw();
            case State.Frozen frozen -> frozen.thaw();
            case State.Thawing _, State.Over _ -> null;
        };
        if (thaw != null) {
            limit.cancel();
            state = new State.Thawing();
            thaw.thaw(answer -> scope.execute(() -> thawed(answer)));
        }
    }

    private void thawed(String answer) {
        if (state instanceof State.Thawing) {
            finish(answer.isEmpty() ? "" : "the filesystem did not stay frozen: " + answer);
        }
    }

    private void finish(String why) {
        state = new State.Over();
        problem = why;
        limit.cancel();
        scope.removeCleanup(cleanup);
        scheduleAdvance.run();
    }

    /** Whether {@link #problem} is final. */
    boolean over() {
        return state instanceof State.Over;
    }

    /** Empty if there has been none. */
    String problem() {
        return problem;
    }
}

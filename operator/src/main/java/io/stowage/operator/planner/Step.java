package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.resources.Event;
import java.util.List;

/** The one write, if any, that a resource needs next. */
sealed interface Step<S> {
    record AddFinalizer<S>() implements Step<S> {}

    record RemoveFinalizer<S>() implements Step<S> {}

    /** The events are published once the status is written. */
    record WriteStatus<S>(S status, List<Event> events) implements Step<S> {}

    record Delete<S>() implements Step<S> {}

    record CreateVolume<S>(BlockVolume volume) implements Step<S> {}

    record CreateSnapshot<S>(BlockSnapshot snapshot) implements Step<S> {}

    record None<S>() implements Step<S> {}

    static <S> Step<S> toward(S current, S wanted, List<Event> events) {
        return wanted.equals(current) ? new None<>() : new WriteStatus<>(wanted, List.copyOf(events));
    }
}

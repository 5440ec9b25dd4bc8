package io.stowage.operator.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.stowage.operator.work.SteadyClock;
import java.time.Duration;
import java.util.Set;

/** Passes the planner's wish for another look to the operator SDK. */
final class WakeupSource<R extends HasMetadata> extends AbstractEventSource<Void, R> {
    final OwedSteps owed = new OwedSteps(SteadyClock.SYSTEM);

    WakeupSource() {
        super(Void.class);
    }

    /** A wish before the start is not needed: the SDK then looks at every object. */
    void wake(String name) {
        if (isRunning()) {
            owed.owe(name, Duration.ZERO);
            getEventHandler().handleEvent(new Event(new ResourceID(name)));
        }
    }

    @Override
    public Set<Void> getSecondaryResources(R primary) {
        return Set.of();
    }
}

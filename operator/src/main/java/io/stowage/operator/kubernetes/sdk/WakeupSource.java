package io.stowage.operator.kubernetes.sdk;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import io.stowage.operator.work.SteadyClock;
import java.time.Duration;

/**
 * Turns the planner's wake-ups into events of the SDK. The SDK's informers cannot replace it: the planner reads its own
 * index, so a step must follow the change of that index, and only the index knows which volumes wait for which pools.
 */
final class WakeupSource<R extends HasMetadata> extends SimpleInboundEventSource<R> {
    private final OverdueSteps overdue = new OverdueSteps(SteadyClock.SYSTEM);

    OverdueSteps overdue() {
        return overdue;
    }

    /** A wake-up before the start can be dropped, since the SDK begins by reconciling every resource. */
    void wake(String name) {
        if (isRunning()) {
            overdue.expect(name, Duration.ZERO);
            propagateEvent(new ResourceID(name));
        }
    }
}

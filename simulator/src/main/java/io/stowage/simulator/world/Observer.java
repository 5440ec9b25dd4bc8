package io.stowage.simulator.world;

import io.stowage.protocol.v1.CommitRequest;
import io.stowage.store.Pool;
import java.util.function.Consumer;

/** Hears what happens to the machines' data. It lets the oracle follow a run, while the world knows nothing of it. */
public interface Observer {
    Observer NONE = new Observer() {};

    /** Passes on the pool that the machine's agent is to use. */
    default void poolOpened(Machine machine, Pool pool, Consumer<OpenPool> next) {
        next.accept(new OpenPool(pool));
    }

    default void powerCut(Machine machine) {}

    default void diskFailed(Machine machine) {}

    default void diskReplaced(Machine machine) {}

    /** Tells drops and joins from other commits. The observer does it, since it knows which replicas are in sync. */
    default ProtocolEvent classify(CommitRequest request) {
        return ProtocolEvent.COMMIT_SENT;
    }
}

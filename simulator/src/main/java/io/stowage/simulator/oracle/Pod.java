package io.stowage.simulator.oracle;

import io.stowage.simulator.world.Machine;

/** A consumer of a volume. It outlives its agent's restarts, and ends with its attachment or its node's boot. */
public record Pod(Machine machine, String attachmentId, String bootId) {
    /** Whether its machine has stayed up since the pod started. */
    public boolean sameBoot() {
        return machine.bootId().equals(bootId);
    }
}

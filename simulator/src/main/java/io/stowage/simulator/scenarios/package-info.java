/**
 * Whole runs: a random {@link io.stowage.simulator.scenarios.Simulation} or a scripted {@link
 * io.stowage.simulator.scenarios.Trap}. Each ends with the check that the cluster heals.
 */
@NullMarked
package io.stowage.simulator.scenarios;

import org.jspecify.annotations.NullMarked;

/**
 * Runs the production engine and control plane in one thread, under faults that a seed chooses, and checks the promises
 * after every step. {@link io.stowage.simulator.Simulator} is the entry point.
 *
 * <p>Each package uses only those before it: {@code initiator}, {@code world}, {@code trace}, {@code oracle}, {@code workload}, {@code faults}, {@code backups} and {@code
 * scenarios}.
 */
@NullMarked
package io.stowage.simulator;

import org.jspecify.annotations.NullMarked;

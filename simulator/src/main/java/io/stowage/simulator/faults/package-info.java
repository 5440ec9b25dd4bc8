/**
 * Picks faults and injects them. Every fault either ends by itself or is undone when the faults stop, so that the
 * cluster can be required to heal.
 */
@NullMarked
package io.stowage.simulator.faults;

import org.jspecify.annotations.NullMarked;

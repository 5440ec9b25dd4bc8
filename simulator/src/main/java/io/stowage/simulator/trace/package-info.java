/** Puts what the production code logs into a run's trace. */
@NullMarked
package io.stowage.simulator.trace;

import org.jspecify.annotations.NullMarked;

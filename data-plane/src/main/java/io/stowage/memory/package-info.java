/**
 * Decides who may hold data in memory. It only counts: it allocates nothing, has no clock, and runs on the data loop.
 *
 * <p>Invariants, checked in production: a budget never lends more than it has, and nobody gives back more than it took.
 */
@NullMarked
package io.stowage.memory;

import org.jspecify.annotations.NullMarked;

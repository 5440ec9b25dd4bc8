/**
 * What a pool does besides its callers' requests: it frees deleted maps, folds the space map, discards, and gathers
 * scattered pages.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Each job works in short steps that leave the pool consistent, and goes on after a crash from what the records
 *       say.
 *   <li>A map's blocks are freed only once its retirement is durable.
 *   <li>Only leased places are discarded, and blocks move only while no request is in flight.
 *   <li>A pool with nothing to do has no timer.
 * </ul>
 */
@NullMarked
package io.stowage.store.upkeep;

import org.jspecify.annotations.NullMarked;

/**
 * The offline check: walks every map of a pool that is not open, and compares what they own with the space map.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Nothing is written, to the disk or to the scratch.
 *   <li>Memory follows a budget. A pool with more places than that has bits for is checked in several passes.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The maps of a family are walked together, position by position, since only there may they share anything. So each
 * place is claimed once, and a second claim is a fault. The witnesses that edits rely on play no part in it.
 */
@NullMarked
package io.stowage.store.check;

import org.jspecify.annotations.NullMarked;

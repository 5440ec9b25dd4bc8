/**
 * Finds a pool's disk, tells what it holds, and opens it: formats or upgrades it if need be, replays, recovers, and wires
 * the parts.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A disk with anything else on it is never written to, unless the user has asked to wipe it. A pool is never
 *       wiped.
 *   <li>What was read is flushed before anything builds on it, since it may have been in the disk's cache only.
 *   <li>Both superblocks name this opening before the journal is written to.
 *   <li>An opening can be cut short at any step, and begun again.
 * </ul>
 */
@NullMarked
package io.stowage.store.open;

import org.jspecify.annotations.NullMarked;

/**
 * Which places are used, which may be handed out, and how much a pool may hold.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>The space map is its bitmaps, with the places taken and released since each was last folded. Only records
 *       change it, so taking or releasing a place never has to read the disk.
 *   <li>A released block is not reused or discarded until its release is durable. A released node's places wait until a
 *       checkpoint without it is durable, since the journal is replayed onto the last one.
 *   <li>A place is leased to one user at a time, and only a leased place is taken. Both are checked.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The lowest free place is used first, so a sparse file stays dense and the host's blocks are reused. Long writes get
 * a <em>segment</em>, which is an aligned run as long as a page. Scattered writes are packed into whatever is free.
 */
@NullMarked
package io.stowage.store.space;

import org.jspecify.annotations.NullMarked;

/**
 * The replicas of a pool, and the families of block maps that share nodes and blocks. Only the journal's records change
 * any of it.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A block belongs to one offset of one family, and a node to one position. So nothing is counted: the family's
 *       other maps say whether it is still needed.
 *   <li>A map gets blocks in two ways only: all of another map's when it is made, and new ones that no other has. What
 *       it has dropped never comes back. The choice of witnesses rests on that.
 *   <li>A map belongs to one replica, or is retired and waits to be freed. That is checked.
 * </ul>
 */
@NullMarked
package io.stowage.store.catalog;

import org.jspecify.annotations.NullMarked;

/**
 * Decides how a change is made, and writes its records: which nodes need a copy, which blocks are still shared, and
 * whether there is room.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>An edit first reads and asks for room, and only then adds records. So it is never blocked half done.
 *   <li>A node or a block changes in place only if no other map has it, and is released only by the last that does.
 *   <li>Only a page of format 1 has blocks with a place and no data. Of the pages that share one block of its table, a
 *       map gives up the earlier first, so the last one's release frees that block.
 *   <li>Whatever waits for room has asked for the commit, checkpoint or fold that makes some.
 * </ul>
 */
@NullMarked
package io.stowage.store.edit;

import org.jspecify.annotations.NullMarked;

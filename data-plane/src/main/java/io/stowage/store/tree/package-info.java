/**
 * Copy-on-write trees of nodes, and their cache. A replica is a tree whose leaves are pages; the space map is one whose
 * leaves are bitmaps. A look-up costs the tree's height, however many trees share its nodes.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Only a dirty node changes, and it is not on the disk. It becomes frozen when a checkpoint takes it, and clean
 *       once it is written. Both are checked.
 *   <li>The parents of a dirty node are dirty.
 *   <li>Only clean nodes that no waiting attempt has used are evicted, and never during an attempt.
 *   <li>A node that could not be read is not remembered as such, since the error may pass.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Any look-up may need the disk. Rather than have a callback for each, work is written as an {@link
 * io.stowage.store.tree.Attempt}: plain code that first looks and then changes, and that is run again from its start
 * when what it lacked has come.
 */
@NullMarked
package io.stowage.store.tree;

import org.jspecify.annotations.NullMarked;

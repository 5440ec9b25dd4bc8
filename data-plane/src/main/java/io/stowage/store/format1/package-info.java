/**
 * Pools of format 1: reading one, upgrading it in place, and serving the pages that it leaves behind.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Until its superblock is replaced, the pool is a whole one of format 1. The upgrade writes only to the idle log,
 *       to extents that are free, and to tables what format 1 would have written itself.
 *   <li>The new superblock follows a flush of all that it names.
 *   <li>From then on the extents' tables and the run table are never changed, only repaired. A change to an inherited
 *       page or index node makes an ordinary copy of it.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A full pool has no room for a page of each MiB, nor always for the index nodes of all its snapshots. The run table
 * holds the maps as compactly as the old log did, so it always fits there, and nodes are worked out from it when they are
 * needed.
 */
@NullMarked
package io.stowage.store.format1;

import org.jspecify.annotations.NullMarked;

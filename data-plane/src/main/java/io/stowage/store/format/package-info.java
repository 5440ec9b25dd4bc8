/**
 * Where things are on a pool's disk and in its scratch, and the I/O that all other parts share. A <em>place</em> is the
 * number of a 4 KiB block of the disk.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>All metadata is on the disk twice, and each copy says what it is and has a checksum.
 *   <li>A superblock is one sector, and its two copies are never written at the same time.
 *   <li>Only the last superblock lies at a place that follows from the disk's size.
 *   <li>Flushes run one at a time, and the first write or flush that fails ends the pool. A host without room and an
 *       error that passes are no failures.
 * </ul>
 */
@NullMarked
package io.stowage.store.format;

import org.jspecify.annotations.NullMarked;

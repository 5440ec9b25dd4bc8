/**
 * The checksums of metadata and of data blocks, and the digests that let data and its record share a flush.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>No data has the checksum of a hole or of a poisoned block.
 *   <li>A CRC32C finds damage. It never tells new data from old, since blocks that end in their own CRC32C all share
 *       one. That takes a digest.
 * </ul>
 */
@NullMarked
package io.stowage.store.checksums;

import org.jspecify.annotations.NullMarked;

/**
 * The dirty marks of replicas. Fine marks are on the heap, with a copy in the scratch. Coarse ones are in the catalog.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Each fine mark lies in a region with a coarse mark.
 *   <li>A region's coarse mark is durable before the first change in it touches the disk.
 *   <li>A coarse mark goes only after the data and the checksums of its region are durable.
 * </ul>
 */
@NullMarked
package io.stowage.store.marks;

import org.jspecify.annotations.NullMarked;

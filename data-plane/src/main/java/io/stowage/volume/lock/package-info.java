/**
 * The order of a volume's work on overlapping ranges: requests, repairs and the barrier of a snapshot.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Two claims that overlap are never granted together, unless both only read.
 *   <li>Overlapping claims are granted in the order of their arrival. But a rebuild, the sweep and a barrier pass
 *       a write that waits for room.
 *   <li>Only a granted claim is released, and only once.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Each replica's disk may reorder the requests that it has in flight. Two overlapping writes could then leave
 * different data on different replicas, and a read could see a write that is later undone. Holding the second request
 * back at the target prevents both, and replicas need no order of their own. Applications rarely overlap their
 * requests, so this rarely waits.
 */
@NullMarked
package io.stowage.volume.lock;

import org.jspecify.annotations.NullMarked;

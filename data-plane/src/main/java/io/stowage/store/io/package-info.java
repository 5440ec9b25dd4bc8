/**
 * An open pool and its replicas, as their callers see them: requests, their order, and their I/O.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A change is answered only once its records are in the scratch.
 *   <li>While a block is overwritten, the scratch has its new checksum and its page the old one.
 *   <li>Any other write goes to leased places, which no map has until the data is there.
 *   <li>A clone, a revert and a deletion find their replicas without a request in flight.
 *   <li>No caller's callback runs inside a call to the store.
 * </ul>
 */
@NullMarked
package io.stowage.store.io;

import org.jspecify.annotations.NullMarked;

/**
 * Which of a node's loops gets each pool, target and connection, and how a stream reaches a replica on another loop.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>A pool, a target and a connection each stay on one loop for as long as they last.
 *   <li>Only messages cross between loops, in order. A stream that crosses keeps every promise of a {@code Port}.
 *   <li>A pool's id is claimed by one loop at a time, so a copy of an open pool is refused on any loop.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>To a target, a replica on another loop is like one on another node, and fencing orders their streams in the same
 * way. So the engine needs no locks, and knows nothing of other loops. Nothing moves between loops, since a target
 * could only move by opening its volume again, which needs the control plane.
 */
@NullMarked
package io.stowage.node.routing;

import org.jspecify.annotations.NullMarked;

/**
 * The target's streams to its replicas.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A link sends nothing but its fence until the replica has answered that.
 *   <li>A link that is down stays down. Each of its unanswered requests gets one failed reply, in a later task.
 *   <li>A set has enough in-sync members to hold its content once it has first settled.
 *   <li>A change counts as done only while the set is <em>settled</em>: every replica that the record may count as in
 *       sync is up, and so has applied it.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>When a stream breaks, the target cannot know which of its last requests the replica applied. So a stream is never
 * resumed: the replica is dropped, and comes back on a new link through a rebuild, which compares the marked ranges.
 * That costs a commit for every broken connection, and saves sequence numbers and a log of requests to send again.
 *
 * <p>Apart from a bad block and a lack of room, every failure of a replica takes its link down: an error, a bad frame
 * or a missed deadline. So callers have one case to handle, and {@code membership} decides what to do about it.
 */
@NullMarked
package io.stowage.volume.link;

import org.jspecify.annotations.NullMarked;

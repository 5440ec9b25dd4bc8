/**
 * A volume's target: it serves one attachment, and keeps the volume's replicas equal.
 *
 * <p>{@link io.stowage.volume.Target} lasts as long as the attachment. Each time it opens the volume it makes an {@code
 * Incarnation}, which builds the parts in the packages below. Each package uses only those listed before it.
 *
 * <ul>
 *   <li>{@code link}: the streams to the replicas, and the set that a write must reach.
 *   <li>{@code lock}: the order of work on overlapping ranges.
 *   <li>{@code membership}: fencing, and the commits that drop and admit replicas.
 *   <li>{@code repair}: the sweep, rebuilds, scrubs, and the clearing of dirty marks.
 *   <li>{@code io}: the front end's reads, writes and flushes.
 *   <li>{@code snapshot}: taking, deleting, reading and reverting to snapshots.
 *   <li>{@code parity}: shards beside the replicas, and the fold that moves data into them.
 * </ul>
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A target has at most one incarnation, and the record names it before it opens any stream.
 *   <li>An incarnation serves only after it has fenced every replica that still counts as in sync.
 *   <li>When an incarnation ends, its links go down and none of its tasks runs again.
 *   <li>A request fails only when the attachment is over, or a block has no good copy. Any other fault is a pause.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Nothing here has a thread, a socket or a clock of its own. All of that comes through {@link
 * io.stowage.volume.TargetPorts}, so the simulator runs this very code, and a seed repeats a failure exactly.
 *
 * <p>There is one way to recover from anything worse than the loss of some replicas: discard the incarnation with all
 * its state, and open the volume as after a crash. That costs a commit and a short pause. In return no part has to undo
 * what it had half done, and the path that recovers is the one that every attach exercises.
 *
 * <p>When one part creates work for another, say by taking a link down, it only calls {@code scheduleAdvance}. Later in
 * the same turn of the loop, the incarnation calls every part, in a fixed order. So no commit starts in the middle of
 * another part's method.
 */
@NullMarked
package io.stowage.volume;

import org.jspecify.annotations.NullMarked;

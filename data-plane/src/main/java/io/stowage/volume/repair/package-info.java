/**
 * Work that makes replicas equal: the sweep after an opening, rebuilds, scrubs, and the repair of a bad block.
 *
 * <p>All of them go through a {@code RangeRepairer}. That of replicas runs a {@code RangeRepair}, which compares and
 * copies one locked range; the package {@code parity} has that of shards. A {@code PacedRangeScan}
 * feeds it ranges in the background. A new kind of repair needs a class that chooses the ranges, as {@code Scrub} does,
 * and a line in {@code Repairs}. docs/internals/repair.md lists all steps, also those outside this package.
 *
 * <p>A dropped replica comes back in these steps:
 *
 * <ol>
 *   <li>{@code RebuildScheduler} connects to it, once the planner allows a rebuild and its backoff is over.
 *   <li>{@code ReplicaRebuild} copies each snapshot that it lacks, and then the head, each with a {@code LayerCopy}.
 *       During the last copy the replica also takes the live writes.
 *   <li>It flushes, and {@code Membership} commits that it is in sync.
 * </ol>
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A range is locked against requests while it is repaired, and until a changed in-sync replica has flushed it.
 *   <li>Only in-sync replicas are sources. A block without a good copy is made unreadable on a joiner, never left as it
 *       was.
 *   <li>A dirty mark stays until every member has flushed its range, and the generation has been raised twice since.
 *   <li>No rebuild or scrub starts before the sweep has finished.
 *   <li>One replica is rebuilt at a time, and one of its layers at a time. That layer is pinned meanwhile, so that it
 *       is not freed.
 *   <li>Each step of a scan has its memory from the agent's budget before it starts.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A repair compares digests, and does not trust a list of what is missing. So it can be repeated after any crash,
 * too many marks cost only time, and one piece of code serves every kind of repair. The price is that both sides read
 * the range. Only a rebuild that has just made the joiner equal to a snapshot, or found holes on it, copies by a list.
 */
@NullMarked
package io.stowage.volume.repair;

import org.jspecify.annotations.NullMarked;

/**
 * A volume with parity: a sparse mirror over coded shards.
 *
 * <p>The volume's replicas are <em>hot</em>: they take every write, as a mirror's do, and a hole in them means "look in
 * the shards". The shards are <em>cold</em>. A <em>row</em> is k consecutive blocks of the volume and their m parity blocks,
 * one on each shard. The <em>fold</em> moves rows from hot to cold in the background.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A fold changes a cold row only while every in-sync replica durably holds all of it, so a torn row is never needed.
 *   <li>A row leaves hot only after every in-sync shard durably has its part.
 *   <li>A row with data has no hole in its parity. An unmap durably frees the parity first, then the data, then hot.
 *   <li>A cold row changes only under the exclusive lock of its blocks, and is read only after the sweep has made it
 *       consistent.
 *   <li>No shard has unflushed changes outside such a lock. So a power cut takes nothing from it that is needed.
 *   <li>The {@code HotMap} has every block that is newer in hot than in cold.
 *   <li>The volume's last, partial row is never folded.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Updating parity before the answer costs a read and a journal for each write, or leaves a write hole. Here the mirror
 * is that journal, and it also absorbs the overwrites. Shards are ordinary replicas to their agents, and a second
 * {@code ReplicaSet} to the target. So fencing, commits, marks, generations, snapshots and the steps of a rebuild are the
 * mirror's. docs/internals/parity.md has the rules, and the model that checks them.
 */
@NullMarked
package io.stowage.volume.parity;

import org.jspecify.annotations.NullMarked;

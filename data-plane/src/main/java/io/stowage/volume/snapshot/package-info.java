/**
 * A volume's snapshots: taking, deleting, reading, and reverting to one.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A snapshot is taken on every in-sync replica while no change is in flight, so all copies of it are equal.
 *   <li>One snapshot is taken at a time, and each has a higher serial than the one before.
 *   <li>The record names a snapshot's serial only after the replicas have it, and forgets it only after they have freed
 *       it.
 *   <li>No replica is admitted between a snapshot's barrier and its commit.
 *   <li>A revert's end is committed only after every in-sync replica has the new content durably.
 *   <li>A group's round is committed only if its release arrived during the very hold that it names.
 *   <li>Every hold and every freeze ends by a local timer, whatever the control plane and the node plugin do.
 *   <li>A pinned snapshot is not freed.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The record says which snapshots should exist, and the replicas are brought in line with it. Whatever a crash
 * leaves half done, the next incarnation finishes or frees, with no log of its own.
 *
 * <p>A revert is instant: each replica takes on the blocks of its own copy of the snapshot. It marks what that changes,
 * so the rules for writes cover every fault. It runs while the volume opens, when nothing else does.
 */
@NullMarked
package io.stowage.volume.snapshot;

import org.jspecify.annotations.NullMarked;

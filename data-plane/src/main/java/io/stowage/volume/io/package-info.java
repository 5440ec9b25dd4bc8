/**
 * The front end's requests, from {@link io.stowage.block.BlockDevice} to the replicas and back.
 *
 * <p>A write goes from {@code TargetDevice} into the {@code RequestQueue}. There its {@code ClientChange} locks the
 * range, has the {@code VolumeLayout} and {@code ReplicaSet} send it to every replica, and is acknowledged when all have answered.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Each request is answered exactly once, and never inside the call that submitted it.
 *   <li>Requests run on one incarnation at a time. After an opening they start again, in the order of their arrival.
 *   <li>A request touches a range only after the sweep has reconciled it.
 *   <li>A write or a flush is acknowledged only while at least minReplicas replicas are in sync.
 *   <li>A read returns data that passed its checksum, or an error.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A request is split from its attempts. The request keeps its data and its callback, and an attempt belongs to one
 * incarnation and vanishes with it. Repeating a write is harmless, since nobody has been told that it is done. So a
 * lost stream shows as a pause, with no retry logic in the requests themselves.
 */
@NullMarked
package io.stowage.volume.io;

import org.jspecify.annotations.NullMarked;

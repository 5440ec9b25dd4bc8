/**
 * Which replicas are in sync, as agreed with the control plane through the volume's record.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>The record changes only by a commit, a compare-and-set on its epoch, and an incarnation has one in flight at
 *       most.
 *   <li>The epoch of an incarnation's record only rises.
 *   <li>The record names at least one in-sync replica, and the target has a link for each that it names.
 *   <li>The survivors flush before a drop is committed, and the drop is committed before a write that the dropped
 *       replica missed is acknowledged.
 *   <li>A joiner takes live writes before it is admitted, and counts as in sync from the moment that its commit is
 *       sent.
 *   <li>A member's generation is remembered only after the member has stored it.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The control plane decides who is in sync, and not a vote among the replicas. So one surviving replica is enough to
 * go on, also out of two. The price is that a drop must wait for the control plane. While no replica fails, I/O does
 * not need it.
 *
 * <p>The order of the steps is the protocol, so it stands alone in {@code MembershipRules}, as pure functions that are
 * tested as tables. docs/internals/replication.md has the rules, and the model that checks them.
 */
@NullMarked
package io.stowage.volume.membership;

import org.jspecify.annotations.NullMarked;

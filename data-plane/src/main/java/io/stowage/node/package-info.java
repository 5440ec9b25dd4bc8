/**
 * A node's pools, replicas and targets, kept as its assignments say.
 *
 * <p>{@link io.stowage.node.Node} takes assignments, and gives reports, readiness and metrics. A
 * {@code Slice} on each data loop does the work, with a {@code PoolKeeper} for each pool, a {@code ReplicaKeeper} and a
 * {@code TargetKeeper}.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>A replica is freed only by an assignment to delete it, which names both its id and its volume's. A replica that
 *       is merely not assigned is kept and reported.
 *   <li>A replica has at most one creation or deletion under way. A pool is opened once at a time and closed once. Both
 *       are checked in production.
 *   <li>Two pools with the same id are never open together, since one is a copy of the other.
 *   <li>A volume has at most one assigned target here. A new attachment gets a new target.
 *   <li>Each watch begins with a complete report, and has one report in flight ({@code Reporter}).
 *   <li>Neither a bad assignment nor a failed pool stops the rest of the node.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Assignments and reports describe states, not events. After a restart or a lost connection, one complete message
 * each way makes up for all that was missed. Nothing here waits for the control plane.
 *
 * <p>A slice has its own loop, pools and connections ({@link io.stowage.node.SlicePorts}), so several run without
 * locks. {@code Node} runs on the control loop, which does no I/O of volumes. It sends each slice its part of the
 * assignments as a task, and gets reports and answers as tasks.
 *
 * <p>The package has no socket, thread or clock of its own. They come in through the ports, so the simulator runs this
 * very code.
 */
@NullMarked
package io.stowage.node;

import org.jspecify.annotations.NullMarked;

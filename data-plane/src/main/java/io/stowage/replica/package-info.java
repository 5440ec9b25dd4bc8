/**
 * The replication stream's messages, and the replica's side of a stream.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>At most one stream has a replica open. A newer one ends the older, and is answered only when the older one's
 *       requests have left the store, and its own label is stored and flushed ({@code Fence}, {@code ReplicaSession}).
 *   <li>The record in a replica's label never goes back, and neither does a generation ({@code Fence},
 *       {@code LabelMerge}). A replica whose label cannot be read is not served.
 *   <li>Requests reach the store in stream order, and only after {@code RequestChecks}. Nothing that a peer sends can
 *       halt the agent: a bad request ends its stream.
 *   <li>Each request that enters the store leaves it once. This is checked in production.
 *   <li>No list of changes makes a replica late: it is cut short instead, and says where ({@code ChangeScan}).
 *   <li>A copy of a snapshot is deleted before its replica, so no crash leaves one without an owner ({@code Layers}).
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A replica decides only which stream may use it. Ordering, membership and repair are the target's, so replicas
 * never talk to each other, and need no control plane to refuse an old target. A stream never resumes: after a break
 * neither side knows which requests arrived, and the dirty marks already say where replicas may differ.
 *
 * <p>A stream is two {@link io.stowage.replica.Port}s, which know nothing of sockets. The same code therefore serves a
 * target on this node by direct calls, a remote one through gRPC, and the simulator.
 */
@NullMarked
package io.stowage.replica;

import org.jspecify.annotations.NullMarked;

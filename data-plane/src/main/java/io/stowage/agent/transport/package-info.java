/**
 * Carries replication streams between agents over gRPC, within the agent's memory budget.
 *
 * <p>A request goes from an {@code OutgoingStream} through its {@code ReservationGate}, {@code MemoryQueue} and
 * {@code Outbox} to the wire, and from an {@code IncomingStream} through its {@code RequestAdmission} to the replica.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>A stream's requests reach the replica in the order in which they were sent, however long each waits for memory.
 *   <li>Beyond a small allowance for each stream, every payload is charged to a budget: until the socket has taken it,
 *       or until the disk has answered. That also holds after its stream has ended.
 *   <li>A stream never gives back more memory than it took, and leaves its connection once.
 *   <li>A peer that breaks the protocol loses its stream, and cannot halt the agent.
 *   <li>A stream is touched on its connection's loop only. The accounts are shared.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>gRPC brings TLS, keep-alive and many streams on one connection. Each message has a cost, so one message
 * carries all frames of a turn of the loop. Its flow control cannot bound a replica's memory, so a target reserves
 * memory before it sends; {@code Reservation} explains how. Accounts are kept for each peer and pool, so that a frozen
 * peer or a hung disk stalls only its own streams.
 */
@NullMarked
package io.stowage.agent.transport;

import org.jspecify.annotations.NullMarked;

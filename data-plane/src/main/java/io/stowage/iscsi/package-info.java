/**
 * The iSCSI target (RFC 7143). A {@code Connection} decodes PDUs and hands them to a {@code Login}, and then to a
 * {@code Session}. Each SCSI command becomes a {@code Command}, which runs on the logical unit. All of it runs on the
 * data loop.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>No command reaches a volume before its session has passed CHAP.
 *   <li>An initiator port has one session for each volume. A new login ends the old session first, so no old command
 *       can start after a new one.
 *   <li>A command runs once, and reaches the volume only after it has taken its memory from the budget. Both are
 *       checked.
 *   <li>Pings and aborts are answered while the volume pauses, and while commands wait for memory.
 *   <li>What an initiator can make the target hold is bounded by {@code Limits} and the budget. Bad input ends that
 *       connection, never the agent.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A session has one connection, at error recovery level 0. The initiator is on the same node, so a broken connection
 * nearly always means that the agent has restarted. The initiator then logs in again and resends its commands, and the
 * target has nothing to remember.
 *
 * <p>The socket is still read when memory is short, since an unanswered ping would make Linux drop the session. The
 * price is that immediate data may be dropped, and asked for again with an R2T.
 */
@NullMarked
package io.stowage.iscsi;

import org.jspecify.annotations.NullMarked;

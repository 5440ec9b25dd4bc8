/**
 * A volume as a SCSI disk (SPC-4, SBC-3), for any transport. {@code LogicalUnit} checks each {@code ScsiTask} and hands
 * it to the class that performs it. All of it runs on the data loop.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A task ends exactly once, even if it was aborted. Its transport frees its memory then, so a second end is
 *       checked for.
 *   <li>An aborted task starts no further change. A change that the device already has takes effect before any later
 *       command.
 *   <li>A command is validated before it has any effect, so the device gets only ranges within its size and limits.
 *   <li>COMPARE AND WRITE, ORWRITE and ORDERED commands have the medium to themselves: see {@code TaskGate}.
 *   <li>Commands that need no medium never wait for the volume, not even while it pauses.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The package sees a volume only as a {@code BlockDevice}, so it can be tested and fuzzed without replicas. The
 * device orders overlapping requests, so an abort never has to wait for I/O, which a pause could hold up for ever.
 *
 * <p>Reservations are kept in memory only. They end with the agent, and a request to keep them through a power loss is
 * refused.
 */
@NullMarked
package io.stowage.scsi;

import org.jspecify.annotations.NullMarked;

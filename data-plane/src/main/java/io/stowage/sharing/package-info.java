/**
 * Shared volumes: a {@link io.stowage.sharing.Forwarder} on each attached node passes SCSI commands to the one {@link
 * io.stowage.sharing.SharedTarget}, whose logical unit performs them all.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>A command runs only for a sharer of the target's newest record, whose present boot that record names.
 *   <li>A sharer has one stream. A new one first aborts what the last one began, and a forwarder sends nothing before its
 *       join is answered. So a command that was given up cannot land after a later one.
 *   <li>A command starts only under the {@link io.stowage.sharing.Lease}, unless it merely describes the unit.
 *   <li>A change of the reservations is committed before it is answered, and before a later command starts.
 *   <li>The end of a target fails no command. Its streams end, and the forwarders send again to the next.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Whole commands are forwarded, so that reservations, unit attentions and atomic commands have one place and one
 * implementation. The target's own node has a forwarder too, so no iSCSI session depends on where the target runs.
 */
@NullMarked
package io.stowage.sharing;

import org.jspecify.annotations.NullMarked;

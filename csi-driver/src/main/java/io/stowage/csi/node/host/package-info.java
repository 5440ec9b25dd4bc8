/**
 * The node's operating system: its programs, mounts, iSCSI sessions and SCSI disks.
 *
 * <p>These classes read the kernel's state anew each time, so a restarted plugin finds all that the last one left.
 * Whatever can hang on a paused disk runs in a child process, which can be abandoned where a thread could not.
 */
@NullMarked
package io.stowage.csi.node.host;

import org.jspecify.annotations.NullMarked;

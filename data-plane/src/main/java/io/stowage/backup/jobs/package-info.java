/**
 * Runs the backups and restores that the control plane assigns to this node's targets.
 *
 * <p>A job blocks on the network, so it has a virtual thread of its own, and reaches its volume through the data loop.
 * A task's next worker starts only after the last one has ended, with all its I/O. So a write of a stopped restore
 * cannot land in the middle of the next.
 */
@NullMarked
package io.stowage.backup.jobs;

import org.jspecify.annotations.NullMarked;

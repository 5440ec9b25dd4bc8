/** Backups in the simulator: the production writer, reader and pruner, over a simulated bucket and a simulated volume's snapshots. */
@NullMarked
package io.stowage.simulator.backups;

import org.jspecify.annotations.NullMarked;

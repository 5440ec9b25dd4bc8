/** Speaks SCSI to a simulated LUN. */
@NullMarked
package io.stowage.simulator.initiator;

import org.jspecify.annotations.NullMarked;

package io.stowage.scsi;

import io.stowage.block.BlockDevice;
import io.stowage.protocol.v1.ScsiReservations;

/** Where a shared volume's reservations outlast its target. */
public interface ReservationStore {
    ScsiReservations load();

    /** Answers once a later target would load these, or newer ones. That may be inside this call. */
    void save(ScsiReservations reservations, BlockDevice.Done done);
}

package io.stowage.scsi;

import io.stowage.block.BlockDevice;
import io.stowage.memory.Budget;
import java.util.UUID;

/** Where the agent offers volumes to initiators. Each data loop has its own, and calls it. */
public interface Exports {
    /** Offers the volume, and ends the sessions of an earlier export of the same name. */
    void add(Export export);

    /** The same for a shared volume. */
    void add(SharedExport export);

    /** Ends the volume's sessions. An unknown name is ignored. */
    void remove(String volumeName);

    /** One node's attachment of a shared volume, whose sessions take their memory from that group. */
    record SharedExport(String volumeName, String chapUser, String chapSecret, ScsiUnit unit, Budget.Group memory) {
        @Override
        public String toString() {
            return "SharedExport[" + volumeName + "]";
        }
    }

    /** One attachment. Its device pauses requests while the volume opens. */
    record Export(String volumeName, UUID volumeId, String chapUser, String chapSecret, BlockDevice device) {
        @Override
        public String toString() {
            return "Export[" + volumeName + "]";
        }
    }
}

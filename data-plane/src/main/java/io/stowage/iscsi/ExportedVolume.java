package io.stowage.iscsi;

import io.stowage.block.Exports.Export;
import io.stowage.memory.VolumeMemory;
import io.stowage.scsi.LogicalUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One iSCSI target: its logical unit, its sessions, and the memory that their commands may hold. */
final class ExportedVolume {
    final String targetName;
    final Export export;
    final LogicalUnit unit;
    /** By initiator port: what closes the connection of its session. */
    private final Map<String, Runnable> sessions = new HashMap<>();

    final VolumeMemory memory;

    ExportedVolume(VolumeMemory memory, String targetName, Export export) {
        this.memory = memory;
        this.targetName = targetName;
        this.export = export;
        unit = new LogicalUnit(targetName, export.volumeId(), export.device());
    }

    int sessionCount() {
        return sessions.size();
    }

    boolean hasSession(String initiatorPort) {
        return sessions.containsKey(initiatorPort);
    }

    void addSession(String initiatorPort, Runnable closeConnection) {
        sessions.put(initiatorPort, closeConnection);
    }

    /** Forgets a session whose connection has closed. */
    void removeSession(String initiatorPort) {
        sessions.remove(initiatorPort);
    }

    /** Closes the connection of the port's session, if it has one. */
    void endSession(String initiatorPort) {
        Runnable closeConnection = sessions.get(initiatorPort);
        if (closeConnection != null) {
            closeConnection.run();
        }
    }

    void endSessions() {
        List.copyOf(sessions.values()).forEach(Runnable::run);
    }
}

package io.stowage.iscsi;

import io.stowage.memory.VolumeMemory;
import io.stowage.protocol.LunIdentity;
import io.stowage.scsi.ScsiUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One iSCSI target: its logical unit, its sessions, and the memory that their commands may hold. */
final class ExportedVolume {
    final String targetName;
    final String volumeName;
    final String chapUser;
    final String chapSecret;
    final ScsiUnit unit;
    /** By initiator port: what closes the connection of its session. */
    private final Map<String, Runnable> sessions = new HashMap<>();

    final VolumeMemory memory;

    ExportedVolume(String volumeName, String chapUser, String chapSecret, ScsiUnit unit, VolumeMemory memory) {
        this.targetName = LunIdentity.targetIqn(volumeName);
        this.volumeName = volumeName;
        this.chapUser = chapUser;
        this.chapSecret = chapSecret;
        this.unit = unit;
        this.memory = memory;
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

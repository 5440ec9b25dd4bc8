package io.stowage.iscsi;

import io.stowage.block.Exports.Export;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.scsi.LogicalUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A target: its logical unit, its sessions, and the memory that their commands may hold. */
final class ExportedVolume {
    final String targetName;
    final Export export;
    final LogicalUnit unit;
    /** By initiator port. */
    final Map<String, Session> sessions = new HashMap<>();

    final VolumeMemory memory;

    ExportedVolume(Budget budget, String targetName, Export export) {
        memory = new VolumeMemory(budget);
        this.targetName = targetName;
        this.export = export;
        unit = new LogicalUnit(targetName, export.volumeId(), export.device());
    }

    @Nullable
    Session sessionOf(String initiatorPort) {
        return sessions.get(initiatorPort);
    }

    void endSessions() {
        List.copyOf(sessions.values()).forEach(Session::end);
    }
}

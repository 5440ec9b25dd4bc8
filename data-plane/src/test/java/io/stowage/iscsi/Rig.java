package io.stowage.iscsi;

import io.stowage.block.BlockDevice;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.protocol.LunIdentity;
import io.stowage.scsi.Exports;
import io.stowage.sim.SimLoop;
import java.util.UUID;

/** A portal with one volume, on a simulated clock. */
final class Rig {
    static final String TARGET = LunIdentity.targetIqn("data");
    static final String SECRET = "a-secret-of-some-length";

    final SimLoop loop = new SimLoop();
    final MemoryVolume volume = new MemoryVolume(loop);
    final Budget memory = AgentMemory.of(AgentMemory.DEFAULT_BYTES).commands();
    final Portal portal = new Portal(loop, memory, bug -> {
        throw new AssertionError(bug);
    });

    Rig() {
        export("data");
    }

    void export(String name) {
        export(name, volume);
    }

    void export(String name, BlockDevice device) {
        portal.add(new Exports.Export(name, new UUID(1, 2), "user", SECRET, device));
    }

    ScriptedInitiator connect(int isid) {
        return new ScriptedInitiator(this, isid);
    }

    ScriptedInitiator session(int isid, String... keys) {
        ScriptedInitiator initiator = connect(isid);
        initiator.logIn(keys);
        return initiator;
    }
}

package io.stowage.node;

import io.stowage.block.Exports;
import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.replica.ReplicaConnector;
import io.stowage.store.PoolOpener;
import io.stowage.volume.RecordKeeper;
import java.util.UUID;
import java.util.function.Supplier;

/** All that a node knows of the world. The agent supplies the real thing, and the simulator its own. */
public record NodePorts(
        String name,
        String bootId,
        Loop loop,
        PoolOpener pools,
        Exports exports,
        ReplicaConnector network,
        RecordKeeper records,
        ChapSecrets secrets,
        Supplier<UUID> newId,
        AgentMemory memory) {
    /** With the memory that the chart gives an agent. */
    public NodePorts(
            String name,
            String bootId,
            Loop loop,
            PoolOpener pools,
            Exports exports,
            ReplicaConnector network,
            RecordKeeper records,
            ChapSecrets secrets,
            Supplier<UUID> newId) {
        this(
                name,
                bootId,
                loop,
                pools,
                exports,
                network,
                records,
                secrets,
                newId,
                AgentMemory.of(AgentMemory.DEFAULT_BYTES));
    }
}

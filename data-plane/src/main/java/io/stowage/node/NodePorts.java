package io.stowage.node;

import io.stowage.block.ExportRoutes;
import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.volume.membership.CommitPort;
import io.stowage.volume.snapshot.FreezePort;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * What all parts of a node share. The agent supplies the real things, and the simulator its own.
 *
 * @param bootId changes when the machine reboots
 * @param control the loop of {@link Node}, and the only one that uses {@code routes} and {@code records}
 * @see SlicePorts
 */
public record NodePorts(
        String name,
        String bootId,
        Loop control,
        ExportRoutes routes,
        CommitPort records,
        FreezePort freezes,
        ChapSecrets secrets,
        Supplier<UUID> newId,
        AgentMemory memory) {}

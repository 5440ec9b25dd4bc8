package io.stowage.volume;

import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import io.stowage.replica.ReplicaConnector;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * All that a target knows of the world.
 *
 * @param bootId changes when this node reboots
 * @param local reaches this node's replicas
 * @param remote reaches the other nodes'
 * @param repairMemory for the background work of all the node's targets
 */
public record TargetPorts(
        String node,
        String bootId,
        Loop loop,
        RecordKeeper records,
        ReplicaConnector local,
        ReplicaConnector remote,
        Supplier<UUID> newId,
        Budget repairMemory) {}

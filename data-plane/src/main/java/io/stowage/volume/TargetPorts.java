package io.stowage.volume;

import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.replica.ReplicaConnector;
import io.stowage.volume.membership.CommitPort;
import io.stowage.volume.snapshot.FreezePort;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * All that a target uses of the world outside it. The simulator supplies its own.
 *
 * @param bootId changes when this node reboots
 * @param local reaches this node's replicas
 * @param remote reaches the other nodes'
 * @param memory shared by all the node's targets
 */
public record TargetPorts(
        String node,
        String bootId,
        Loop loop,
        CommitPort records,
        FreezePort freezes,
        ReplicaConnector local,
        ReplicaConnector remote,
        Supplier<UUID> newId,
        AgentMemory memory) {}

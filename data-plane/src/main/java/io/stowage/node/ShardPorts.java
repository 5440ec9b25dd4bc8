package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.replica.ReplicaConnector;
import io.stowage.store.PoolOpener;

/**
 * What one {@link Shard} has to itself. None of it is thread-safe, so all of it is used on the given loop only.
 *
 * @param network the shard's connections to other nodes
 */
public record ShardPorts(Loop loop, PoolOpener pools, ReplicaConnector network, AgentMemory memory) {}

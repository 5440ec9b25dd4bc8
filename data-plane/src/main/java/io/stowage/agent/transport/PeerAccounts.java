package io.stowage.agent.transport;

import io.stowage.loop.Loop;

import com.google.common.collect.MapMaker;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The memory accounts of incoming streams: a pair for each peer and pool, so that a frozen peer or a hung disk holds
 * only its own share. The maps are weak, so a pair lasts for as long as a stream refers to it. All loops share them.
 */
final class PeerAccounts {
    /**
     * @param receiving for the data of writes
     * @param serving for the data of reads
     */
    record Pair(Budget.Account receiving, Budget.Account serving) {}

    private record Key(Loop loop, SocketAddress peer, Optional<UUID> poolId) {}

    private final AgentMemory memory;
    private final Map<Key, Pair> pairs = new MapMaker().weakValues().makeMap();
    // A hung disk holds memory of all its peers at once, so a pool's accounts also have a limit as a group.
    private final Map<Optional<UUID>, Budget.Group> receivingByPool =
            new MapMaker().weakValues().makeMap();
    private final Map<Optional<UUID>, Budget.Group> servingByPool =
            new MapMaker().weakValues().makeMap();

    PeerAccounts(AgentMemory memory) {
        this.memory = memory;
    }

    /** The pool's id is null for a stream that names no replica that this node has yet. All those share one group. */
    Pair of(Loop loop, SocketAddress peer, @Nullable UUID poolId) {
        Optional<UUID> pool = Optional.ofNullable(poolId);
        return pairs.computeIfAbsent(
                new Key(loop, peer, pool),
                _ -> new Pair(
                        receivingByPool
                                .computeIfAbsent(pool, _ -> memory.receiving().newGroup())
                                .newAccount(loop), servingByPool
                                .computeIfAbsent(pool, _ -> memory.serving().newGroup())
                                .newAccount(loop)));
    }
}

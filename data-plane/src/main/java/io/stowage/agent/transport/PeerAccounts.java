package io.stowage.agent.transport;

import com.google.common.collect.MapMaker;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import java.util.Map;
import java.util.Objects;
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

    static final String AGENT_HEADER = "stowage-agent";

    private record Key(String peer, Optional<UUID> poolId) {}

    private final AgentMemory memory;
    private final Map<String, Pair> ofForwarders = new MapMaker().weakValues().makeMap();
    private final Map<Key, Pair> pairs = new MapMaker().weakValues().makeMap();
    // A hung disk holds memory of all its peers at once, so a pool's accounts also have a limit as a group.
    private final Map<Optional<UUID>, Budget.Group> receivingByPool =
            new MapMaker().weakValues().makeMap();
    private final Map<Optional<UUID>, Budget.Group> servingByPool =
            new MapMaker().weakValues().makeMap();

    PeerAccounts(AgentMemory memory) {
        this.memory = memory;
    }

    /** An agent of 0.1.0 sends no id, and has only one connection. */
    static String keyOf(GrpcServer.Peer peer) {
        return peer.identity().orElse("") + " "
                + Objects.requireNonNullElse(peer.headers().get(AGENT_HEADER), peer.address());
    }

    /** The pool's id is null for a stream that names no replica that this node has yet. All those share one group. */
    Pair of(Loop loop, String peer, @Nullable UUID poolId) {
        Optional<UUID> pool = Optional.ofNullable(poolId);
        return pairs.computeIfAbsent(
                new Key(peer, pool),
                _ -> new Pair(
                        receivingByPool
                                .computeIfAbsent(pool, _ -> memory.receiving().newGroup())
                                .newAccount(loop),
                        servingByPool
                                .computeIfAbsent(pool, _ -> memory.serving().newGroup())
                                .newAccount(loop)));
    }

    /** A forwarded command waits for other nodes' replicas, so it must not hold what those need for this node's. */
    Pair ofForwarder(Loop loop, String peer, String volumeId) {
        return ofForwarders.computeIfAbsent(
                peer + " " + volumeId,
                _ -> new Pair(
                        memory.commands().newAccount(loop), memory.commands().newAccount(loop)));
    }
}

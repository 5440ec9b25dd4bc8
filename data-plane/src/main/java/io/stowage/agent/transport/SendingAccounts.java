package io.stowage.agent.transport;

import com.google.common.collect.MapMaker;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import java.util.Map;
import java.util.UUID;

/**
 * The memory accounts of outgoing streams: one for each peer, so that a frozen one holds a single share, however many
 * loops and replicas use it. The map is weak, so an account lasts for as long as a connection refers to it.
 */
public final class SendingAccounts {
    private final Budget budget;
    private final Map<String, Budget.Account> byPeer =
            new MapMaker().weakValues().makeMap();
    private final String agentId = UUID.randomUUID().toString();

    public SendingAccounts(Budget budget) {
        this.budget = budget;
    }

    Budget.Account of(Loop loop, String node, String address) {
        return byPeer.computeIfAbsent(node + " " + address, _ -> budget.newAccount(loop));
    }

    /** By this, a peer knows that the connections of all loops are one agent's, and gives them one share too. */
    Map<String, String> headers() {
        return Map.of(PeerAccounts.AGENT_HEADER, agentId);
    }
}

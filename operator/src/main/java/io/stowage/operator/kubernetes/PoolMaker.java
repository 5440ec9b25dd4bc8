package io.stowage.operator.kubernetes;

import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.resources.Event;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the pools that the rules want on a node, when its agent connects or its labels change. It never deletes a
 * pool, and changes one only to raise its size to its rule's.
 *
 * <p>Only an agent's own gateway learns its disks, so every operator runs a PoolMaker, and not just the leader, which
 * alone runs the operator SDK. They all derive the same names.
 */
final class PoolMaker implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(PoolMaker.class);
    private static final Duration RETRY = Duration.ofSeconds(5);

    private final ResourceStore store;
    private final List<PoolRule> rules;
    private final Map<String, NodeFacts> nodes = new ConcurrentHashMap<>();
    private final Map<String, List<String>> disksByNode = new ConcurrentHashMap<>();
    private final Map<String, StoragePoolSpec> pools = new ConcurrentHashMap<>();
    private final Set<String> queuedNodes = ConcurrentHashMap.newKeySet();
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final ScheduledThreadPoolExecutor worker = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().name("pool-maker").daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());

    private PoolMaker(ResourceStore store, List<PoolRule> rules) {
        this.store = store;
        this.rules = rules;
    }

    static PoolMaker start(ResourceStore store, List<PoolRule> rules) {
        PoolMaker maker = new PoolMaker(store, rules);
        try {
            maker.subscriptions.add(store.pools().watch(maker.new PoolWatcher()));
            maker.subscriptions.add(store.watchNodes(maker.new NodeWatcher()));
        } catch (RuntimeException e) {
            maker.close();
            throw e;
        }
        return maker;
    }

    void agentReported(String node, List<String> disks) {
        disksByNode.put(node, List.copyOf(disks));
        queue(node, Duration.ZERO);
    }

    @Override
    public void close() {
        subscriptions.forEach(Subscription::close);
        worker.shutdownNow();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    private void queue(String node, Duration delay) {
        if (queuedNodes.add(node)) {
            worker.schedule(() -> makePools(node), delay.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void makePools(String node) {
        queuedNodes.remove(node);
        NodeFacts facts = nodes.get(node);
        List<String> disks = disksByNode.get(node);
        if (facts == null || disks == null) {
            return;
        }
        for (PoolRule rule : rules) {
            try {
                rule.poolsFor(facts, disks).forEach(pool -> make(rule, pool));
            } catch (RuntimeException e) {
                log.warn("cannot make the pools of rule {} on {}: {}", rule.name(), node, e.getMessage());
                queue(node, RETRY);
            }
        }
    }

    private void make(PoolRule rule, StoragePool pool) {
        StoragePoolSpec spec = pool.getSpec();
        boolean taken = pools.containsKey(pool.name())
                || pools.values().stream()
                        .anyMatch(other ->
                                other.node().equals(spec.node()) && other.path().equals(spec.path()));
        if (taken) {
            grow(rule, pool);
            return;
        }
        try {
            StoragePool made = store.pools().create(pool);
            // A later rule may match the same disk before the watch tells of this pool.
            pools.putIfAbsent(made.name(), spec);
            store.publish(made, Event.normal("Created", "made for " + spec.path() + " by the rule " + rule.name()));
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.EXISTS) {
                throw e;
            }
            pools.putIfAbsent(pool.name(), spec);
            grow(rule, pool);
        }
    }

    private void grow(PoolRule rule, StoragePool wanted) {
        if (rule.file() != null
                && store.pools().get(wanted.name()).filter(rule::outgrows).isPresent()) {
            String size = wanted.getSpec().size();
            store.pools()
                    .edit(
                            wanted.name(),
                            pool -> rule.outgrows(pool)
                                    ? pool.withSpec(pool.getSpec().withSize(size))
                                    : pool);
            log.info("the rule {} raises the size of pool {} to {}", rule.name(), wanted.name(), size);
        }
    }

    private final class PoolWatcher implements Watcher<StoragePool> {
        @Override
        public void changed(StoragePool pool) {
            pools.put(pool.name(), pool.getSpec());
        }

        @Override
        public void removed(String name) {
            pools.remove(name);
        }
    }

    private final class NodeWatcher implements Watcher<NodeFacts> {
        @Override
        public void changed(NodeFacts node) {
            NodeFacts before = nodes.put(node.name(), node);
            if (before == null || !before.labels().equals(node.labels())) {
                queue(node.name(), Duration.ZERO);
            }
        }

        @Override
        public void removed(String name) {
            nodes.remove(name);
            disksByNode.remove(name);
        }
    }
}

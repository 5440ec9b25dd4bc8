package io.stowage.operator.gateway;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.StoragePool;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.operator.work.Work;
import io.stowage.operator.work.WorkQueue;
import io.stowage.protocol.v1.AgentList;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.resources.ClusterListener;
import io.stowage.resources.Event;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The gateway's logic, without sockets or threads. Calls from agents and changes in the store only update memory and
 * add to the queue. Whoever serves the queue with {@link #handle} does the sending and writing. Nothing here needs to
 * survive a restart, since agents and the store supply it again. {@link Commits} uses none of this state.
 *
 * <p>A status is written by compare-and-set on the cached copy, so a conclusion from a stale copy is never stored.
 */
public final class Gateway implements AutoCloseable {
    /** Bounds what an agent announces, since that is copied into the status of each of its pools. */
    private static final int WATCH_REQUEST_BYTES_MAX = 4096;

    private final ResourceStore store;
    private final InstantSource clock;
    private final Supplier<UUID> ids;
    private final WorkQueue queue;
    private final String id;
    private final Object lock = new Object();
    private final ResourceCache cache = new ResourceCache();
    private final AgentLiveness liveness;
    private final Map<String, AgentSession> sessions = new TreeMap<>();
    private final Set<String> unreadyNodes = new HashSet<>();
    /** Nodes without pools whose watch ended here. No status tells whether they came back elsewhere. */
    private final Set<String> departedNodes = new HashSet<>();
    /** The departed node of each volume that has its target there, until the volume's status has been written once. */
    private final Map<String, String> departedHostByVolume = new HashMap<>();
    /** The volumes that need a feature which this gateway lacks, and for which it has published that event. */
    private final Set<String> refusedVolumes = new HashSet<>();

    private final Subscription subscription;

    /** Returns once it knows every resource. */
    public Gateway(ResourceStore store, InstantSource clock, Supplier<UUID> ids, WorkQueue queue) {
        this.store = store;
        this.clock = clock;
        this.ids = ids;
        this.queue = queue;
        id = ids.get().toString();
        liveness = new AgentLiveness(id);
        subscription = ClusterListener.follow(store, new CacheUpdater());
        synchronized (lock) {
            // Their agents may have died while no gateway ran.
            cache.pools().forEach(this::suspect);
        }
    }

    /** Begins a watch, which replaces any earlier one of that node. */
    public AgentSession connect(WatchRequest request, AgentLink link) {
        Names.checkNode(request.getNode());
        if (request.getSerializedSize() > WATCH_REQUEST_BYTES_MAX) {
            throw new IllegalArgumentException(
                    "an agent's address, version and features may take at most " + WATCH_REQUEST_BYTES_MAX + " bytes");
        }
        synchronized (lock) {
            AgentSession earlier = sessions.get(request.getNode());
            if (earlier != null) {
                evict(earlier);
            }
            AgentSession session = new AgentSession(ids.get().toString(), request, link);
            sessions.put(session.node, session);
            cache.volumesOn(session.node).forEach(session.feed::markStale);
            queue.add(Work.node(session.node));
            // The agent may have come here because its gateway died. That gateway's other agents are then in doubt.
            Set<String> former = cache.poolsOn(session.node).stream()
                    .map(Gateway::gatewayOf)
                    .filter(gateway -> !gateway.equals(id))
                    .collect(Collectors.toSet());
            cache.pools().stream()
                    .filter(pool -> former.contains(gatewayOf(pool))
                            && !sessions.containsKey(pool.getSpec().node()))
                    .forEach(this::suspect);
            cache.poolsOn(session.node).forEach(liveness::suspect);
            return session;
        }
    }

    public void disconnect(AgentSession session) {
        synchronized (lock) {
            if (!sessions.remove(session.node, session)) {
                return;
            }
            liveness.left(session.node, queue.now());
            queuePools(session.node);
            if (cache.poolsOn(session.node).isEmpty()) {
                departedNodes.add(session.node);
                queue.add(Work.node(session.node));
            }
        }
    }

    /** False if the report belongs to no watch here, in which case the agent must begin a new one. */
    public boolean report(NodeReport report) {
        synchronized (lock) {
            AgentSession session = sessions.get(report.getNode());
            if (session == null || !(session.complete() || report.getComplete())) {
                return false;
            }
            session.apply(report);
            boolean poolsChanged = report.getComplete() || report.getPoolsCount() > 0;
            if (report.getComplete()) {
                liveness.forgetNode(session.node);
                departedNodes.remove(session.node);
            }
            if (report.getComplete() || report.getAddressesCount() > 0) {
                cache.volumesOn(session.node).forEach(name -> queue.add(Work.volume(name)));
            }
            for (ReplicaReport replica : report.getReplicasList()) {
                poolsChanged |= !cache.knows(replica);
                cache.volumeWithId(replica.getVolumeId()).ifPresent(volume -> {
                    queue.add(Work.volume(volume.name()));
                    if (!volume.status().tombstones().isEmpty()) {
                        markStale(session, volume.name());
                    }
                });
            }
            for (TargetReport target : report.getTargetsList()) {
                cache.volumeWithId(target.getVolumeId())
                        .ifPresentOrElse(
                                volume -> queue.add(Work.volume(volume.name())),
                                () -> session.forgetTarget(target.getVolumeId()));
            }
            if (poolsChanged) {
                queuePools(session.node);
            }
            return true;
        }
    }

    /** The nodes that have pools and are connected to any gateway, with the addresses that targets are given. */
    public AgentList connectedAgents() {
        AgentList.Builder agents = AgentList.newBuilder();
        synchronized (lock) {
            cache.pools().stream()
                    .filter(pool -> pool.status().connected())
                    .map(pool -> pool.getSpec().node())
                    .distinct()
                    .forEach(node -> agents.addAgentsBuilder().setNode(node).setAddress(cache.address(node)));
        }
        return agents.build();
    }

    /** The handler for the queue. */
    public Optional<Duration> handle(Work work) {
        try {
            return switch (work.kind()) {
                case NODE -> serveNode(work.name());
                case POOL -> writePool(work.name());
                case VOLUME -> writeVolume(work.name());
                case SNAPSHOT -> Optional.empty();
            };
        } catch (StoreException e) {
            if (e.outdated()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Optional<Duration> serveNode(String node) {
        AgentSession session;
        Optional<Assignments> changes;
        synchronized (lock) {
            session = sessions.get(node);
            if (session == null) {
                return noteDeparture(node);
            }
            changes = session.feed.next(session, cache);
            changes.stream()
                    .flatMap(message -> message.getReplicasList().stream())
                    .filter(replica -> replica.getIntent() == Intent.DELETE)
                    .forEach(
                            replica -> queue.add(Work.volume(replica.getVolume().getName())));
        }
        changes.ifPresent(session.link::send);
        return Optional.empty();
    }

    private Optional<Duration> noteDeparture(String node) {
        Optional<Duration> wait = liveness.graceLeft(node, queue.now());
        if (wait.isEmpty() && departedNodes.remove(node)) {
            for (String name : cache.volumesOn(node)) {
                departedHostByVolume.put(name, node);
                queue.add(Work.volume(name));
            }
        }
        return wait;
    }

    private Optional<Duration> writePool(String name) {
        StoragePool pool;
        AgentLiveness.PoolUpdate update;
        synchronized (lock) {
            Optional<StoragePool> cached = cache.pool(name);
            if (cached.isEmpty()) {
                return Optional.empty();
            }
            pool = cached.get();
            AgentSession session = sessions.get(pool.getSpec().node());
            update = session != null && session.complete()
                    ? new AgentLiveness.PoolUpdate(PoolObserver.observe(pool, session, id, cache), Optional.empty())
                    : liveness.decide(pool, queue.now());
        }
        if (!update.status().equals(pool.status())) {
            store.pools().updateStatus(pool.withStatus(update.status()));
            PoolObserver.events(pool.status(), update.status()).forEach(event -> store.publish(pool, event));
            synchronized (lock) {
                liveness.doubtStored(name);
            }
        }
        return update.lookAgain();
    }

    private Optional<Duration> writeVolume(String name) {
        BlockVolume volume;
        BlockVolumeStatus status;
        Optional<String> refusal;
        boolean refusalChanged;
        List<Event> events = new ArrayList<>();
        synchronized (lock) {
            Optional<BlockVolume> cached = cache.volume(name);
            if (cached.isEmpty()) {
                departedHostByVolume.remove(name);
                refusedVolumes.remove(name);
                return Optional.empty();
            }
            volume = cached.get();
            Predicate<String> agentLeft = node -> cache.agentLeft(node) || node.equals(departedHostByVolume.get(name));
            refusal = FeatureChecks.whyNotHere(volume.status(), "this gateway");
            status = refusal.isPresent()
                    ? volume.status()
                    : VolumeObserver.observe(volume, sessions, agentLeft, clock.instant(), events);
            refusalChanged = refusal.isPresent() ? refusedVolumes.add(name) : refusedVolumes.remove(name);
        }
        if (refusalChanged) {
            refusal.ifPresent(why -> store.publish(volume, Event.warning(FeatureChecks.MISSING_FEATURE, why)));
        }
        if (!status.equals(volume.status())) {
            store.volumes().updateStatus(volume.withStatus(status));
            events.forEach(event -> store.publish(volume, event));
        }
        synchronized (lock) {
            departedHostByVolume.remove(name);
        }
        return Optional.empty();
    }

    private void evict(AgentSession session) {
        disconnect(session);
        session.link.end();
    }

    private void suspect(StoragePool pool) {
        liveness.suspect(pool);
        queue.add(Work.pool(pool.name()));
    }

    private void markStale(AgentSession session, String volumeName) {
        session.feed.markStale(volumeName);
        queue.add(Work.node(session.node));
    }

    private void queuePools(String node) {
        cache.poolsOn(node).forEach(pool -> queue.add(Work.pool(pool.name())));
    }

    private static String gatewayOf(StoragePool pool) {
        AgentStatus agent = pool.status().agent();
        return agent == null ? "" : agent.gateway();
    }

    /** Leaves every status as it is, so that the agents can move to another gateway unnoticed. */
    @Override
    public void close() {
        subscription.close();
    }

    private final class CacheUpdater implements ClusterListener {
        @Override
        public void nodeChanged(String name, Optional<NodeFacts> node) {
            synchronized (lock) {
                if (node.isEmpty() || node.get().ready()) {
                    unreadyNodes.remove(name);
                }
                // A gateway may have died with the node, and would never mark these pools offline.
                if (node.isEmpty() || (!node.get().ready() && unreadyNodes.add(name))) {
                    cache.poolsOn(name).forEach(Gateway.this::suspect);
                }
            }
        }

        @Override
        public void poolChanged(String name, Optional<StoragePool> pool) {
            synchronized (lock) {
                Optional<StoragePool> before = cache.pool(name);
                Map<String, List<Object>> contacts = new TreeMap<>();
                Stream.concat(before.stream(), pool.stream())
                        .forEach(each -> contacts.put(
                                each.getSpec().node(), contact(each.getSpec().node())));
                cache.setPool(name, pool);
                pool.ifPresentOrElse(_ -> queue.add(Work.pool(name)), () -> liveness.forgetPool(name));
                pool.ifPresent(this::queuePoolsWithSameId);
                contacts.forEach((node, contact) -> {
                    queue.add(Work.node(node));
                    if (!contact.equals(contact(node))) {
                        cache.volumesOn(node)
                                .forEach(volume -> cache.volume(volume).ifPresent(this::refreshTarget));
                    }
                });
                before.ifPresent(old -> pool.ifPresent(current -> evictIfMoved(old, current)));
            }
        }

        private void queuePoolsWithSameId(StoragePool pool) {
            String poolId = pool.status().poolId();
            cache.pools().stream()
                    .filter(other ->
                            !poolId.isEmpty() && other.status().poolId().equals(poolId))
                    .forEach(other -> queue.add(Work.pool(other.name())));
        }

        private List<Object> contact(String node) {
            return List.of(cache.address(node), cache.agentLeft(node));
        }

        private void refreshTarget(BlockVolume volume) {
            volume.status().attachment().ifPresent(attachment -> {
                queue.add(Work.volume(volume.name()));
                Stream.concat(
                                Stream.of(attachment.node()),
                                volume.status().sharers().stream().map(sharer -> sharer.node()))
                        .map(sessions::get)
                        .filter(Objects::nonNull)
                        .forEach(session -> markStale(session, volume.name()));
            });
        }

        /**
         * Ends the session of an agent that has moved to another gateway, before the end of its watch is noticed here.
         */
        private void evictIfMoved(StoragePool before, StoragePool after) {
            AgentSession session = sessions.get(before.getSpec().node());
            AgentStatus was = before.status().agent();
            AgentStatus is = after.status().agent();
            if (session != null
                    && was != null
                    && is != null
                    && was.session().equals(session.id)
                    && !is.session().equals(session.id)) {
                evict(session);
            }
        }

        @Override
        public void volumeChanged(String name, Optional<BlockVolume> volume) {
            synchronized (lock) {
                Optional<BlockVolume> before = cache.volume(name);
                cache.setVolume(name, volume);
                queue.add(Work.volume(name));
                boolean otherReplicas =
                        !before.map(ResourceCache::replicaIds).equals(volume.map(ResourceCache::replicaIds));
                for (BlockVolume version :
                        Stream.concat(before.stream(), volume.stream()).toList()) {
                    for (String node : ResourceCache.nodesOf(version)) {
                        AgentSession session = sessions.get(node);
                        if (session == null) {
                            continue;
                        }
                        markStale(session, name);
                        cache.replacedBy(version).ifPresent(session.feed::markStale);
                        if (otherReplicas
                                && session.reportedReplicas(version.volumeId()).stream()
                                        .anyMatch(AgentSession.ReportedReplica::present)) {
                            queuePools(node);
                        }
                    }
                }
            }
        }
    }
}

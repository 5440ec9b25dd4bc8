package io.stowage.operator.gateway;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.StoragePool;
import io.stowage.operator.wire.Abilities;
import io.stowage.operator.work.Work;
import io.stowage.operator.work.WorkQueue;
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
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The gateway's logic, without sockets or threads. Calls from agents and news from the store only change memory and add
 * to the queue; whoever serves the queue with {@link #handle} does the sending and writing. All that it remembers,
 * agents and the store tell it again after a restart. Commits need none of it: see {@link Commits}.
 *
 * <p>It writes a status by compare-and-set on its cached copy. So a conclusion drawn from a stale copy never lands.
 */
public final class Gateway implements AutoCloseable {
    /** What an agent announces goes into the status of each of its pools. */
    private static final int WATCH_REQUEST_BYTES_MAX = 4096;

    private final ResourceStore store;
    private final InstantSource clock;
    private final Supplier<UUID> ids;
    private final WorkQueue queue;
    private final String id;
    private final Object lock = new Object();
    private final Catalog catalog = new Catalog();
    private final Liveness liveness;
    private final Map<String, Session> sessions = new TreeMap<>();
    private final Set<String> unreadyNodes = new HashSet<>();
    /** Nodes without pools whose watch ended here. No status tells whether they came back elsewhere. */
    private final Set<String> departedNodes = new HashSet<>();
    /** The volumes whose target is on such a node, until that is written once. */
    private final Map<String, String> departedHostByVolume = new HashMap<>();
    /** The volumes that need a feature which this gateway lacks, once it has said so. */
    private final Set<String> refusedVolumes = new HashSet<>();

    private final Subscription subscription;

    /** Returns once it knows every resource. */
    public Gateway(ResourceStore store, InstantSource clock, Supplier<UUID> ids, WorkQueue queue) {
        this.store = store;
        this.clock = clock;
        this.ids = ids;
        this.queue = queue;
        id = ids.get().toString();
        liveness = new Liveness(id);
        subscription = ClusterListener.follow(store, new Listener());
        synchronized (lock) {
            // Their agents may have died while no gateway ran.
            catalog.pools().forEach(this::suspect);
        }
    }

    /** Begins a watch, which replaces any earlier one of that node. */
    public Session connect(WatchRequest request, AgentLink link) {
        Names.checkNode(request.getNode());
        if (request.getSerializedSize() > WATCH_REQUEST_BYTES_MAX) {
            throw new IllegalArgumentException(
                    "an agent's address, version and features may take at most " + WATCH_REQUEST_BYTES_MAX + " bytes");
        }
        synchronized (lock) {
            Session earlier = sessions.get(request.getNode());
            if (earlier != null) {
                evict(earlier);
            }
            Session session = new Session(ids.get().toString(), request, link);
            sessions.put(session.node, session);
            catalog.volumesOn(session.node).forEach(session.feed::reconsider);
            queue.add(Work.node(session.node));
            // The agent may have come because its gateway died, with other agents on it.
            Set<String> former = catalog.poolsOn(session.node).stream()
                    .map(Gateway::holder)
                    .filter(holder -> !holder.equals(id))
                    .collect(Collectors.toSet());
            catalog.pools().stream()
                    .filter(pool -> former.contains(holder(pool))
                            && !sessions.containsKey(pool.getSpec().node()))
                    .forEach(this::suspect);
            catalog.poolsOn(session.node).forEach(liveness::suspect);
            return session;
        }
    }

    public void disconnect(Session session) {
        synchronized (lock) {
            if (!sessions.remove(session.node, session)) {
                return;
            }
            liveness.left(session.node, queue.now());
            reconsiderPools(session.node);
            if (catalog.poolsOn(session.node).isEmpty()) {
                departedNodes.add(session.node);
                queue.add(Work.node(session.node));
            }
        }
    }

    /** False if the report belongs to no watch here, in which case the agent must begin a new one. */
    public boolean report(NodeReport report) {
        synchronized (lock) {
            Session session = sessions.get(report.getNode());
            if (session == null || !(session.complete || report.getComplete())) {
                return false;
            }
            session.absorb(report);
            boolean poolsChanged = report.getComplete() || report.getPoolsCount() > 0;
            if (report.getComplete()) {
                liveness.forgetNode(session.node);
                departedNodes.remove(session.node);
                catalog.volumesOn(session.node).forEach(name -> queue.add(Work.volume(name)));
            }
            for (ReplicaReport replica : report.getReplicasList()) {
                poolsChanged |= !catalog.accountsFor(replica);
                catalog.volumeWithId(replica.getVolumeId()).ifPresent(volume -> {
                    queue.add(Work.volume(volume.name()));
                    if (!volume.status().tombstones().isEmpty()) {
                        reconsider(session, volume.name());
                    }
                });
            }
            for (TargetReport target : report.getTargetsList()) {
                catalog.volumeWithId(target.getVolumeId())
                        .ifPresentOrElse(
                                volume -> queue.add(Work.volume(volume.name())),
                                () -> session.forgetTarget(target.getVolumeId()));
            }
            if (poolsChanged) {
                reconsiderPools(session.node);
            }
            return true;
        }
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
        Session session;
        Optional<Assignments> news;
        synchronized (lock) {
            session = sessions.get(node);
            if (session == null) {
                return noteDeparture(node);
            }
            news = session.feed.next(session, catalog);
            news.stream()
                    .flatMap(message -> message.getReplicasList().stream())
                    .filter(replica -> replica.getIntent() == Intent.DELETE)
                    .forEach(
                            replica -> queue.add(Work.volume(replica.getVolume().getName())));
        }
        news.ifPresent(session.link::send);
        return Optional.empty();
    }

    private Optional<Duration> noteDeparture(String node) {
        Optional<Duration> wait = liveness.graceLeft(node, queue.now());
        if (wait.isEmpty() && departedNodes.remove(node)) {
            for (String name : catalog.volumesOn(node)) {
                departedHostByVolume.put(name, node);
                queue.add(Work.volume(name));
            }
        }
        return wait;
    }

    private Optional<Duration> writePool(String name) {
        StoragePool pool;
        Liveness.Verdict verdict;
        synchronized (lock) {
            Optional<StoragePool> cached = catalog.pool(name);
            if (cached.isEmpty()) {
                return Optional.empty();
            }
            pool = cached.get();
            Session session = sessions.get(pool.getSpec().node());
            verdict = session != null && session.complete
                    ? new Liveness.Verdict(PoolObserver.observe(pool, session, id, catalog), Optional.empty())
                    : liveness.judge(pool, queue.now());
        }
        if (!verdict.status().equals(pool.status())) {
            store.pools().updateStatus(pool.withStatus(verdict.status()));
            PoolObserver.events(pool.status(), verdict.status()).forEach(event -> store.publish(pool, event));
            synchronized (lock) {
                liveness.doubted(name);
            }
        }
        return verdict.lookAgain();
    }

    private Optional<Duration> writeVolume(String name) {
        BlockVolume volume;
        BlockVolumeStatus status;
        Optional<String> refusal;
        boolean news;
        List<Event> events = new ArrayList<>();
        synchronized (lock) {
            Optional<BlockVolume> cached = catalog.volume(name);
            if (cached.isEmpty()) {
                departedHostByVolume.remove(name);
                refusedVolumes.remove(name);
                return Optional.empty();
            }
            volume = cached.get();
            Predicate<String> agentLeft =
                    node -> catalog.agentLeft(node) || node.equals(departedHostByVolume.get(name));
            refusal = Abilities.whyNotHere(volume.status(), "this gateway");
            status = refusal.isPresent()
                    ? volume.status()
                    : VolumeObserver.observe(volume, sessions, agentLeft, clock.instant(), events);
            news = refusal.isPresent() ? refusedVolumes.add(name) : refusedVolumes.remove(name);
        }
        if (news) {
            refusal.ifPresent(why -> store.publish(volume, Event.warning(Abilities.MISSING_FEATURE, why)));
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

    private void evict(Session session) {
        disconnect(session);
        session.link.end();
    }

    private void suspect(StoragePool pool) {
        liveness.suspect(pool);
        queue.add(Work.pool(pool.name()));
    }

    private void reconsider(Session session, String volumeName) {
        session.feed.reconsider(volumeName);
        queue.add(Work.node(session.node));
    }

    private void reconsiderPools(String node) {
        catalog.poolsOn(node).forEach(pool -> queue.add(Work.pool(pool.name())));
    }

    private static String holder(StoragePool pool) {
        AgentStatus agent = pool.status().agent();
        return agent == null ? "" : agent.gateway();
    }

    /** Leaves every status as it is, so that the agents can move to another gateway unnoticed. */
    @Override
    public void close() {
        subscription.close();
    }

    private final class Listener implements ClusterListener {
        @Override
        public void nodeChanged(String name, Optional<NodeFacts> node) {
            synchronized (lock) {
                if (node.isEmpty() || node.get().ready()) {
                    unreadyNodes.remove(name);
                }
                // The node may have taken a gateway with it.
                if (node.isEmpty() || (!node.get().ready() && unreadyNodes.add(name))) {
                    catalog.poolsOn(name).forEach(Gateway.this::suspect);
                }
            }
        }

        @Override
        public void poolChanged(String name, Optional<StoragePool> pool) {
            synchronized (lock) {
                Optional<StoragePool> before = catalog.pool(name);
                Map<String, List<Object>> contacts = new TreeMap<>();
                Stream.concat(before.stream(), pool.stream())
                        .forEach(each -> contacts.put(
                                each.getSpec().node(), contact(each.getSpec().node())));
                catalog.setPool(name, pool);
                pool.ifPresentOrElse(_ -> queue.add(Work.pool(name)), () -> liveness.forgetPool(name));
                pool.ifPresent(this::reconsiderRivals);
                contacts.forEach((node, contact) -> {
                    queue.add(Work.node(node));
                    if (!contact.equals(contact(node))) {
                        catalog.volumesOn(node)
                                .forEach(volume -> catalog.volume(volume).ifPresent(this::touchTarget));
                    }
                });
                before.ifPresent(old -> pool.ifPresent(current -> yieldIfClaimed(old, current)));
            }
        }

        private void reconsiderRivals(StoragePool pool) {
            String poolId = pool.status().poolId();
            catalog.pools().stream()
                    .filter(other ->
                            !poolId.isEmpty() && other.status().poolId().equals(poolId))
                    .forEach(other -> queue.add(Work.pool(other.name())));
        }

        private List<Object> contact(String node) {
            return List.of(catalog.address(node), catalog.agentLeft(node));
        }

        private void touchTarget(BlockVolume volume) {
            volume.status().attachment().ifPresent(attachment -> {
                queue.add(Work.volume(volume.name()));
                Optional.ofNullable(sessions.get(attachment.node()))
                        .ifPresent(session -> reconsider(session, volume.name()));
            });
        }

        /** The agent has moved on, and the end of its watch has not been noticed here yet. */
        private void yieldIfClaimed(StoragePool before, StoragePool after) {
            Session session = sessions.get(before.getSpec().node());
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
                Optional<BlockVolume> before = catalog.volume(name);
                catalog.setVolume(name, volume);
                queue.add(Work.volume(name));
                boolean otherReplicas = !before.map(Catalog::replicaIds).equals(volume.map(Catalog::replicaIds));
                for (BlockVolume version :
                        Stream.concat(before.stream(), volume.stream()).toList()) {
                    for (String node : version.status().nodes()) {
                        Session session = sessions.get(node);
                        if (session == null) {
                            continue;
                        }
                        reconsider(session, name);
                        catalog.replacedBy(version).ifPresent(session.feed::reconsider);
                        if (otherReplicas
                                && session.sightings(version.volumeId()).stream()
                                        .anyMatch(Session.Sighting::present)) {
                            reconsiderPools(node);
                        }
                    }
                }
            }
        }
    }
}
